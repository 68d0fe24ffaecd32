package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.master.core.model.JobSnapshot;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests temporary faults that damage no data. They may cost time, but never finished work. */
class PassingFaultsTest extends DirectedTest {
    private void assertUnharmed(List<Output> outputs) {
        clock.run(10 * SECOND);
        assertThat(master.losses).isEmpty();
        assertReadable(outputs);
    }

    @ParameterizedTest
    @EnumSource(names = {"MASTER_CUT_OFF", "MASTER_CUT_FROM_WORKER"})
    void aMasterThatCannotReachWorkersWhichTasksCanGivesNothingUp(Fault fault) {
        start(2, 1);
        List<Output> outputs = new ArrayList<>(write(6));
        WritingTask writer = halfWritten();

        Runnable heal = fault.inject(cluster, planned(writer.output, 0));
        clock.run(3 * MINUTE);
        assertReadable(outputs);
        writer.awaitSuccess();
        heal.run();

        outputs.add(writer.output);
        assertUnharmed(outputs);
    }

    @ParameterizedTest
    @EnumSource(names = {"LATE_RESTART", "LONG_FREEZE", "LONG_DIRECTORY_AWAY", "LONG_FAILING_READS", "LONG_DISK_STALL"})
    void dataThatIsBackInTimeForItsFirstReaderCostsNothing(Fault fault) {
        start(2, 1);
        List<Output> outputs = write(6);

        Runnable heal = fault.inject(cluster, workers.get(0));
        clock.run(5 * MINUTE);
        ReadingTask reader = startReading(outputs);
        clock.run(15 * SECOND);
        heal.run();

        reader.awaitSuccess();
        assertUnharmed(outputs);
    }

    @Test
    void aDamagedReplicaIsNoLossWhileAWorkerThatTheMasterCannotReachMayHaveAnother() {
        start(2, 2);
        Output output = place(Output.Shape.LARGE);
        Fault.MASTER_CUT_FROM_WORKER.inject(cluster, planned(output, 1));
        cluster.startWriting(output, 1).awaitSuccess();
        clock.run(3 * SECOND);

        SimDisk.truncate(planned(output, 0).files(".data").get(0), 0);
        assertReadable(List.of(output));
        clock.run(2 * MINUTE);

        assertUnharmed(List.of(output));
    }

    @Test
    void whatReadersCanGetIsNotGivenUpWithWhatTheyCannot() {
        SimWorker worker = cluster.addWorker(cluster.network.newHost(), 2);
        start(0, 1);
        List<WritingTask> writers = List.of(halfWritten(), halfWritten());
        writers.forEach(Task::awaitSuccess);
        cluster.addWorker();
        clock.run(5 * SECOND);

        Fault.MASTER_CUT_FROM_WORKER.inject(cluster, worker);
        worker.diskOf(writers.get(0).output).failsReads = true;

        assertLost(writers.get(0).output);
        assertThat(master.losses).singleElement().matches(loss -> loss.names().size() == 1);
        assertReadable(List.of(writers.get(1).output));
    }

    @Test
    void aWorkerWhoseMemoryReadersHaveTakenStillRenewsLeases() {
        cluster.leaseMillis = MINUTE;
        start(1, 1);
        List<Output> outputs = write(4);

        Runnable heal = Fault.BUSY.inject(cluster, workers.get(0));
        ReadingTask reader = null;
        for (int seconds = 0; seconds < 180; seconds++) {
            clock.run(SECOND);
            assertThat(master.job.gauges().workersUnreachable()).isZero();
            reader = seconds == 5 ? startReading(outputs) : reader;
        }
        assertThat(workers.get(0).errorsAtLimits()).isPositive();
        heal.run();

        reader.awaitSuccess();
        assertUnharmed(outputs);
    }

    @Test
    void aRefusedRenewalIsASignOfLifeToBothSides() {
        cluster.leaseMillis = 2 * MINUTE;
        start(2, 1);
        List<Output> outputs = write(4);
        master.addIdleJobs(20);
        clock.run(3 * SECOND);
        SimWorker worker = workers.get(0);
        worker.limitHeapForClients(1000);
        restart(worker);

        // This reader has no route to the worker, so it agrees with a master that mistakes error responses for an
        // unreachable worker.
        Runnable heal = Fault.TASK_MANAGER_CUT_FROM_WORKER.inject(cluster, worker);
        startReading(outputs).awaitFailure();
        assertThat(master.job.gauges().workersUnreachable()).isOne();
        heal.run();
        clock.run(3 * cluster.leaseMillis);
        restart(worker);

        assertUnharmed(outputs);
    }

    @ParameterizedTest
    @EnumSource(names = {"NO_MORE_FILES", "DIRECTORY_AWAY", "FAILING_READS", "FAILING_WRITES"})
    void aDiskThatFailsForAWhileCostsNoTaskAndNoPartition(Fault fault) {
        start(1, 1);
        List<Output> outputs = new ArrayList<>(write(4));
        // So that no file is open any more.
        restart(workers.get(0));
        clock.run(3 * SECOND);
        WritingTask writer = halfWritten();

        Runnable heal = fault.inject(cluster, workers.get(0));
        writer.resume();
        ReadingTask reader = startReading(List.copyOf(outputs));
        clock.run(15 * SECOND);
        heal.run();

        reader.awaitSuccess();
        writer.awaitSuccess();
        outputs.add(writer.output);
        assertUnharmed(outputs);
    }

    @Test
    void aWriteToADiskThatKeepsFailingEndsAfterTheWait() {
        start(1, 1);
        WritingTask writer = halfWritten();
        long struckAt = clock.now();
        Fault.FAILING_WRITES.inject(cluster, workers.get(0));

        assertThat(writer.awaitFailure()).hasMessageContaining("Input/output error");
        assertThat(writer.endedAt() - struckAt).isBetween(SimCluster.WAIT_MILLIS, SimCluster.WAIT_MILLIS + 2 * SECOND);
    }

    @ParameterizedTest
    @EnumSource
    void aDirectoryThatIsAwayIsNotMadeAnewAndItsReleasesAreMadeUpFor(SimDisk.StandIn standIn) {
        start(1, 1);
        SimWorker worker = workers.get(0);
        List<Output> outputs = write(2);
        SimMaster first = master;
        master = cluster.startMaster(1);
        Output ofNewJob = place(Output.Shape.SMALL);

        worker.disks.get(0).hide(standIn);
        WritingTask writer = cluster.startWriting(ofNewJob, 1);
        outputs.forEach(first::release);
        first.job.end();
        clock.run(20 * SECOND);
        // This fails if anything was written in the directory's place.
        worker.disks.get(0).heal();

        writer.awaitSuccess();
        master.release(ofNewJob);
        clock.await("the disk to be freed", 10 * SECOND, worker::holdsNoData);
    }

    @Test
    void aFileThatStaysUnreadableCostsItsOwnPartitionsAfterTheWait() {
        start(1, 1);
        Output doomed = write(Output.Shape.SMALL);
        Path file = workers.get(0).files(".data").get(0);
        Output other = place(Output.Shape.SMALL);
        cluster.startWriting(other, 2).awaitSuccess();
        clock.run(3 * SECOND);
        SimDisk.unchecked(() -> Files.move(file, file.resolveSibling("elsewhere")));

        long start = clock.now();
        assertLost(doomed);

        assertThat(master.losses)
                .singleElement()
                .matches(loss -> loss.names().size() == 1 && loss.time() > start + SimCluster.WAIT_MILLIS);
        assertReadable(List.of(other));
    }

    @Test
    void aFileThatIsAwayIsNotMadeAnewByTheNextWrite() {
        start(1, 1);
        List<Output> outputs = write(1);
        Path file = workers.get(0).files(".data").get(0);
        Path away = file.getFileSystem().getPath("/away");
        // Other results push the file out of the worker's cache of open files.
        IntStream.range(2, 6)
                .forEach(result ->
                        cluster.startWriting(place(Output.Shape.SMALL), result).awaitSuccess());

        SimDisk.unchecked(() -> Files.move(file, away));
        write(Output.Shape.SMALL);
        SimDisk.unchecked(() -> Files.move(away, file));

        assertUnharmed(outputs);
    }

    @ParameterizedTest
    @ValueSource(strings = {"journal", ".index"})
    void aFileThatIsAwayAtTheStartTakesNoOtherWithIt(String kind) {
        start(1, 1);
        SimWorker worker = workers.get(0);
        List<Output> outputs = write(2);
        worker.kill();
        Path file = worker.files(kind).get(0);
        Path away = file.getFileSystem().getPath("/away");

        SimDisk.unchecked(() -> Files.move(file, away));
        worker.start();
        clock.run(5 * SECOND);
        SimDisk.unchecked(() -> Files.move(away, file));
        restart(worker);

        assertUnharmed(outputs);
    }

    @ParameterizedTest(name = "on disk {0}")
    @ValueSource(ints = {0, 1})
    void aStartThatFindsTwoReplicasKeepsTheIntactOne(int damagedDisk) {
        SimWorker worker = cluster.addWorker(cluster.network.newHost(), 2);
        start(0, 1);
        List<Output> outputs = write(1);
        SimDisk holder = worker.diskOf(outputs.get(0));
        worker.kill();
        worker.disks.get(1 - worker.disks.indexOf(holder)).copyFrom(holder);
        SimDisk.flipBit(worker.disks.get(damagedDisk).files(".data").get(0), 30, 0);
        worker.start();

        assertUnharmed(outputs);
        master.release(outputs.get(0));
        clock.await("both disks to be freed", 5 * SECOND, worker::holdsNoData);
    }

    @Test
    void aDirectoryThatCannotBeReadAtTheStartIsReadLater() {
        start(1, 1);
        List<Output> outputs = write(4);
        SimWorker worker = workers.get(0);
        worker.kill();
        worker.disks.get(0).failsReads = true;
        worker.start();

        ReadingTask reader = startReading(outputs);
        clock.run(15 * SECOND);
        worker.disks.get(0).heal();

        reader.awaitSuccess();
        assertUnharmed(outputs);
        outputs.forEach(master::release);
        clock.await("the disk to be freed", 5 * SECOND, worker::holdsNoData);
    }

    @ParameterizedTest
    @CsvSource({"FAILING_READS, 15", "DIRECTORY_AWAY, 15", "BUSY, 90", "MASTER_CUT_OFF, 90"})
    void recoveryWaitsForTheFaultToEnd(Fault fault, int seconds) {
        start(1, 1);
        List<Output> outputs = write(4);
        JobSnapshot jobSnapshot = master.snapshot();
        master.kill();
        restart(workers.get(0));
        master = cluster.startMaster(1);
        clock.after(seconds * SECOND, fault.inject(cluster, workers.get(0)));
        clock.run(8 * SECOND);

        master.adopt(jobSnapshot);
        assertThat(master.recover(outputs, 30 * SECOND)).hasSameSizeAs(outputs);
        assertUnharmed(outputs);
    }

    @ParameterizedTest(name = "with data: {0}")
    @ValueSource(booleans = {false, true})
    void workersThatStartFromCopiesOfOneDirectoryAreToldApartForGood(boolean withData) {
        start(1, 2);
        SimWorker original = workers.get(0);
        List<Output> outputs = new ArrayList<>(write(2));

        SimWorker twin = cluster.addTwinOf(original, withData);
        awaitReplicas(outputs, 2);
        clock.run(15 * SECOND);
        outputs.addAll(write(4));

        assertThat(outputs).allMatch(output -> cluster.holders(output).size() == 2);
        assertThat(twin.id()).isNotEqualTo(original.id());
        original.kill();
        assertUnharmed(outputs);
    }

    @Test
    void aTwinThatAnswersWhileTheOriginalRestartsDoesNotLoseItsData() {
        start(1, 1);
        SimWorker original = workers.get(0);
        List<Output> outputs = write(4);

        original.kill();
        cluster.addTwinOf(original, false);
        ReadingTask reader = startReading(outputs);
        clock.run(20 * SECOND);
        original.start();

        reader.awaitSuccess();
        clock.run(cluster.leaseMillis + MINUTE);
        assertUnharmed(outputs);
    }

    @ParameterizedTest(name = "{0} s into the cache's time")
    @ValueSource(ints = {0, 10, 20, 25})
    void aWorkerThatIsBackAtANewAddressIsWaitedForUntilTheNameCacheCanShowIt(int seconds) {
        cluster.network.nameCacheMillis = 30 * SECOND;
        SimProcess withCache = cluster.addTaskManager(0);
        start(1, 1);
        List<Output> outputs = write(4);
        clock.run(seconds * SECOND);

        workers.get(0).kill();
        ReadingTask reader = cluster.startReadingOn(withCache, outputs);
        clock.run(10 * SECOND);
        workers.get(0).startAtNewAddress();

        reader.awaitSuccess();
        assertUnharmed(outputs);
    }
}
