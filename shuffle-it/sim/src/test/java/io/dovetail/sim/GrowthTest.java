package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GrowthTest extends DirectedTest {
    /** The bound that docs/operations.md gives. It includes the 30 s for which a JVM keeps a name. */
    private static final long NEW_WORKER_MILLIS = 45 * SECOND;

    /** Long enough for a master without a name cache to notice a change of the workers. */
    private static final long SETTLE_MILLIS = 30 * SECOND;

    @ParameterizedTest(name = "{0} replicas, added at {1} s")
    @CsvSource({"1, 30", "2, 31", "1, 32", "2, 33", "1, 34", "2, 45"})
    void aRunningJobThatHasEnoughWorkersStillTakesANewOne(int replicas, int second) {
        cluster.network.nameCacheMillis = 30 * SECOND;
        start(8, replicas);
        List<Output> outputs = new ArrayList<>(write(12));
        assertThat(master.job.workers()).hasSizeLessThan(8);

        // The master's cached answer expires after 30 s. The worst time to add a worker is just after the next lookup.
        clock.run(second * SECOND - clock.now());
        SimWorker added = cluster.addWorker();
        clock.run(NEW_WORKER_MILLIS);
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
        clock.run(SETTLE_MILLIS);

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
        clock.run(SETTLE_MILLIS);
        assertThat(leaving.holdsNoData()).isTrue();
        assertThat(master.snapshot().workers().values()).hasSize(2).doesNotContain(leaving.address());
        assertThat(cluster.network.socketsOf(master.process)).hasSize(2);
    }

    @Test
    void aMachineThatIsGoneIsForgottenOnceItsReplicasAreReplaced() {
        start(3, 2);
        List<Output> outputs = write(6);
        SimWorker gone = workers.get(0);
        gone.kill();
        cluster.retire(gone);
        awaitReplicas(outputs, 2);
        clock.run(SETTLE_MILLIS);

        master.process.dialled.clear();
        clock.run(MINUTE);
        assertThat(master.process.dialled).isEmpty();
        assertThat(master.job.gauges().workersUnreachable()).isZero();
        assertThat(master.losses).isEmpty();
        assertReadable(outputs);
    }
}
