package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.streaming.api.transformations.StreamExchangeMode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Full hybrid exchanges on the workers, whose consumers start while the producers run. */
class HybridIT {
    private static final Load LOAD = new Load(3, 2000, 200);
    static final String CONSTRAINT = "jobmanager.partition.hybrid.partition-data-consume-constraint";

    /** Holds the last producer halfway. */
    static final Hook SLOW_PRODUCER = (task, done) -> {
        if (task.getIndexOfThisSubtask() == LOAD.producers() - 1 && done == LOAD.itemsEach() / 2) {
            Gates.pass("writer");
        }
    };

    @AfterEach
    void openGates() {
        Gates.reset();
    }

    /** Without job recovery, Flink 2 creates a consumer only once its producers have finished. */
    static Cluster withEarlyConsumers(Cluster cluster, Path directory) {
        return cluster.set("execution.batch-shuffle-mode", "ALL_EXCHANGES_HYBRID_FULL")
                .set("execution.batch.job-recovery.enabled", "true")
                .set("high-availability.storageDir", directory.toUri().toString());
    }

    /** Starts the job, and returns the held producer's gate once a consumer has read a record. */
    private static Gates.Gate readWhileAProducerIsHeld(Job job) throws Exception {
        Gates.Gate writer = Gates.close("writer");
        Gates.Gate reader = Gates.close("reader");
        job.consume(
                "reader",
                job.produce("writer", LOAD, SLOW_PRODUCER).rebalance(),
                2,
                (task, done) -> Gates.pass("reader"));
        job.start();
        writer.awaitTask();
        reader.awaitTask();
        reader.open();
        return writer;
    }

    /** Under the first constraint the consumers get the held producer's descriptor at once, and under the second late. */
    @ParameterizedTest
    @CsvSource({"UNFINISHED_PRODUCERS, true", "ONLY_FINISHED_PRODUCERS, true", "ONLY_FINISHED_PRODUCERS, false"})
    void consumersReadWhatIsCommittedAndWaitForTheRest(String constraint, boolean enabled, @TempDir Path directory)
            throws Exception {
        try (Cluster cluster =
                withEarlyConsumers(Cluster.withDovetail(), directory).set(CONSTRAINT, constraint)) {
            Job job = cluster.batchJobWith("dovetail.enabled", String.valueOf(enabled));
            Gates.Gate writer = readWhileAProducerIsHeld(job);
            writer.open();
            Outcome outcome = job.finish();

            assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
            assertThat(outcome.attempts("reader")).containsOnly(0);
            outcome.assertWorkersTook(enabled ? LOAD.bytes() : 0);
            assertThat(outcome.record().events("LOCAL")).hasSize(enabled ? 0 : 1);
        }
    }

    /**
     * The first placement waits for a listed worker that never answers. It is that of the blocking output, and Flink
     * shows the hybrid one to the early consumer only if both are placed in time.
     */
    @Test
    @Tag("faults")
    void anEarlyConsumerFindsAProducerWhoseBlockingOutputIsPlacedSlowly(@TempDir Path directory) throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
                Cluster cluster = withEarlyConsumers(Cluster.withDovetail(), directory)
                        .set(
                                "dovetail.workers",
                                Workers.shared().addresses() + ",127.0.0.1:" + silent.getLocalPort())) {
            Job job = cluster.batchJob();
            var items = job.produce("writer", LOAD);
            job.consume("late", job.exchange(items, StreamExchangeMode.BATCH), 2);
            job.consume("early", items.rebalance(), 2);
            Outcome outcome = job.allowSeconds(30).run();

            assertThat(outcome.tally("late")).isEqualTo(LOAD.tally());
            assertThat(outcome.tally("early")).isEqualTo(LOAD.tally());
        }
    }

    @Test
    @Tag("faults")
    void anEarlyConsumerStartsAgainWithAFailedProducerAndTheOthersAreKept(@TempDir Path directory) throws Exception {
        try (Cluster cluster = withEarlyConsumers(Cluster.withDovetail(), directory)) {
            Job job = cluster.batchJobWith();
            Gates.Gate writer = readWhileAProducerIsHeld(job);
            Gates.close("writer").open();
            writer.fail();
            Outcome outcome = job.finish();

            assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
            assertThat(outcome.attempts("writer")).containsExactly(0, 0, 1);
        }
    }

    /**
     * The only TaskManager is avoided after the first producer's failure. The second producer's slot then goes to the
     * third, which must ask again, behind the consumer. A new TaskManager's two slots must still go to producers.
     */
    @Test
    @Tag("faults")
    void producersStayAheadOfTheirConsumerWhenATaskManagerIsAvoided(@TempDir Path directory) throws Exception {
        try (Cluster cluster =
                withEarlyConsumers(Cluster.withDovetail(), directory).size(1, 2)) {
            Gates.Gate first = Gates.close("writer 0");
            Gates.Gate second = Gates.close("writer 1");
            Job job = cluster.batchJobWith();
            Hook cutOff = (task, done) -> {
                Gates.pass("writer " + task.getIndexOfThisSubtask());
                if (task.getIndexOfThisSubtask() == 0 && task.getAttemptNumber() == 0) {
                    throw (Exception) Class.forName("io.dovetail.master.WorkersUnreachableException")
                            .getConstructor(Throwable.class)
                            .newInstance(new Exception("planned"));
                }
            };
            job.consume("reader", job.produce("writer", LOAD, cutOff).rebalance(), 1);
            job.start();
            second.awaitTask();
            first.open();
            job.awaitTasks(ExecutionState.SCHEDULED, 3);
            second.open();
            job.awaitTasks(ExecutionState.FINISHED, 1);
            cluster.flink().startTaskManager();

            assertThat(job.allowSeconds(20).finish().tally("reader")).isEqualTo(LOAD.tally());
        }
    }

    @Test
    @Tag("faults")
    void aLostWorkerCostsOneFailoverThatTheRecordExplains() throws Exception {
        Load load = new Load(6, 200, 100);
        Workers doomed = Workers.extra();
        try (Cluster cluster =
                Cluster.thatMayLose(doomed).set("execution.batch-shuffle-mode", "ALL_EXCHANGES_HYBRID_FULL")) {
            Gates.Gate reader = Gates.close("reader");
            Job job = cluster.batchJobWith();
            job.consume("reader", job.produce("writer", load).rebalance(), 2, (task, done) -> Gates.pass("reader"));
            job.start();
            reader.awaitTask();
            doomed.kill();
            reader.open();
            Outcome outcome = job.finish();

            assertThat(outcome.tally("reader")).isEqualTo(load.tally());
            assertThat(outcome.attempts("writer")).contains(0, 1);
            assertThat(outcome.record().events("LOSS"))
                    .singleElement()
                    .asString()
                    .contains(" of #1 Source: writer", "lost: worker " + doomed.addresses() + " is unreachable");
        } finally {
            doomed.kill();
        }
    }
}
