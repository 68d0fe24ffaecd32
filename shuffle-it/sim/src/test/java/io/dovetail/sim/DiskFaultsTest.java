package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Ids;
import io.dovetail.master.core.model.JobSnapshot;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class DiskFaultsTest extends DirectedTest {
    @Test
    void allDirectorysAreUsedAndOneThatFailsLeavesTheOthers() {
        SimWorker worker = cluster.addWorker(cluster.network.newHost(), 3);
        start(0, 1);
        List<WritingTask> writers = Stream.generate(this::halfWritten).limit(3).toList();
        writers.forEach(Task::awaitSuccess);
        assertThat(worker.disks).allMatch(disk -> disk.files(".data").size() == 1);

        worker.disks.get(0).failsReads = true;
        clock.run(15 * SECOND);

        List<Output> left = writers.stream()
                .map(writer -> writer.output)
                .filter(worker::has)
                .toList();
        assertThat(left).hasSize(2);
        assertThat(master.losses).isEmpty();
        assertReadable(left);
        assertLost(writers.stream()
                .map(writer -> writer.output)
                .filter(output -> !left.contains(output))
                .findAny()
                .orElseThrow());
        assertThat(master.losses).singleElement().matches(loss -> loss.names().size() == 1);
        assertReadable(write(4));
    }

    @Test
    void theReserveIsKeptForPartitionsThatAreBeingWritten() {
        start(1, 1);
        WritingTask underWay = halfWritten();
        SimWorker nearlyFull = workers.get(0);
        nearlyFull.disks.get(0).freeBytes = 1L << 30;
        clock.run(5 * SECOND);
        assertThat(nearlyFull.unavailableReason()).endsWith("is full");

        underWay.awaitSuccess();
        assertThat(cluster.holders(underWay.output)).containsExactly(nearlyFull);
        cluster.addWorker();
        clock.run(5 * SECOND);
        assertThat(write(4)).noneMatch(nearlyFull::has);
    }

    @ParameterizedTest
    @EnumSource(names = {"FULL_DISK", "FAILING_WRITES"})
    void aDiskThatTakesNoWritesServesAndReleasesAndComesBackByItself(Fault fault) {
        start(2, 1);
        SimWorker worker = workers.get(0);
        List<Output> before = write(4);
        assertThat(before).anyMatch(worker::has);

        Runnable heal = fault.inject(cluster, worker);
        assertThat(write(4)).noneMatch(worker::has);
        assertThat(worker.unavailableReason()).isNotEmpty();
        assertReadable(before);
        before.forEach(master::release);
        clock.await("the release", 5 * SECOND, worker::holdsNoData);

        heal.run();
        clock.run(6 * SECOND);
        assertThat(write(4)).anyMatch(worker::has);
    }

    @Test
    void aWorkerRestartsOnAFullDisk() {
        start(1, 1);
        List<Output> outputs = write(2);
        workers.get(0).disks.get(0).freeBytes = 0;

        workers.get(0).kill();
        workers.get(0).start();

        assertReadable(outputs);
    }

    /** Every place in these files matters to a reader, a recovering master or the next start. */
    @ParameterizedTest(name = "{0}, truncated: {1}")
    @CsvSource({".data,false", ".data,true", ".index,false", ".index,true", "journal,false", "journal,true"})
    void damageAnywhereInAFileCostsOnlyWhatItTouches(String kind, boolean truncated) {
        start(1, 1);
        SimWorker worker = workers.get(0);
        int places = 12;
        int lost = 0;
        for (int place = 0; place < places; place++) {
            List<Output> outputs =
                    Stream.generate(() -> write(Output.Shape.SMALL)).limit(3).toList();
            worker.kill();
            Path file = worker.files(kind).stream()
                    .filter(each -> each.toString().contains(Ids.format(master.job.epoch())))
                    .findAny()
                    .orElseThrow();
            long position = SimDisk.size(file) * place / places;
            if (truncated) {
                SimDisk.truncate(file, position);
            } else {
                SimDisk.flipBit(file, position, place % 8);
            }
            worker.start();

            int readable = countReadableAfterRecovery(outputs);
            assertThat(readable).isGreaterThanOrEqualTo(truncated ? Math.max(0, 3 * place / places - 1) : 2);
            lost += readable < 3 ? 1 : 0;
            outputs.forEach(master::release);
            clock.run(SECOND);
            master.kill();
            master = cluster.startMaster(1);
        }
        // Only the journal's first record, the lease, belongs to no partition.
        assertThat(lost).isGreaterThanOrEqualTo(kind.equals("journal") ? places - 2 : places);
    }

    private int countReadableAfterRecovery(List<Output> outputs) {
        JobSnapshot jobSnapshot = master.snapshot();
        master.kill();
        master = cluster.startMaster(1);
        master.adopt(jobSnapshot);
        int readable = 0;
        for (Output output : master.recover(outputs, MINUTE)) {
            ReadingTask reader = startReading(List.of(output));
            reader.awaitEnd();
            if (reader.failure() == null) {
                readable++;
            } else {
                assertThat(reader.lostInput()).isSameAs(output);
            }
        }
        return readable;
    }

    @Test
    void partitionsThatAreDroppedBeforeAnyReportNamedThemAreAnnouncedTogether() {
        start(1, 1);
        List<Output> outputs = List.of(write(Output.Shape.SMALL), write(Output.Shape.SMALL));
        SimDisk.truncate(workers.get(0).files(".data").get(0), 0);

        startReading(outputs).awaitFailure();

        assertThat(master.losses).singleElement().matches(loss -> loss.names().size() == 2);
    }

    @Test
    void aCorruptBlockOfTheOnlyReplicaIsTheLossOfThatPartitionAlone() {
        start(1, 1);
        List<Output> outputs = write(3);
        SimDisk.flipBit(workers.get(0).files(".data").get(0), storedBytes(outputs.get(0)) + 30, 0);

        ReadingTask reader = startReading(outputs);
        reader.awaitFailure();

        assertThat(reader.lostInput()).isSameAs(outputs.get(1));
        assertThat(master.losses).hasSize(1);
        assertThat(outputs.stream().filter(master.losses.get(0)::includes)).containsExactly(outputs.get(1));
        assertReadable(List.of(outputs.get(0), outputs.get(2)));
    }
}
