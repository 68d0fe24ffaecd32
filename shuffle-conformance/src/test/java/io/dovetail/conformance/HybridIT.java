package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.apache.flink.runtime.execution.ExecutionState;
import org.junit.jupiter.api.AfterEach;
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

    /** Under the first constraint the consumers get the held producer's descriptor at once, and under the second late. */
    @ParameterizedTest
    @CsvSource({"UNFINISHED_PRODUCERS, true", "ONLY_FINISHED_PRODUCERS, true", "ONLY_FINISHED_PRODUCERS, false"})
    void consumersReadWhatIsCommittedAndWaitForTheRest(String constraint, boolean enabled, @TempDir Path directory)
            throws Exception {
        try (Cluster cluster =
                withEarlyConsumers(Cluster.withDovetail(), directory).set(CONSTRAINT, constraint)) {
            Gates.Gate writer = Gates.close("writer");
            Gates.Gate reader = Gates.close("reader");
            Job job = cluster.batchJobWith("dovetail.enabled", String.valueOf(enabled));
            job.consume(
                    "reader",
                    job.produce("writer", LOAD, SLOW_PRODUCER).rebalance(),
                    2,
                    (task, done) -> Gates.pass("reader"));
            job.start();
            writer.awaitTask();
            reader.awaitTask();
            reader.open();
            writer.open();
            Outcome outcome = job.finish();

            assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
            assertThat(outcome.attempts("reader")).containsOnly(0);
            outcome.assertWorkersTook(enabled ? LOAD.bytes() : 0);
            assertThat(outcome.record().events("LOCAL")).hasSize(enabled ? 0 : 1);
        }
    }

    @Test
    void anEarlyConsumerStartsAgainWithAFailedProducerAndTheOthersAreKept(@TempDir Path directory) throws Exception {
        try (Cluster cluster = withEarlyConsumers(Cluster.withDovetail(), directory)) {
            Gates.Gate writer = Gates.close("writer");
            Gates.Gate reader = Gates.close("reader");
            Job job = cluster.batchJobWith();
            job.consume(
                    "reader",
                    job.produce("writer", LOAD, SLOW_PRODUCER).rebalance(),
                    2,
                    (task, done) -> Gates.pass("reader"));
            job.start();
            writer.awaitTask();
            reader.awaitTask();
            reader.open();
            Gates.close("writer").open();
            writer.fail();
            Outcome outcome = job.finish();

            assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
            assertThat(outcome.attempts("writer")).containsExactly(0, 0, 1);
        }
    }

    /** The first placement waits 3 s for an address that never answers, and the consumers must not start meanwhile. */
    @Test
    void aSlowPlacementReachesEarlyConsumers(@TempDir Path directory) throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
                Cluster cluster = withEarlyConsumers(Cluster.withDovetail(), directory)
                        .set(
                                "dovetail.workers",
                                Workers.shared().addresses() + ",127.0.0.1:" + silent.getLocalPort())) {
            Job job = cluster.batchJob();
            job.consume("reader", job.produce("writer", LOAD).rebalance(), 2);

            assertThat(job.run().tally("reader")).isEqualTo(LOAD.tally());
        }
    }

    /**
     * Each TaskManager has one slot, and the producer's reaches no worker. Flink offers that slot to the producer
     * again, and the other one to the consumer, which must not start first.
     */
    @Test
    void aProducerStaysAheadOfItsConsumerWhenATaskManagerIsAvoided(@TempDir Path directory) throws Exception {
        Load load = new Load(1, 200, 100);
        try (Cluster cluster =
                        withEarlyConsumers(Cluster.withDovetail(), directory).size(2, 1);
                Log log = new Log()) {
            Gates.Gate writer = Gates.close("writer");
            Job job = cluster.batchJobWith();
            Hook cutOff = (task, done) -> {
                if (task.getAttemptNumber() == 0) {
                    Gates.pass("writer");
                    throw (Exception) Class.forName("io.dovetail.master.WorkersUnreachableException")
                            .getConstructor(Throwable.class)
                            .newInstance(new Exception("planned"));
                }
            };
            job.consume("reader", job.produce("writer", load, cutOff).rebalance(), 1);
            job.start();
            job.awaitTasks(ExecutionState.RUNNING, 2);
            writer.open();

            assertThat(job.allowSeconds(20).finish().tally("reader")).isEqualTo(load.tally());
            assertThat(log.linesWith("keeps its tasks off it")).hasSize(1);
        }
    }

    @Test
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
