package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.master.core.model.JobSnapshot;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DrainTest extends DirectedTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void dataMovesWithItsNumberOfReplicasAndNobodyWaitsForTheWorker(int replicas) {
        start(3, replicas);
        List<Output> outputs = write(9);
        SimWorker leaver = planned(outputs.get(0), 0);

        drainAway(leaver);

        assertThat(leaver.holdsNoData()).isTrue();
        assertReplicas(outputs, replicas);
        long start = clock.now();
        ReadingTask reader = startReading(outputs);
        reader.awaitSuccess();
        assertThat(reader.endedAt() - start).isLessThan(5 * SECOND);
        clock.run(2 * SECOND);
        assertThat(master.snapshot().workers().values()).doesNotContain(leaver.address());
        assertThat(master.job.gauges().workersUnreachable()).isZero();
        clock.run(2 * MINUTE);
        assertReplicas(outputs, replicas);
        assertThat(master.losses).isEmpty();
    }

    @Test
    void anOpenReaderGoesOnFromTheNewPlace() {
        start(2, 1);
        Output output = write(Output.Shape.LARGE);
        ReadingTask reader = halfRead(output);

        drainAway(planned(output, 0));

        reader.awaitSuccess();
    }

    @Test
    void aDescriptorThatKnowsOnlyTheDrainedWorkerLeadsToOneThatCameLater() {
        start(1, 1);
        Output output = write(1).get(0);
        SimWorker leaver = workers.get(0);

        leaver.drain();
        clock.run(MINUTE);
        assertThat(leaver.progress().left().blockedReason()).contains("knows of none");
        assertReadable(List.of(output));

        cluster.addWorker();
        awaitGone(leaver);
        assertReadable(List.of(output));
        assertThat(master.losses).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void anOpenWriteMovesWithoutWaitingForItsTask(int replicas) {
        start(3, replicas);
        WritingTask writer = halfWritten();

        drainAway(planned(writer.output, 0));
        clock.run(2 * MINUTE);

        writer.awaitSuccess();
        assertReplicas(List.of(writer.output), replicas);
        assertReadable(List.of(writer.output));
        assertThat(master.losses).isEmpty();
    }

    @Test
    void anOpenWriteKeepsItsReplicasAndMovesOnceThereIsAWorkerForIt() {
        start(2, 2);
        WritingTask writer = halfWritten();
        SimWorker leaver = workers.get(0);

        leaver.drain();
        clock.run(MINUTE);
        assertThat(leaver.progress().left().blockedReason()).contains("open writes need 2 other workers");
        cluster.addWorker();
        awaitGone(leaver);

        writer.awaitSuccess();
        assertReplicas(List.of(writer.output), 2);
    }

    @Test
    void inALargeServiceAllWorkersOfAJobAreReplacedUnderItsReaders() {
        start(40, 1);
        List<Output> outputs = write(12);
        ReadingTask reader = halfRead(write(Output.Shape.LARGE));
        WritingTask writer = halfWritten();
        Collection<Endpoint> workerList = master.snapshot().workers().values();
        List<SimWorker> leavers = workers.stream()
                .filter(worker -> workerList.contains(worker.address()))
                .toList();

        leavers.forEach(SimWorker::drain);
        leavers.forEach(this::awaitGone);

        reader.awaitSuccess();
        writer.awaitSuccess();
        assertReadable(outputs);
        assertReadable(List.of(writer.output));
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aWriteThatHasLeftAWorkerMayComeBackToIt() {
        start(2, 1);
        WritingTask writer = halfWritten();
        SimWorker first = planned(writer.output, 0);
        first.drain();
        clock.await("the write to move", MINUTE, () -> first.stats().partitions() == 0);
        first.cancelDrain();

        drainAway(otherThan(first));

        writer.awaitSuccess();
        assertThat(cluster.holders(writer.output)).containsExactly(first);
    }

    @Test
    void bothHoldersDrainAtOnceAndEachReplicaStaysInItsZone() {
        Stream.of("a", "b").forEach(zone -> cluster.addWorker().stateZone(zone));
        start(0, 2);
        List<Output> outputs = write(8);
        List<SimWorker> leavers = List.copyOf(workers);
        List<SimWorker> inZoneA = Stream.generate(cluster::addWorker).limit(2).toList();
        inZoneA.forEach(worker -> worker.stateZone("a"));
        SimWorker inZoneB = cluster.addWorker();
        inZoneB.stateZone("b");
        clock.run(MINUTE);

        leavers.forEach(SimWorker::drain);
        leavers.forEach(this::awaitGone);

        assertThat(outputs)
                .allSatisfy(output ->
                        assertThat(cluster.holders(output)).contains(inZoneB).containsAnyElementsOf(inZoneA));
        assertReadable(outputs);
    }

    @Test
    void twoReplicasAreNeverFoldedIntoOne() {
        start(3, 2);
        List<Output> outputs = write(6);
        List<SimWorker> leavers = List.copyOf(workers.subList(0, 2));

        leavers.forEach(SimWorker::drain);
        clock.run(2 * MINUTE);

        assertThat(leavers).allSatisfy(leaver -> {
            assertThat(leaver.isUp()).isTrue();
            assertThat(leaver.progress().left().soleReplicas()).isZero();
            assertThat(leaver.progress().left().blockedReason())
                    .contains("needs 2 replicas", "it has a replica already", "it is draining");
        });
        leavers.get(1).cancelDrain();
        awaitGone(leavers.get(0));
        assertReplicas(outputs, 2);
    }

    @Test
    void workersThatAllDrainKeepTheirData() {
        start(2, 1);
        List<Output> outputs = write(4);

        workers.forEach(SimWorker::drain);
        clock.run(2 * MINUTE);

        assertThat(workers).allMatch(SimWorker::isUp);
        assertReadable(outputs);
    }

    @Test
    void dataMovesOnWhenItsNewPlaceDrainsNext() {
        start(4, 1);
        List<Output> outputs = write(4);
        ReadingTask reader = halfRead(write(Output.Shape.LARGE));

        for (int i = 0; i < 3; i++) {
            drainAway(cluster.holders(reader.inputs.get(0)).get(0));
        }

        reader.awaitSuccess();
        assertReadable(outputs);
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aReplicaWhoseNewPlaceDiesIsMadeAgain() {
        start(3, 1);
        Output output = write(1).get(0);
        SimWorker leaver = planned(output, 0);
        leaver.drain();
        clock.await("a replica", MINUTE, () -> cluster.holders(output).size() == 2);

        cluster.holders(output).stream().filter(worker -> worker != leaver).forEach(SimWorker::vanish);

        awaitGone(leaver);
        clock.run(MINUTE);
        assertReadable(List.of(output));
        assertThat(master.losses).isEmpty();
    }

    @Test
    void withNoSpaceItServesAndSaysWhyUntilThereIsSpace() {
        start(2, 1);
        List<Output> outputs = write(4);
        SimWorker leaver = workers.get(0);
        workers.get(1).disks.get(0).freeBytes = 0;

        leaver.drain(Optional.of(Duration.ofSeconds(30)));
        clock.run(2 * MINUTE);

        assertThat(leaver.progress().left().soleReplicas()).isEqualTo(2);
        assertThat(leaver.unavailableReason())
                .contains("draining", workers.get(1).unavailableReason());
        assertReadable(outputs);
        workers.get(1).disks.get(0).heal();
        awaitGone(leaver);
        assertReadable(outputs);
    }

    @Test
    void singleReplicasGoFirst() {
        start(3, 2);
        SimMaster withTwoReplicas = master;
        List<Output> doubles = write(24);
        master = cluster.startMaster(1);
        List<Output> singles = write(24);
        SimWorker leaver = workers.get(0);
        List<Output> sole = singles.stream().filter(leaver::has).toList();
        leaver.process().extraLatencyMillis = 100;

        leaver.drain(Optional.of(Duration.ofMinutes(1)));
        clock.await(
                "the single replicas",
                MINUTE,
                () -> sole.stream().allMatch(output -> cluster.holders(output).size() == 2));

        // The last of them share the four transfers with others.
        assertThat(doubles.stream().filter(output -> cluster.holders(output).size() == 3))
                .hasSizeLessThan(sole.size());
        assertThat(sole).hasSizeGreaterThan(4);
        awaitGone(leaver);
        assertReplicas(doubles, 2);
        assertThat(withTwoReplicas.losses).isEmpty();
    }

    @Test
    void aDiskThatCannotBeReadHoldsUpTheDrain() {
        start(2, 1);
        Output output = write(1).get(0);
        SimWorker leaver = planned(output, 0);
        master.kill();
        leaver.disks.get(0).isStalled = true;
        clock.run(MINUTE);

        leaver.drain();
        clock.run(MINUTE);

        assertThat(leaver.progress().left().blockedReason()).contains("cannot be read");
        leaver.disks.get(0).heal();
        awaitGone(leaver);
        assertReplicas(List.of(output), 1);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aSnapshotFromBeforeRecoversWhatMovedWhileTheMasterWasAway(int replicas) {
        start(replicas, replicas);
        List<Output> outputs = write(4);
        JobSnapshot snapshot = master.snapshot();
        master.kill();
        List<SimWorker> leavers = List.copyOf(workers);
        // The number of replicas is known from the journal alone.
        leavers.forEach(SimWorker::kill);
        leavers.forEach(SimWorker::start);
        for (int i = 0; i < 3; i++) {
            cluster.addWorker();
        }

        leavers.forEach(this::drainAway);

        assertReplicas(outputs, replicas);
        master = cluster.startMaster(replicas);
        master.adopt(snapshot);
        long start = clock.now();
        assertThat(master.recover(outputs, 30 * SECOND)).hasSameSizeAs(outputs);
        assertThat(clock.now() - start).isLessThan(5 * SECOND);
        assertReadable(outputs);
    }

    @Test
    void aDirectoryThatCouldNotBeReadAtTheStartIsNotTakenForEmpty() {
        start(2, 1);
        Output output = write(1).get(0);
        SimWorker leaver = planned(output, 0);
        master.kill();
        leaver.kill();
        leaver.disks.get(0).failsReads = true;
        leaver.start();

        leaver.drain();
        clock.run(MINUTE);
        assertThat(leaver.progress().left().blockedReason()).contains("the directory of epoch", "cannot be read");

        leaver.disks.get(0).heal();
        awaitGone(leaver);
        assertReplicas(List.of(output), 1);
    }

    @Test
    void aLeaseEndsAtTheNewPlaceWhenItWouldHaveAtTheOld() {
        start(1, 1);
        Output output = write(1).get(0);
        master.kill();
        clock.run(cluster.leaseMillis / 2);
        SimWorker target = cluster.addWorker();

        drainAway(workers.get(0));

        clock.run(cluster.leaseMillis / 2 - MINUTE);
        assertThat(target.has(output)).isTrue();
        clock.run(MINUTE);
        assertThat(target.holdsNoData()).isTrue();
    }

    @Test
    void aFencedMasterCannotDeleteWhatHasMoved() {
        start(1, 1);
        List<Output> outputs = write(2);
        List<Output> asOldOneKnows = outputs.stream()
                .map(output -> new Output(clock, output.placed, Output.Shape.EMPTY))
                .toList();
        SimMaster old = master;
        JobSnapshot snapshot = old.snapshot();
        old.process.freeze();
        master = cluster.startMaster(1);
        master.adopt(snapshot);
        master.recover(outputs, 30 * SECOND);
        master.kill();
        SimWorker target = cluster.addWorker();
        drainAway(workers.get(0));

        old.process.thaw();
        asOldOneKnows.forEach(old::release);
        clock.run(MINUTE);

        assertThat(outputs).allMatch(target::has);
    }

    @Test
    void releasesDuringAndAfterADrainFreeTheNewPlace() {
        start(2, 1);
        List<Output> outputs = write(8);
        SimWorker leaver = workers.get(0);
        leaver.process().extraLatencyMillis = 50;
        leaver.drain();
        clock.await("a first replica", MINUTE, () -> workers.get(1).stats().partitions() > 4);

        outputs.subList(0, 4).forEach(master::release);
        awaitGone(leaver);
        assertReadable(outputs.subList(4, 8));
        outputs.forEach(master::release);

        clock.await("the disk to be freed", 5 * SECOND, workers.get(0)::holdsNoData);
    }

    @Test
    void aCancelledDrainLeavesTheWorkerInService() {
        start(1, 1);
        List<Output> outputs = write(2);
        SimWorker worker = workers.get(0);
        worker.drain();
        clock.run(10 * SECOND);
        assertThat(worker.isReady()).isFalse();

        worker.cancelDrain();
        cluster.addWorker();
        clock.run(MINUTE);

        assertThat(worker.isReady()).isTrue();
        assertThat(outputs).allMatch(output -> cluster.holders(output).equals(List.of(worker)));
        assertThat(write(4)).anyMatch(worker::has);
        worker.kill();
        worker.start();
        assertThat(worker.progress().state()).isEqualTo(WorkerState.SERVING);
    }

    @Test
    void aDrainGoesOnAfterACrashAndADrainedWorkerStaysOutUntilItIsCancelled() {
        start(2, 1);
        List<Output> outputs = write(12);
        SimWorker leaver = workers.get(0);
        leaver.process().extraLatencyMillis = 50;
        leaver.drain();
        clock.await("a first replica", MINUTE, () -> leaver.progress().movedBytes() > 0);

        leaver.kill();
        leaver.start();
        clock.await("the worker to exit", MINUTE, () -> !leaver.isUp());

        leaver.start();
        clock.run(5 * MINUTE);
        assertThat(leaver.isUp()).isTrue();
        assertThat(leaver.isReady()).isFalse();
        assertThat(leaver.progress().state()).isEqualTo(WorkerState.DRAINED);
        assertThat(write(4)).noneMatch(leaver::has);
        leaver.cancelDrain();
        clock.run(MINUTE);
        assertThat(write(4)).anyMatch(leaver::has);
        assertReadable(outputs);
        assertThat(master.losses).isEmpty();
    }

    private void drainAway(SimWorker worker) {
        worker.drain();
        awaitGone(worker);
    }

    /** Its machine goes too, so that nothing even refuses connections there. */
    private void awaitGone(SimWorker worker) {
        clock.await("the drained worker to exit", MINUTE, () -> !worker.isUp());
        worker.vanish();
        cluster.retire(worker);
    }

    private SimWorker otherThan(SimWorker worker) {
        return workers.get(workers.get(0) == worker ? 1 : 0);
    }

    private void assertReplicas(List<Output> outputs, int replicas) {
        assertThat(outputs)
                .allSatisfy(output -> assertThat(cluster.holders(output)).hasSize(replicas));
    }
}
