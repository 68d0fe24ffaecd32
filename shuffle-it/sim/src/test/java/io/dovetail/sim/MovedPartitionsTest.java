package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.master.core.model.JobSnapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In a service so large that nobody asks all workers, data that is not where it was placed is still found. */
class MovedPartitionsTest extends DirectedTest {
    private static final int WORKERS = 60;

    private List<SimWorker> workersOf(Output output) {
        return workers.stream()
                .filter(worker -> output.placed.job().workers().contains(worker.address()))
                .toList();
    }

    private void failOver(JobSnapshot jobSnapshot, int replicas) {
        master.kill();
        master = cluster.startMaster(replicas);
        master.adopt(jobSnapshot);
    }

    private void assertKeptAndFreed(List<Output> outputs) {
        clock.run(cluster.leaseMillis + 10 * SECOND);
        assertReadable(outputs);
        assertThat(master.losses).isEmpty();
        outputs.forEach(master::release);
        clock.await(
                "the releases",
                5 * SECOND,
                () -> workers.stream().filter(SimWorker::isUp).allMatch(SimWorker::holdsNoData));
    }

    @BeforeEach
    void shortenTheLease() {
        cluster.leaseMillis = MINUTE;
    }

    @ParameterizedTest(name = "by a new master: {0}")
    @ValueSource(booleans = {false, true})
    void whatAWriterPutOnAWorkerOfItsOwnChoiceIsLeased(boolean newMaster) {
        start(WORKERS, 1);
        Output output = place(Output.Shape.SMALL);
        JobSnapshot jobSnapshot = master.snapshot();
        master.process.freeze();
        workersOf(output).forEach(SimWorker::kill);
        cluster.startWriting(output, 1).awaitSuccess();
        assertReadable(List.of(output));

        if (newMaster) {
            failOver(jobSnapshot, 1);
            assertThat(master.recover(List.of(output), MINUTE)).containsExactly(output);
        } else {
            master.process.thaw();
        }

        assertKeptAndFreed(List.of(output));
        assertThat(taskManager.dialled).hasSizeLessThan(20);
    }

    @Test
    void aReaderWhoseWorkersHaveAllBeenReplacedIsToldOfTheNewOnes() {
        start(WORKERS, 2);
        List<Output> outputs = write(6);
        for (SimWorker worker : workersOf(outputs.get(5))) {
            worker.kill();
            awaitReplicas(outputs, 2);
            clock.run(3 * SECOND);
        }

        assertKeptAndFreed(outputs);
        assertThat(taskManager.dialled).hasSizeLessThan(36);
    }

    @ParameterizedTest
    @ValueSource(strings = {"is there", "is paused", "is replaced"})
    void whatAllWorkersOfAJobMovedInADrainIsFound(String itsMaster) {
        cluster.leaseMillis = 2 * MINUTE;
        start(WORKERS, 1);
        List<Output> outputs = write(8);
        JobSnapshot jobSnapshot = master.snapshot();
        if (!itsMaster.equals("is there")) {
            master.process.freeze();
        }
        List<SimWorker> leavers = workersOf(outputs.get(7));
        leavers.forEach(SimWorker::drain);
        clock.await("the drains", MINUTE, () -> leavers.stream().noneMatch(SimWorker::isUp));
        leavers.forEach(cluster::retire);

        if (itsMaster.equals("is replaced")) {
            failOver(jobSnapshot, 1);
            assertThat(master.recover(outputs, MINUTE)).hasSameSizeAs(outputs);
        }
        master.process.thaw();

        assertReadable(outputs);
        assertKeptAndFreed(outputs);
        assertThat(master.job.gauges().workersUnreachable()).isZero();
    }

    @Test
    void aWorkerThatIsBackAtANewAddressIsFound() {
        start(WORKERS, 1);
        List<Output> outputs = write(8);
        workersOf(outputs.get(7)).forEach(SimWorker::kill);
        ReadingTask reader = startReading(outputs);
        clock.run(25 * SECOND);

        workersOf(outputs.get(7)).forEach(SimWorker::startAtNewAddress);

        reader.awaitSuccess();
        assertKeptAndFreed(outputs);
    }

    @Test
    void aWorkerThatIsBackAtAnAddressThatAnotherHadIsFound() {
        start(WORKERS, 1);
        List<Output> outputs = write(4);
        SimWorker moving = planned(outputs.get(0), 0);
        SimWorker unwatched = workers.stream()
                .filter(worker -> !master.process.dialled.contains(worker.address()))
                .findFirst()
                .orElseThrow();
        unwatched.kill();
        workers.remove(unwatched);
        moving.kill();
        clock.run(20 * SECOND);

        moving.startAt(unwatched.address());

        assertKeptAndFreed(outputs);
    }

    @Test
    void aSearchThatFindsNothingEndsWithTheLoss() {
        start(WORKERS, 1);
        Output output = write(1).get(0);
        planned(output, 0).kill();

        assertLost(output);
        assertThat(master.losses).hasSize(1);

        clock.run(5 * SECOND);
        assertThat(master.process.dialled).hasSize(WORKERS);
        assertThat(cluster.network.socketsOf(master.process)).hasSizeLessThan(20);
    }

    @Test
    void aNewMasterFindsDataOnWorkersThatTheSnapshotLacks() {
        start(WORKERS, 1);
        List<Output> outputs = new ArrayList<>(write(2));
        JobSnapshot early = master.snapshot();
        master.producers = 400;
        outputs.addAll(write(40));

        failOver(early, 1);

        assertThat(master.recover(outputs, MINUTE)).hasSameSizeAs(outputs);
        assertKeptAndFreed(outputs);
    }

    @Test
    void aNewMasterThatFindsEverythingWhereItWasAsksNoFurther() {
        start(WORKERS, 1);
        List<Output> outputs = write(8);

        failOver(master.snapshot(), 1);

        assertThat(master.recover(outputs, MINUTE)).hasSameSizeAs(outputs);
        clock.run(10 * SECOND);
        assertThat(master.process.dialled).hasSizeLessThan(36);
    }

    /** Every other one of so many partitions makes a bitmap that is not sent whole. */
    @Test
    void scatteredReleasesFreeExactlyThosePartitions() {
        start(4, 1);
        List<Output> outputs =
                Stream.generate(() -> write(Output.Shape.EMPTY)).limit(400).toList();
        List<Output> kept =
                outputs.stream().filter(output -> output.number() % 5 % 2 == 0).toList();
        Output late = place(Output.Shape.SMALL);

        outputs.stream().filter(output -> output.number() % 5 % 2 == 1).forEach(master::release);
        master.release(late);
        clock.run(SECOND);
        cluster.startWriting(late, 1).awaitEnd();
        clock.run(5 * SECOND);

        assertThat(cluster.holders(late)).isEmpty();
        assertThat(outputs.stream().filter(output -> !cluster.holders(output).isEmpty()))
                .containsExactlyElementsOf(kept);
        assertKeptAndFreed(kept);
    }
}
