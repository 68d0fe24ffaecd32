package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.testkit.Logs;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class WorkerLossTest extends DirectedTest {
    @Test
    void aDamagedReplicaIsNoLossWhileTheOtherIsOnAWorkerThatTheMasterHasNeverReached() {
        for (int i = 0; i < 3; i++) {
            cluster.addWorker();
        }
        master = cluster.startMaster(2);
        SimWorker unknown = workers.get(2);
        master.process.cutFrom.add(unknown.process());
        WritingTask task = halfWritten();
        workers.get(1).kill();
        clock.run(5 * SECOND);
        task.resume();
        task.awaitSuccess();
        workers.get(1).start();
        Output output = task.output;
        assertThat(cluster.holders(output)).containsExactlyInAnyOrder(workers.get(0), unknown);
        workers.get(0).files(".data").forEach(file -> SimDisk.truncate(file, 0));
        restart(workers.get(0));

        assertReadable(List.of(output));
        clock.run(10 * SECOND);

        assertThat(master.losses).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"LOST_PROCESS", "LOST_MACHINE", "LONG_FREEZE", "LONG_BLACK_HOLE", "LONG_DISK_STALL"})
    void allOfAWorkersPartitionsAreAnnouncedTogetherBeforeAnyReaderGivesUp(Fault fault) {
        start(3, 1);
        List<Output> outputs = write(12);
        SimWorker victim = workers.get(1);
        List<Output> doomed = outputs.stream().filter(victim::has).toList();
        assertThat(doomed).hasSizeBetween(2, 6);
        long struckAt = clock.now();

        Runnable heal = fault.inject(cluster, victim);
        List<ReadingTask> readers = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            readers.add(startReading(outputs));
            clock.run(5 * SECOND);
        }
        readers.forEach(Task::awaitFailure);
        clock.run(2 * MINUTE);

        assertThat(master.losses).hasSize(1);
        SimMaster.Loss loss = master.losses.get(0);
        assertThat(outputs.stream().filter(loss::includes)).containsExactlyElementsOf(doomed);
        for (ReadingTask reader : readers) {
            assertThat(reader.lostInput()).isIn(doomed);
            assertThat(reader.endedAt()).isBetween(loss.time(), struckAt + MINUTE);
        }
        heal.run();
    }

    @ParameterizedTest(name = "with its old id: {0}")
    @ValueSource(booleans = {false, true})
    void aWorkerThatIsBackEmptyAtItsAddressCostsOneFailover(boolean sameId) {
        start(2, 1);
        List<Output> outputs = write(8);
        SimWorker victim = workers.get(0);
        List<Output> doomed = outputs.stream().filter(victim::has).toList();

        victim.kill();
        if (sameId) {
            victim.disks.get(0).files("").forEach(file -> SimDisk.unchecked(() -> Files.deleteIfExists(file)));
            victim.start();
        } else {
            cluster.retire(victim);
            cluster.addWorker(victim.address(), 1);
        }
        ReadingTask reader = startReading(List.of(doomed.get(0)));
        reader.awaitFailure();

        assertThat(reader.lostInput()).isSameAs(doomed.get(0));
        assertThat(master.losses).singleElement().matches(loss -> loss.time() <= reader.endedAt());
        assertThat(outputs.stream().filter(master.losses.get(0)::includes)).containsExactlyElementsOf(doomed);
    }

    @Test
    void aLossThatTheSchedulerCannotBeToldOfIsLogged() {
        start(2, 1);
        Output output = write(1).get(0);
        master.schedulerIsOutOfReach = true;
        planned(output, 0).kill();

        assertThat(Logs.during(() -> assertLost(output))).contains("could not be told of the loss", "no main thread");
    }

    @Test
    void aLateReaderOfAWideJobLearnsOfTheLossAtOnce() {
        start(2, 1);
        List<Output> outputs =
                Stream.generate(() -> write(Output.Shape.EMPTY)).limit(400).toList();
        List<Output> doomed = outputs.stream().filter(workers.get(0)::has).toList();
        workers.get(0).kill();
        assertLost(doomed.get(0));
        clock.run(5 * MINUTE);

        long start = clock.now();
        assertLost(doomed.get(1));

        assertThat(clock.now() - start).isLessThan(2 * SECOND);
    }

    @Test
    void anAbandonedFirstTryElsewhereDoesNotDelayTheAnnouncement() {
        start(2, 1);
        WritingTask writer = startWriting(Output.Shape.SMALL);
        writer.holdAfter(0);
        writer.awaitHold();
        cluster.network.socketsOf(taskManager).forEach(SimSocket::reset);
        writer.awaitSuccess();
        clock.run(3 * SECOND);
        assertThat(workers).allMatch(worker -> worker.stats().partitions() == 1);

        cluster.holders(writer.output).get(0).kill();
        assertLost(writer.output);

        assertThat(master.losses).hasSize(1);
    }

    @ParameterizedTest
    @EnumSource(names = {"LOST_PROCESS", "LOST_MACHINE", "LONG_FREEZE", "FULL_DISK", "FAILING_WRITES"})
    void aWorkerThatIsOutWhenTheJobStartsCostsNothing(Fault fault) {
        SimWorker out = cluster.addWorker();
        fault.inject(cluster, out);
        clock.run(3 * SECOND);
        start(2, 1);

        List<Output> outputs = write(6);

        assertThat(outputs).noneMatch(output -> output.placed.planned().contains(out.address()));
        assertReadable(outputs);
        clock.run(MINUTE);
        assertThat(master.losses).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"LOST_PROCESS", "LOST_MACHINE", "FULL_DISK", "LONG_DISK_STALL"})
    void aWorkerThatGoesOutBetweenPlacementAndTheFirstWriteCostsNothing(Fault fault) {
        start(3, 1);
        Output output = place(Output.Shape.SMALL);
        fault.inject(cluster, planned(output, 0));

        cluster.startWriting(output, 1).awaitSuccess();

        assertReadable(List.of(output));
        clock.run(MINUTE);
        assertThat(master.losses).isEmpty();
    }

    @Test
    void withNoWorkerAtAllAWriterSaysWhatToCheck() {
        cluster.addWorker().kill();
        start(0, 1);

        assertThat(startWriting(Output.Shape.SMALL).awaitFailure())
                .isExactlyInstanceOf(IOException.class)
                .hasMessageContainingAll("dovetail.workers", "10.0.0.1:7470", "Connection refused");
    }

    @Test
    void workersThatAnswerSlowlyAreFound() {
        cluster.addWorker().process().extraLatencyMillis = 3_000;
        start(0, 1);
        clock.run(20 * SECOND);

        for (int i = 0; i < 10; i++) {
            assertThat(place(Output.Shape.EMPTY).placed.planned()).hasSize(1);
        }
    }
}
