package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.client.JobCannotRunException;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Readers of a silent worker are in {@link WorkerLossTest}. */
class SilentFaultsTest extends DirectedTest {
    @ParameterizedTest
    @EnumSource(names = {"LONG_FREEZE", "LONG_BLACK_HOLE", "LONG_DISK_STALL"})
    void aWriterWhoseOnlyReplicaFallsSilentFailsInAboutAMinute(Fault fault) {
        start(2, 1);
        WritingTask writer = halfWritten();
        long struckAt = clock.now();

        Runnable heal = fault.inject(cluster, planned(writer.output, 0));

        assertThat(writer.awaitFailure()).isInstanceOf(IOException.class).isNotInstanceOf(JobCannotRunException.class);
        assertThat(writer.endedAt() - struckAt).isLessThan(80 * SECOND);
        heal.run();
    }

    @Test
    void aWriterThatMeetsThreeFrozenWorkersStillFindsTheFourth() {
        start(4, 1);
        Output output = place(Output.Shape.SMALL);
        List<SimWorker> frozen = workers.subList(0, 3);
        assertThat(frozen).contains(planned(output, 0));
        frozen.forEach(worker -> worker.process().freeze());

        cluster.startWriting(output, 1).awaitSuccess();

        assertThat(cluster.holders(output)).containsExactly(workers.get(3));
        frozen.forEach(worker -> worker.process().thaw());
    }

    @Test
    void aVerySlowDiskIsGivenUpAndComesBackWhenItIsQuickAgain() {
        start(1, 1);
        List<Output> outputs = write(1);
        SimWorker worker = workers.get(0);

        worker.disks.get(0).extraLatencyMillis = 600_000;
        startReading(outputs);
        clock.await("the loss", MINUTE, () -> !master.losses.isEmpty());
        assertThat(worker.unavailableReason()).contains("has not answered");

        worker.disks.get(0).heal();
        clock.await("the disk", 11 * MINUTE, () -> worker.unavailableReason().isEmpty());
        assertReadable(write(1));
    }

    @Test
    void connectionsThatGoSilentAreReplacedAtNoCost() {
        start(1, 1);
        ReadingTask reader = halfRead(write(Output.Shape.LARGE));
        WritingTask writer = halfWritten();

        Fault.DROPPED_CONNECTIONS.inject(cluster, workers.get(0));
        reader.resume();

        writer.awaitSuccess();
        reader.awaitSuccess();
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aPathThatCarriesOnlySmallPacketsEndsInErrors() {
        start(1, 1);
        Output output = write(Output.Shape.LARGE);
        WritingTask underWay = halfWritten();

        taskManager.losesLargePackets = true;
        underWay.resume();
        WritingTask fresh = startWriting(Output.Shape.LARGE);

        assertThat(startReading(List.of(output)).awaitFailure()).hasMessageContaining("could not read");
        assertThat(master.losses).isEmpty();
        assertThat(underWay.awaitFailure()).isInstanceOf(IOException.class);
        assertThat(fresh.awaitFailure()).isInstanceOf(IOException.class);
    }

    @ParameterizedTest(name = "towards the worker: {0}")
    @ValueSource(booleans = {false, true})
    void heartbeatsDoNotKeepAliveAConnectionThatADamagedLengthHasJammed(boolean towardsWorker) {
        start(1, 1);
        List<Output> outputs = write(1);
        SimSocket ofMaster = cluster.network.socketsOf(master.process).get(0);

        (towardsWorker ? ofMaster : ofMaster.peer()).lengthenNextMessage();
        clock.run(2 * MINUTE);

        assertThat(ofMaster.isClosed()).isTrue();
        assertThat(master.losses).isEmpty();
        assertReadable(outputs);
    }

    @Test
    void tasksThatAreIdleForAnHourAreUnharmed() {
        start(2, 2);
        ReadingTask reader = halfRead(write(Output.Shape.LARGE));
        WritingTask writer = halfWritten();
        List<SimSocket> connections = cluster.network.socketsOf(taskManager);

        clock.run(60 * MINUTE);

        writer.awaitSuccess();
        reader.awaitSuccess();
        assertThat(connections).hasSize(2).noneMatch(SimSocket::isClosed);
        assertThat(cluster.holders(writer.output)).hasSize(2);
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aMasterThatWasPausedDoesNotBlameTheWorkers() {
        start(2, 1);
        List<Output> outputs = write(4);

        master.process.freeze();
        clock.run(5 * MINUTE);
        master.process.thaw();
        clock.run(MINUTE);

        assertThat(master.losses).isEmpty();
        assertReadable(outputs);
    }
}
