package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GrowthTest extends DirectedTest {
    /** The JVM may answer from its cache for 30 s, and that counts toward the minute. */
    private static final long AFTER_THE_CACHE = MINUTE - 30 * SECOND;

    @ParameterizedTest(name = "{0} copies")
    @ValueSource(ints = {1, 2})
    void aRunningJobThatHasEnoughWorkersStillTakesANewOne(int copies) {
        start(8, copies);
        List<Output> outputs = new ArrayList<>(write(12));
        assertThat(master.job.workers()).hasSizeLessThan(8);

        SimWorker added = cluster.addWorker();
        clock.run(AFTER_THE_CACHE);
        outputs.addAll(write(14));

        assertThat(added.stats().partitions()).isBetween(2, 7);
        assertThat(master.job.workers()).as("the idle ones of before stay out").hasSizeLessThan(9);
        assertReadable(outputs);
    }

    @Test
    void partitionsFollowFreeSpace() {
        start(2, 1);
        workers.get(0).disks.get(0).freeBytes /= 4;
        clock.run(10 * SECOND);

        write(40);

        assertThat(workers.get(0).stats().partitions()).isBetween(4, 10);
    }

    @Test
    void partitionsAvoidABusyWorker() {
        start(1, 1);
        for (int i = 0; i < 64; i++) {
            startWriting(Output.Shape.SMALL).holdAfter(1);
        }
        SimWorker idle = cluster.addWorker();
        clock.run(5 * SECOND);

        write(30);

        assertThat(idle.stats().partitions()).isBetween(19, 21);
    }

    @Test
    void aJobWhoseWorkersFillUpTakesEmptierOnes() {
        start(5, 1);
        write(8);
        List<SimWorker> unused = workers.stream().filter(SimWorker::holdsNoData).toList();
        clock.run(MINUTE);
        workers.stream().filter(worker -> !worker.holdsNoData()).forEach(worker -> worker.disks.get(0).freeBytes /= 4);
        clock.run(AFTER_THE_CACHE);

        write(8);

        assertThat(unused).isNotEmpty().noneMatch(SimWorker::holdsNoData);
    }

    @Test
    void aWorkerThatLeavesTheListKeepsItsDataGetsNoMoreAndIsForgottenOnceEmpty() {
        start(3, 1);
        List<Output> early = write(6);
        SimWorker leaving = workers.get(0);
        cluster.network.unlist(leaving.address());
        clock.run(2 * cluster.leaseMillis);

        assertThat(write(6)).noneMatch(leaving::has);
        assertThat(early).anyMatch(leaving::has);
        assertReadable(early);

        early.forEach(master::release);
        clock.run(AFTER_THE_CACHE);
        assertThat(leaving.holdsNoData()).isTrue();
        assertThat(master.snapshot().workers().values()).hasSize(2).doesNotContain(leaving.address());
        assertThat(cluster.network.socketsOf(master.process)).hasSize(2);
    }

    @Test
    void aMachineThatIsGoneIsForgottenOnceItsCopiesAreReplaced() {
        start(3, 2);
        List<Output> outputs = write(6);
        SimWorker gone = workers.get(0);
        gone.kill();
        cluster.retire(gone);
        awaitCopies(outputs, 2);
        clock.run(AFTER_THE_CACHE);

        master.process.dialled.clear();
        clock.run(MINUTE);
        assertThat(master.process.dialled).isEmpty();
        assertThat(master.job.gauges().workersUnreachable()).isZero();
        assertThat(master.losses).isEmpty();
        assertReadable(outputs);
    }
}
