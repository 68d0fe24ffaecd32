package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RollingRestartTest extends DirectedTest {
    /** Beyond the wait for a worker that has not announced anything. */
    private static final long DOWNTIME = 75 * SECOND;

    @ParameterizedTest
    @CsvSource({"2, 1", "2, 2", "3, 2"})
    void allWorkersRestartInTurnAndNoTaskFails(int workerCount, int replicas) {
        cluster.leaseMillis = MINUTE;
        start(workerCount, replicas);
        ReadingTask reader = halfRead(write(Output.Shape.LARGE));
        List<Output> outputs = write(6);
        WritingTask writer = halfWritten();

        for (SimWorker worker : workers) {
            stop(worker);
            ReadingTask meanwhile = startReading(outputs);
            clock.run(DOWNTIME);
            worker.startAtNewAddress();
            clock.await("the worker to be ready", MINUTE, worker::isReady);
            meanwhile.awaitSuccess();
        }

        writer.awaitSuccess();
        reader.awaitSuccess();
        assertReadable(List.of(writer.output));
        assertThat(master.losses).isEmpty();
        assertThat(outputs)
                .as("no replicas were made")
                .allMatch(output -> cluster.holders(output).size() == replicas);
    }

    @Test
    void aRestartedWorkerIsNotReadyUntilOpenWritesHaveTheirReplicasBack() {
        start(2, 2);
        WritingTask writer = halfWritten();
        clock.run(3 * SECOND);
        SimWorker first = workers.get(0);
        stop(first);
        clock.run(10 * SECOND);
        taskManager.extraLatencyMillis = 500;

        first.start();
        clock.await("the worker to be ready", 2 * MINUTE, first::isReady);
        workers.get(1).kill();

        writer.awaitSuccess();
        assertReadable(List.of(writer.output));
    }

    @Test
    void aReaderThatMissedTheAnnouncementLearnsFromTheOthersToWait() {
        start(2, 1);
        List<Output> outputs = write(2);
        // Its idle connections close.
        clock.run(3 * MINUTE);
        stop(workers.get(0));

        ReadingTask reader = startReading(outputs);
        clock.run(DOWNTIME);
        workers.get(0).start();

        reader.awaitSuccess();
    }

    @Test
    void tasksThatGotTheOnlyWorkersAnnouncementWaitForIt() {
        start(1, 1);
        List<Output> outputs = write(2);
        stop(workers.get(0));

        ReadingTask reader = startReading(outputs);
        WritingTask writer = startWriting(Output.Shape.SMALL);
        clock.run(DOWNTIME);
        workers.get(0).start();

        reader.awaitSuccess();
        writer.awaitSuccess();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aWorkerThatDoesNotReturnCountsAsLostAfterItsWait(int replicas) {
        start(3, replicas);
        Output output = write(1).get(0);
        stop(planned(output, 0));
        ReadingTask reader = startReading(List.of(output));

        clock.run(SimWorker.RESTART_WAIT.toMillis() - 10 * SECOND);
        assertThat(master.losses).isEmpty();
        assertThat(cluster.holders(output)).hasSize(replicas - 1);
        clock.run(30 * SECOND);

        assertThat(reader.hasEnded()).isTrue();
        assertThat(master.losses).hasSize(replicas == 1 ? 1 : 0);
        assertThat(cluster.holders(output)).hasSize(replicas == 1 ? 0 : 2);
    }

    @Test
    void anAnnouncementCoversOneAbsence() {
        start(2, 1);
        Output output = write(1).get(0);
        SimWorker worker = planned(output, 0);
        stop(worker);
        worker.start();
        clock.run(5 * SECOND);

        worker.kill();
        startReading(List.of(output));
        clock.run(SimCluster.WAIT_MILLIS + 5 * SECOND);

        assertThat(master.losses).hasSize(1);
    }

    @Test
    void aWriteThatCannotMoveDelaysTheStopOnlyBriefly() {
        start(1, 1);
        WritingTask writer = halfWritten();

        workers.get(0).terminate();
        clock.await("the worker to stop", 12 * SECOND, () -> !workers.get(0).isUp());

        assertThat(writer.awaitFailure()).hasMessageContaining("lost every replica");
    }

    private void stop(SimWorker worker) {
        worker.terminate();
        clock.await("the worker to stop", 3 * SECOND, () -> !worker.isUp());
    }
}
