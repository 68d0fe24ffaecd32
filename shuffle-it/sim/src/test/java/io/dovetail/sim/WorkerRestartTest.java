package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkerRestartTest extends DirectedTest {
    @ParameterizedTest(name = "at a new address: {0}")
    @ValueSource(booleans = {false, true})
    void aReaderWaitsAndGoesOnWhereItWas(boolean newAddress) {
        start(2, 1);
        Output output = write(Output.Shape.LARGE);
        SimWorker worker = planned(output, 0);
        ReadingTask reader = halfRead(output);
        long readBefore = worker.stats().bytesRead();

        worker.kill();
        reader.resume();
        clock.run(25 * SECOND);
        if (newAddress) {
            worker.startAtNewAddress();
        } else {
            worker.start();
        }

        reader.awaitSuccess();
        assertThat(readBefore + worker.stats().bytesRead()).isEqualTo(storedBytes(output));
        clock.run(2 * MINUTE);
        assertThat(master.losses).isEmpty();
    }

    @Test
    void releasesFollowAWorkerToItsNewAddress() {
        start(1, 1);
        List<Output> outputs = write(3);
        SimWorker worker = workers.get(0);

        worker.kill();
        outputs.forEach(master::release);
        clock.run(10 * SECOND);
        worker.startAtNewAddress();

        assertThat(worker.holdsNoData()).isFalse();
        clock.await("the releases", 10 * SECOND, worker::holdsNoData);
    }

    @Test
    void aTornPartitionIsDroppedAndItsNeighboursInTheFileAreKept() {
        start(1, 1);
        SimWorker worker = workers.get(0);
        List<Output> whole = write(3);
        WritingTask torn = halfWritten();
        assertThat(worker.files(".data")).hasSize(1);

        worker.disks.get(0).inMidWrite = worker::kill;
        worker.disks.get(0).midWriteOdds = 1;
        torn.resume();
        clock.await("the crash", SECOND, () -> !worker.isUp());
        worker.start();

        assertThat(worker.stats().partitions()).isEqualTo(3);
        assertThat(SimDisk.size(worker.files(".data").get(0)))
                .isEqualTo(whole.stream().mapToLong(DirectedTest::storedBytes).sum());
        assertThat(torn.awaitFailure()).hasMessageContaining("lost every replica");
        assertReadable(whole);
    }

    @Test
    void aPartitionSurvivesAKillRightAfterItsCommit() {
        start(1, 1);
        SimWorker worker = workers.get(0);
        worker.disks.get(0).extraLatencyMillis = 200;
        WritingTask writer = startWriting(Output.Shape.SMALL);
        writer.whenEnded(worker::kill);
        writer.awaitSuccess();

        worker.start();

        assertReadable(List.of(writer.output));
    }

    @Test
    void blocksThatAreSentAgainAfterResetsAreStoredAndReadOnce() {
        start(1, 1);
        SimWorker worker = workers.get(0);
        WritingTask writer = halfWritten();
        // The disk is slower than the network, so a reset finds blocks that have arrived but are not confirmed.
        worker.disks.get(0).extraLatencyMillis = 600;
        writer.resume();
        resetUntilEnded(writer);
        assertThat(worker.stats().bytesWritten()).isGreaterThanOrEqualTo(storedBytes(writer.output));
        assertThat(worker.stats().storedBytes()).isEqualTo(storedBytes(writer.output));

        resetUntilEnded(startReading(List.of(writer.output)));
    }

    private void resetUntilEnded(Task task) {
        int resets = 0;
        for (; !task.hasEnded() && resets < 200; resets++) {
            clock.run(clock.between(100, 1_500));
            cluster.network.socketsOf(taskManager).forEach(SimSocket::reset);
        }
        task.awaitSuccess();
        assertThat(resets).isBetween(2, 199);
    }
}
