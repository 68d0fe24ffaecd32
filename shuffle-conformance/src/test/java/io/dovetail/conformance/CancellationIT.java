package io.dovetail.conformance;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.junit.jupiter.api.Test;

/** A task that waits for a silent worker still ends when it is cancelled. */
class CancellationIT {
    private static final AtomicLong PROGRESS = new AtomicLong();
    private static final Hook COUNT = (task, done) -> PROGRESS.incrementAndGet();

    @Test
    void producerWaitingToSend() throws Exception {
        cancelWhenStalled(new Load(1, Integer.MAX_VALUE, 10_000), StallingProxy.Direction.TO_WORKER);
    }

    @Test
    void producerWaitingForItsCommit() throws Exception {
        cancelWhenStalled(new Load(1, 130, 10_000), StallingProxy.Direction.TO_WORKER);
    }

    @Test
    void consumerWaitingForData() throws Exception {
        cancelWhenStalled(new Load(1, 1000, 10_000), StallingProxy.Direction.FROM_WORKER);
    }

    private static void cancelWhenStalled(Load load, StallingProxy.Direction direction) throws Exception {
        try (var proxy = new StallingProxy(Workers.shared().firstPort(), direction);
                Cluster cluster = Cluster.withDovetail().size(1, 1).set("dovetail.workers", proxy.address())) {
            Job job = cluster.batchJob();
            job.consume("reader", job.produce("writer", load, COUNT).rebalance(), 1, COUNT);
            JobID id = job.start();
            await().atMost(60, SECONDS).until(proxy::hasStalled);
            await("a task that no longer advances")
                    .during(Duration.ofMillis(300))
                    .until(() -> PROGRESS.getAndSet(0) == 0);
            assertThat(cluster.flink().getJobStatus(id).get()).isEqualTo(JobStatus.RUNNING);

            cluster.flink().cancelJob(id).get();
            // Flink ends a job only after its tasks have ended.
            cluster.flink().requestJobResult(id).get(10, SECONDS);
            proxy.resume();
            Outcome outcome = job.end(id);

            assertThat(outcome.graph().getState()).isEqualTo(JobStatus.CANCELED);
            assertThat(outcome.workerBytes()).isPositive();
        }
    }
}
