package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Endpoint;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReplicasTest extends DirectedTest {
    @Test
    void replicasGoToDifferentHostsAndSoDoTheirReplacements() {
        for (int host = 0; host < 2; host++) {
            Endpoint first = cluster.network.newHost();
            cluster.addWorker(first, 1);
            cluster.addWorker(new Endpoint(first.name(), first.ip(), first.port() + 1), 1);
        }
        start(0, 2);
        List<Output> outputs = write(8);
        assertThat(outputs).allMatch(output -> hostsOf(output) == 2);

        workers.get(0).kill();
        awaitReplicas(outputs, 2);

        assertThat(outputs).allMatch(output -> hostsOf(output) == 2);
    }

    private long hostsOf(Output output) {
        return cluster.holders(output).stream()
                .map(worker -> worker.address().ip())
                .distinct()
                .count();
    }

    @ParameterizedTest
    @EnumSource(names = {"LOST_PROCESS", "LOST_MACHINE", "LONG_FREEZE", "LONG_DISK_STALL", "FAILING_READS"})
    void aReaderGoesOnFromTheOtherReplica(Fault fault) {
        start(3, 2);
        Output output = write(Output.Shape.LARGE);
        ReadingTask reader = halfRead(output);

        fault.inject(cluster, planned(output, 0));

        reader.awaitSuccess();
        assertThat(master.losses).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"LOST_PROCESS", "LOST_MACHINE", "LONG_FREEZE", "LONG_DISK_STALL", "FAILING_WRITES"})
    void aWriterGoesOnWithTheOtherReplica(Fault fault) {
        start(3, 2);
        WritingTask writer = halfWritten();

        fault.inject(cluster, planned(writer.output, 0));

        writer.awaitSuccess();
        awaitReplicas(List.of(writer.output), 2);
        assertReadable(List.of(writer.output));
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aDamagedReplicaIsNoLossWhileItsWriterStillCommitsAnother() {
        start(2, 2);
        WritingTask writer = startWriting(new Output.Shape(4, 100, 600, 4));
        Output output = writer.output;
        writer.holdAfter(1);
        writer.awaitHold();
        clock.run(SECOND);
        planned(output, 1).disks.forEach(disk -> disk.isStalled = true);
        writer.resume();
        clock.await("the first commit", SECOND, () -> planned(output, 0).has(output));
        SimDisk.flipBit(planned(output, 0).files(".data").get(0), 30, 0);
        ReadingTask reader = startReading(List.of(output));
        clock.await("the drop", SECOND, () -> !planned(output, 0).has(output));

        clock.run(8 * SECOND);
        planned(output, 1).disks.forEach(SimDisk::heal);

        writer.awaitSuccess();
        reader.awaitSuccess();
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aCorruptBlockIsReadFromTheOtherReplicaAndItsReplicaIsReplaced() {
        start(2, 2);
        Output output = write(Output.Shape.LARGE);
        Path file = planned(output, 0).files(".data").get(0);
        SimDisk.flipBit(file, SimDisk.size(file) / 2, 0);

        assertReadable(List.of(output));

        assertThat(cluster.holders(output)).containsExactly(planned(output, 1));
        awaitReplicas(List.of(output), 2);
        planned(output, 1).kill();
        assertReadable(List.of(output));
    }

    @ParameterizedTest
    @EnumSource(names = {"LOST_PROCESS", "LOST_MACHINE", "LONG_DISK_STALL"})
    void aLostReplicaIsMadeAgainSoThatASecondLossCostsNothing(Fault second) {
        start(3, 2);
        Output output = write(Output.Shape.LARGE);

        planned(output, 1).kill();
        awaitReplicas(List.of(output), 2);
        clock.run(3 * SECOND);
        second.inject(cluster, planned(output, 0));

        assertReadable(List.of(output));
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aReaderLooksFurtherAfterEveryPlannedWorkerHasKeptItWaiting() {
        start(3, 2);
        Output output = write(Output.Shape.SMALL);
        planned(output, 1).vanish();
        awaitReplicas(List.of(output), 2);
        clock.run(MINUTE);

        planned(output, 0).disks.get(0).isStalled = true;

        assertReadable(List.of(output));
    }

    @Test
    void whatAReaderLookedUpLongAgoIsNoProofOfALoss() {
        start(2, 2);
        Output early = write(Output.Shape.SMALL);
        master.release(early);
        clock.run(SECOND);
        assertLost(early);
        Output late = write(Output.Shape.SMALL);
        SimWorker frozen = planned(late, 0);
        cluster.network.socketsOf(planned(late, 1).process()).forEach(SimSocket::reset);
        clock.run(SECOND);

        frozen.process().freeze();

        assertReadable(List.of(late));
    }

    @Test
    void aReplicaLostInMidWriteIsMadeAgainSoThatASecondLossCostsNothing() {
        start(4, 2);
        WritingTask writer = halfWritten();

        planned(writer.output, 0).kill();
        clock.run(MINUTE);
        planned(writer.output, 1).kill();

        writer.awaitSuccess();
        assertReadable(List.of(writer.output));
        assertThat(master.losses).isEmpty();
    }

    @Test
    void aWorkerThatHasJustRestartedGetsItsReplicaBeforeTheCommit() {
        start(2, 2);
        write(1);
        SimWorker restarted = workers.get(0);
        restarted.kill();
        restarted.start();
        clock.run(5 * SECOND);
        restarted.process().extraLatencyMillis = 30;

        assertThat(cluster.holders(write(Output.Shape.SMALL))).hasSize(2);
    }

    @Test
    void withFewerWorkersThanCopiesAJobRunsAndGetsTheRestWhenWorkersCome() {
        start(1, 3);
        List<Output> outputs = write(3);
        assertThat(outputs).allMatch(output -> cluster.holders(output).size() == 1);
        assertReadable(outputs);

        cluster.addWorker();
        awaitReplicas(outputs, 2);
        cluster.addWorker();
        awaitReplicas(outputs, 3);

        workers.get(0).kill();
        workers.get(1).kill();
        assertReadable(outputs);
    }
}
