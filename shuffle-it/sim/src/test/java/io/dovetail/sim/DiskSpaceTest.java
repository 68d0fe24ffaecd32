package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.master.core.model.JobSnapshot;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Runs on disks of a few MB, which the partitions fill. A quarter of such a disk is its reserve. */
class DiskSpaceTest extends DirectedTest {
    private static final long MB = 1 << 20;

    private SimDisk limit(SimWorker worker, long bytes) {
        worker.disks.get(0).capacityBytes = bytes;
        clock.run(5 * SECOND);
        return worker.disks.get(0);
    }

    @Test
    void aNearlyFullWorkerGetsNoPartitionsBesideAnEmptyOneAndItsShareOnceItHasSpace() {
        start(2, 1);
        SimWorker tight = workers.get(0);
        tight.disks.get(0).freeBytes = (2L << 30) + 32 * MB;
        clock.run(5 * SECOND);

        assertThat(Stream.generate(() -> place(Output.Shape.EMPTY)).limit(50))
                .noneMatch(output -> output.placed.planned().contains(tight.address()));

        tight.disks.get(0).heal();
        clock.run(5 * SECOND);
        assertThat(write(10).stream().filter(tight::has)).hasSizeBetween(4, 6);
    }

    @Test
    void aWriteOnAFillingDiskMoves() {
        start(1, 1);
        SimDisk small = limit(workers.get(0), MB);
        WritingTask writer = startWriting(Output.Shape.HUGE);
        writer.holdAfter(2);
        writer.awaitHold();
        SimWorker roomy = cluster.addWorker();
        clock.run(5 * SECOND);

        writer.awaitSuccess();

        assertThat(cluster.holders(writer.output)).containsExactly(roomy);
        clock.await(
                "the small disk to be freed",
                5 * SECOND,
                () -> small.files(".data").isEmpty());
        assertReadable(List.of(writer.output));
    }

    @Test
    void repairsLeaveTheReserveToAnotherJobsWrite() {
        start(1, 2);
        List<Output> outputs =
                Stream.generate(() -> write(Output.Shape.LARGE)).limit(12).toList();
        SimMaster repairing = master;
        repairing.process.freeze();
        SimWorker target = cluster.addWorker();
        SimDisk disk = limit(target, 2 * MB);
        WritingTask neighbour = halfWrittenByAnotherJobOn(target);

        repairing.process.thaw();
        assertReserveIsKept(disk);

        assertThat(outputs).anyMatch(target::has);
        neighbour.awaitSuccess();
    }

    @Test
    void aWriteThatMovesInADrainLeavesTheReserveToAnotherJobsWrite() {
        start(1, 1);
        WritingTask large = startWriting(Output.Shape.HUGE);
        large.holdAfter(79);
        large.awaitHold();
        SimWorker target = cluster.addWorker();
        SimDisk disk = limit(target, 2 * MB);
        WritingTask neighbour = halfWrittenByAnotherJobOn(target);

        workers.get(0).drain();
        assertReserveIsKept(disk);

        neighbour.awaitSuccess();
        large.awaitSuccess();
        workers.get(0).cancelDrain();
    }

    private WritingTask halfWrittenByAnotherJobOn(SimWorker worker) {
        cluster.network.unlist(workers.get(0).address());
        master = cluster.startMaster(1);
        WritingTask task = halfWritten();
        assertThat(planned(task.output, 0)).isSameAs(worker);
        return task;
    }

    private void assertReserveIsKept(SimDisk disk) {
        for (int i = 0; i < 600; i++) {
            clock.run(100);
            // Space is not reserved for indexes and journals.
            assertThat(disk.usableBytes()).isGreaterThan(disk.capacityBytes / 4 - 16_384);
        }
    }

    @Test
    void theLargestWriteFailsAndNotItsNeighbour() {
        start(1, 1);
        limit(workers.get(0), 1_700_000);
        WritingTask neighbour = halfWritten();
        master = cluster.startMaster(1);
        WritingTask large = startWriting(Output.Shape.HUGE);
        large.holdAfter(72);
        large.awaitHold();

        neighbour.awaitSuccess();

        assertThat(large.awaitFailure()).hasMessageContaining("no space");
        assertReadable(List.of(neighbour.output));
    }

    @Test
    void writesThatFillADiskTogetherEachFailWithThatCause() {
        start(1, 1);
        limit(workers.get(0), MB);
        cluster.addTaskManager(16 * MB);
        for (int round = 0; round < 10; round++) {
            List<WritingTask> writers = Stream.generate(() -> startWriting(Output.Shape.HUGE))
                    .limit(3)
                    .toList();
            assertThat(writers)
                    .allSatisfy(writer -> assertThat(writer.awaitFailure()).hasMessageContaining("no space"));
            clock.run(5 * SECOND);
        }
    }

    @Test
    void mergedFilesGiveWayToAWrite() {
        start(1, 1);
        Output.Shape slices = new Output.Shape(640, 150, 250, 320, 1);
        List<Output> outputs = Stream.generate(() -> write(slices)).limit(9).toList();
        SimDisk disk = workers.get(0).disks.get(0);
        long originals = disk.usedBytes();
        cluster.startReading(outputs, 0, 0).awaitSuccess();
        assertThat(disk.usedBytes()).isGreaterThan(originals * 19 / 10);
        limit(workers.get(0), originals + 2_400_000);

        Output large = write(Output.Shape.HUGE);

        assertReadable(List.of(large));
        assertReadable(outputs);
    }

    @Test
    void whatADrainBringsDoesNotCountAgainstTheJobsOwnWritesAfterARestartEither() {
        start(2, 1);
        for (SimWorker worker : workers) {
            worker.jobQuotaBytes = MB;
            restart(worker);
        }
        clock.run(3 * SECOND);
        List<Output> outputs =
                Stream.generate(() -> write(Output.Shape.LARGE)).limit(3).toList();
        SimWorker leaver = planned(outputs.get(0), 0);
        SimWorker target = planned(outputs.get(1), 0);
        leaver.drain();
        clock.await("the drain", MINUTE, () -> !leaver.isUp());

        write(Output.Shape.LARGE);
        restart(target);
        clock.run(3 * SECOND);
        write(Output.Shape.LARGE);

        assertThat(startWriting(Output.Shape.LARGE).awaitFailure()).hasMessageContaining("quota.job");
    }

    @Test
    void aRecoveredJobDoesNotGetItsQuotaAnew() {
        start(1, 1);
        workers.get(0).jobQuotaBytes = MB;
        restart(workers.get(0));
        clock.run(3 * SECOND);
        List<Output> outputs =
                Stream.generate(() -> write(Output.Shape.LARGE)).limit(3).toList();
        JobSnapshot jobSnapshot = master.snapshot();
        master.kill();
        master = cluster.startMaster(1);
        master.adopt(jobSnapshot);
        master.recover(outputs, MINUTE);

        assertThat(startWriting(Output.Shape.LARGE).awaitFailure()).hasMessageContaining("quota.job");

        master.release(outputs.get(0));
        clock.run(SECOND);
        write(Output.Shape.LARGE);
    }
}
