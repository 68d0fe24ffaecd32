package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.execution.ExecutionState;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs with {@code dovetail.fallback}, whose only worker goes away and returns. */
@Tag("faults")
class FallbackIT {
    private static final Load LOAD = new Load(3, 2000, 200);
    private static Workers worker;

    @BeforeAll
    static void startWorker() throws Exception {
        worker = Workers.extra();
    }

    @AfterAll
    static void killWorker() {
        worker.kill();
    }

    @AfterEach
    void openGates() {
        Gates.reset();
    }

    private static Cluster cluster() {
        return Cluster.withDovetail()
                .set("dovetail.workers", worker.addresses())
                .set("dovetail.fallback", "true")
                .set("taskmanager.network.sort-shuffle.min-buffers", "64")
                .withMasterMetrics();
    }

    private static void awaitAvailable(JobID job, long workers) {
        await().pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(1))
                .until(() -> MasterMetrics.get(job, "workersAvailable") == workers);
    }

    /** Two producers commit to the worker. The third fails while that is away, and its next attempt falls back. */
    @ParameterizedTest
    @CsvSource({
        "ALL_EXCHANGES_BLOCKING, UNFINISHED_PRODUCERS",
        "ALL_EXCHANGES_HYBRID_FULL, UNFINISHED_PRODUCERS",
        "ALL_EXCHANGES_HYBRID_FULL, ONLY_FINISHED_PRODUCERS"
    })
    void consumersReadOneResultFromBothShuffles(String mode, String constraint, @TempDir Path directory)
            throws Exception {
        try (Cluster cluster = HybridIT.withEarlyConsumers(cluster(), directory)
                .set("execution.batch-shuffle-mode", mode)
                .set(HybridIT.CONSTRAINT, constraint)) {
            Gates.Gate firstAttempt = Gates.close("writer");
            Job job = cluster.batchJobWith();
            var middle = job.consume(
                    "middle",
                    job.produce("writer", LOAD, HybridIT.SLOW_PRODUCER).rebalance(),
                    3);
            job.consume("reader", middle.rebalance(), 2);
            JobID id = job.start();
            firstAttempt.awaitTask();
            job.awaitTasks(ExecutionState.FINISHED, 2);
            awaitAvailable(id, 1);
            worker.close();
            awaitAvailable(id, 0);
            Gates.Gate secondAttempt = Gates.close("writer");
            firstAttempt.fail();
            secondAttempt.awaitTask();
            worker.startAgain();
            awaitAvailable(id, 1);
            secondAttempt.open();
            Outcome outcome = job.finish();

            assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
            assertThat(outcome.attempts("writer")).containsExactly(0, 0, 1);
            JobRecord record = worker.recordOf(id, "FINISHED");
            assertThat(record.number("/results/0/local-partitions")).isOne();
            assertThat(record.events("FALLBACK"))
                    .hasSize((int) MasterMetrics.get(id, "resultsFallenBack"))
                    .first()
                    .asString()
                    .contains("#1 Source: writer", worker.addresses());
            if (mode.endsWith("BLOCKING")) {
                assertThat(record.number("/results/1/local-partitions"))
                        .as("the next result")
                        .isZero();
                assertThat(record.number("/results/1/committed-producers")).isEqualTo(3);
            }
        }
    }

    /** A sink has no output to place, so Flink deploys it at once, and needs its producers' descriptors by then. */
    @Test
    void anEarlyConsumerLearnsOfAFallback(@TempDir Path directory) throws Exception {
        try (Cluster cluster = HybridIT.withEarlyConsumers(cluster(), directory)) {
            worker.close();
            Job job = cluster.batchJob();
            job.consume("reader", job.produce("writer", LOAD).rebalance(), 2);

            assertThat(job.run().tally("reader")).isEqualTo(LOAD.tally());
        } finally {
            worker.startAgain();
        }
    }

    @Test
    void aJobOutlivesAllItsWorkersAndItsRecordArrivesWhenOneReturns() throws Exception {
        try (Cluster cluster = cluster().set("dovetail.worker-wait", "1 s").size(1, 1);
                Log log = new Log()) {
            Gates.Gate reader = Gates.close("reader");
            Job job = cluster.batchJobWith("pipeline.name", "stranded");
            job.consume("reader", job.produce("writer", LOAD).rebalance(), 2, (task, done) -> Gates.pass("reader"));
            JobID id = job.start();
            reader.awaitTask();
            worker.close();
            reader.open();
            Outcome outcome;
            try {
                outcome = job.finish();
            } finally {
                worker.startAgain();
            }

            assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
            JobRecord record = worker.recordOf(id, "FINISHED");
            assertThat(record.number("/lost-partitions")).isEqualTo(LOAD.producers());
            assertThat(record.number("/local-partitions")).isEqualTo(LOAD.producers());
            assertThat(record.events("OUTAGE")).singleElement().asString().contains(worker.addresses());
            assertThat(log.linesWith("falls back")).singleElement().asString().contains("Job 'stranded'");
            assertThat(log.linesWith("has waited 10 s for Dovetail worker " + worker.addresses()))
                    .isNotEmpty()
                    .allMatch(line -> line.contains("reader ("));
            worker.awaitEmpty();
        }
    }
}
