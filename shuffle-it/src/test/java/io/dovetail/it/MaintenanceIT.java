package io.dovetail.it;

import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.it.EmbeddedFlink.Run;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import io.dovetail.testing.internal.ShuffleFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Worker processes are restarted and drained under a Flink in this JVM, whose job has two replicas. */
@Tag("faults")
class MaintenanceIT {
    /** A producer sends data before it is halfway, and a held consumer has more to read than it can buffer. */
    private static final Shape SHAPE = Shape.of(6, 4, 10_000).withRecordBytes(1000);

    @TempDir
    Path directory;

    @Test
    void aRollingRestartUnderWritersAndADrainUnderReadersCostNoTask() throws Exception {
        try (ProcessCluster cluster =
                        ProcessCluster.in(directory).workers(3).withoutFlink().start();
                EmbeddedFlink flink = new EmbeddedFlink(
                        cluster.workers().stream().map(WorkerProcess::address).toList(),
                        Map.of("dovetail.replicas", "2"))) {
            SelfCheckingJob job = new SelfCheckingJob(directory, SHAPE);
            job.hold(PRODUCER);
            job.hold(CONSUMER);
            Run run = flink.submit(job);
            run.await("every slot to hold a producer", () -> job.held(PRODUCER) >= EmbeddedFlink.SLOTS);
            run.await("data on the workers", () -> ShuffleFiles.bytes(cluster.workers()) > 0);

            for (WorkerProcess worker : cluster.workers()) {
                assertThat(worker.terminate()).isZero();
                worker.restart();
                await().atMost(Duration.ofMinutes(1))
                        .ignoreExceptions()
                        .until(() -> worker.http("GET", "/health?ready").contains("serving"));
            }
            job.release(PRODUCER);
            run.await("every slot to hold a consumer", () -> job.held(CONSUMER) >= EmbeddedFlink.SLOTS);

            WorkerProcess leaver = cluster.workers().get(0);
            assertThat(ShuffleFiles.bytes(List.of(leaver))).isPositive();
            leaver.http("POST", "/drain");
            assertThat(leaver.awaitExit()).isZero();
            assertThat(ShuffleFiles.bytes(List.of(leaver))).isZero();
            // Both others have everything now, so the job can do without one of them too.
            cluster.workers().get(1).kill();
            job.release(CONSUMER);
            run.awaitSuccess();

            job.verify();
            assertThat(run.failures()).isZero();
            assertThat(job.reruns(PRODUCER) + job.reruns(CONSUMER)).isZero();
        }
    }
}
