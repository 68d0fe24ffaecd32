package io.dovetail.conformance;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.flink.api.common.JobID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The jobs whose exchanges stay with Flink run in a cluster that has Dovetail as its shuffle. */
class DelegationIT {
    private static final Load LOAD = new Load(2, 2000, 200);
    private static final AtomicBoolean FAIL_NOW = new AtomicBoolean();
    private static final AtomicInteger ITEMS_PRODUCED = new AtomicInteger();

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void streamingJobRecoversFromACheckpoint(boolean unaligned, @TempDir Path checkpoints) throws Exception {
        streamAndRecover(CLUSTER, unaligned, checkpoints);
    }

    @Test
    void adaptiveSchedulerRunsStreamingBesideBatch(@TempDir Path checkpoints) throws Exception {
        try (Cluster cluster = Cluster.withDovetail()
                .set("jobmanager.scheduler", "Adaptive")
                .set("jobmanager.adaptive-scheduler.resource-stabilization-timeout", "100ms")) {
            streamAndRecover(cluster, false, checkpoints);
            rebalance(cluster.batchJob()).assertWorkersTook(LOAD.bytes());
        }
    }

    @ParameterizedTest
    @CsvSource({"ALL_EXCHANGES_HYBRID_SELECTIVE, selective hybrid", "ALL_EXCHANGES_PIPELINED, pipelined"})
    void aBatchJobWithOtherExchangesSaysWhereItsDataStays(String mode, String reason) throws Exception {
        // The adaptive batch scheduler refuses pipelined exchanges.
        try (Cluster cluster = Cluster.withDovetail()
                        .set("execution.batch-shuffle-mode", mode)
                        .set("jobmanager.scheduler", "Default");
                Log log = new Log()) {
            Outcome outcome = rebalance(cluster.batchJob());

            outcome.assertWorkersTookNothing();
            assertThat(outcome.record().events("LOCAL"))
                    .singleElement()
                    .asString()
                    .contains(reason);
            assertThat(log.linesWith("stays on the TaskManagers")).hasSize(1);
        }
    }

    @Test
    void cachedDatasetServesASecondJob() throws Exception {
        Job job = CLUSTER.batchJob();
        var cached = job.produce("writer", LOAD, (task, done) -> ITEMS_PRODUCED.incrementAndGet())
                .cache();
        for (String consumer : List.of("first", "second")) {
            job.consume(consumer, cached.rebalance(), 3);
            Outcome outcome = job.run();

            assertThat(outcome.tally(consumer)).isEqualTo(LOAD.tally());
            // The rebalance goes through the workers, and the cached copy does not.
            outcome.assertWorkersTook(LOAD.bytes());
            assertThat(outcome.record().events("LOCAL")).hasSize(consumer.equals("first") ? 1 : 0);
        }
        assertThat(ITEMS_PRODUCED).hasValue(LOAD.producers() * LOAD.itemsEach());
    }

    private static Outcome rebalance(Job job) throws Exception {
        job.consume("reader", job.produce("writer", LOAD).rebalance(), 3);
        Outcome outcome = job.run();
        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        return outcome;
    }

    /** The first attempts read slowly, so that the checkpoint finds data in flight, and fail once it is complete. */
    private static void streamAndRecover(Cluster cluster, boolean unaligned, Path checkpoints) throws Exception {
        Load load = new Load(1, 100_000, 1000);
        FAIL_NOW.set(false);
        Job job = cluster.job(Map.of(
                "execution.checkpointing.interval", "100ms",
                "execution.checkpointing.unaligned.enabled", Boolean.toString(unaligned),
                "execution.checkpointing.dir", checkpoints.toUri().toString(),
                "restart-strategy.type", "fixed-delay",
                "restart-strategy.fixed-delay.delay", "0s"));
        var items = job.env()
                .fromSequence(0, load.itemsEach() - 1)
                .setParallelism(2)
                .map(sequence -> Item.of(0, sequence.intValue(), load.payloadBytes()))
                .setParallelism(2);
        job.consume("reader", Exchange.HASH.of(items), 2, (task, done) -> {
            if (task.getAttemptNumber() == 0) {
                if (FAIL_NOW.get()) {
                    throw new IllegalStateException("planned failure");
                }
                LockSupport.parkNanos(500_000);
            }
        });
        JobID id = job.start();
        await().atMost(60, SECONDS).until(() -> {
            var statistics = cluster.flink().getArchivedExecutionGraph(id).get().getCheckpointStatsSnapshot();
            var latest = statistics == null ? null : statistics.getHistory().getLatestCompletedCheckpoint();
            return latest != null && (!unaligned || latest.getPersistedData() > 0);
        });
        FAIL_NOW.set(true);
        Outcome outcome = job.finish();

        assertThat(outcome.tally("reader")).isEqualTo(load.tally());
        assertThat(outcome.graph().getCheckpointStatsSnapshot().getCounts().getNumberOfRestoredCheckpoints())
                .isPositive();
        outcome.assertWorkersTookNothing();
    }
}
