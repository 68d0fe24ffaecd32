package io.dovetail.conformance;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.api.common.JobStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Only the attempt that counts is read, and the data of the others goes away. */
class AttemptsIT {
    private static final Load LOAD = new Load(3, 2000, 2000);

    /** Large enough that a producer which stops near its end has already sent a part. */
    private static final Load LARGE = new Load(2, 2500, 16_000);

    private static final Map<String, String> RESTARTS = Cluster.batchWithRestarts(5);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail();

    private static volatile CountDownLatch reading;

    @Test
    void failedProducerLeavesNothingToRead() throws Exception {
        Job job = CLUSTER.job(RESTARTS);
        job.consume(
                "reader",
                job.produce("writer", LARGE, failOnceAt(LARGE.itemsEach() - 1)).rebalance(),
                2);
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader")).isEqualTo(LARGE.tally());
        assertThat(outcome.attempts("writer")).containsExactly(1, 0);
        assertThat(outcome.workerBytes()).isGreaterThan(LARGE.bytes() * 21 / 20);
    }

    @Test
    void failedConsumerReadsAgainFromTheStart() throws Exception {
        Job job = CLUSTER.job(RESTARTS);
        job.consume("reader", job.produce("writer", LOAD).rebalance(), 2, failOnceAt(1000));
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        assertThat(outcome.attempts("reader")).containsExactly(1, 0);
        assertThat(outcome.attempts("writer")).containsOnly(0);
        outcome.assertWorkersTook(LOAD.bytes());
    }

    @Test
    void failedJobLeavesWorkersEmpty() throws Exception {
        Job job = CLUSTER.batchJob();
        job.consume("reader", job.produce("writer", LOAD).rebalance(), 2, failOnceAt(1000));
        Outcome outcome = job.end(job.start());

        assertThat(outcome.graph().getState()).isEqualTo(JobStatus.FAILED);
        assertThat(outcome.graph().getFailureInfo().getExceptionAsString()).contains("planned failure");
        outcome.assertWorkersTook(LOAD.bytes());
    }

    @Test
    void jobWithoutRestartsIsWarnedOnceAndItsErrorNamesTheSetting() throws Exception {
        try (Log log = new Log()) {
            Job restarting = CLUSTER.job(RESTARTS);
            restarting.consume("reader", restarting.produce("writer", LOAD).rebalance(), 2);
            restarting.run();
            assertThat(log.linesWith("restart-strategy.type")).isEmpty();

            Job job = CLUSTER.batchJob();
            job.consume("reader", job.produce("writer", LOAD).rebalance(), 2, failOnceAt(1000));
            Outcome outcome = job.end(job.start());

            assertThat(log.linesWith(outcome.graph().getJobID() + ") has no restart strategy"))
                    .singleElement()
                    .asString()
                    .contains("WARN", "restart-strategy.type");
            assertThat(outcome.graph().getFailureInfo().getExceptionAsString())
                    .contains("Set restart-strategy.type", "planned failure");
            assertThat(log.linesWith("Dovetail cannot reach")).isEmpty();
        }
    }

    @Test
    void lostTaskManagerCostsNoFinishedWork() throws Exception {
        reading = new CountDownLatch(1);
        try (Cluster cluster = Cluster.withDovetail().size(1, 2)) {
            Job job = cluster.job(RESTARTS);
            job.consume("reader", job.produce("writer", LOAD).rebalance(), 1, (task, done) -> {
                if (task.getAttemptNumber() == 0) {
                    reading.countDown();
                    hang();
                }
            });
            job.start();
            assertThat(reading.await(60, SECONDS)).isTrue();
            cluster.flink().terminateTaskManager(0).get();
            cluster.flink().startTaskManager();
            Outcome outcome = job.finish();

            assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
            assertThat(outcome.attempts("writer")).containsOnly(0);
            outcome.assertWorkersTook(LOAD.bytes());
        }
    }

    @Test
    void speculativeAttemptsOvertakeSlowOnes() throws Exception {
        try (Cluster cluster = Cluster.withDovetail()
                .set("execution.batch.speculative.enabled", "true")
                .set("execution.batch.speculative.block-slow-node-duration", "0s")
                .set("slow-task-detector.check-interval", "100ms")
                .set("slow-task-detector.execution-time.baseline-lower-bound", "0s")
                .set("slow-task-detector.execution-time.baseline-ratio", "0.5")) {
            Job job = cluster.batchJob();
            var items = job.produce("writer", LARGE, hangOnceAt(LARGE.itemsEach() - 1));
            job.consume("reader", items.rebalance(), 2, hangOnceAt(1000));
            Outcome outcome = job.run();

            assertThat(outcome.tally("reader")).isEqualTo(LARGE.tally());
            assertThat(outcome.attempts("writer")).startsWith(1);
            assertThat(outcome.attempts("reader")).startsWith(1);
            assertThat(outcome.workerBytes()).isGreaterThan(LARGE.bytes());
        }
    }

    private static Hook failOnceAt(int item) {
        return (task, done) -> {
            if (task.getIndexOfThisSubtask() == 0 && task.getAttemptNumber() == 0 && done == item) {
                throw new IllegalStateException("planned failure");
            }
        };
    }

    private static Hook hangOnceAt(int item) {
        return (task, done) -> {
            if (task.getIndexOfThisSubtask() == 0 && task.getAttemptNumber() == 0 && done == item) {
                hang();
            }
        };
    }

    private static void hang() throws InterruptedException {
        new CountDownLatch(1).await();
    }
}
