package io.dovetail.it;

import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.api.auth.Secret;
import io.dovetail.testing.ChildProcess;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.SelfSigned;
import io.dovetail.testing.internal.Shape;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TaskManagerLossIT {
    @Test
    void noProducerRunsAgainWhenEveryTaskManagerIsKilled(@TempDir Path directory) throws Exception {
        // With keys and TLS, so that the plugin jars' relocated code for both runs on every Flink version.
        String secret = Secret.random().reveal();
        Path keys = Files.writeString(directory.resolve("keys"), "etl=" + secret);
        SelfSigned tls = SelfSigned.create(directory, "127.0.0.1");
        try (ProcessCluster cluster = ProcessCluster.in(directory)
                .workerFlags(tls.workerFlags("--keys", keys.toString()))
                .set("dovetail.tenant", "etl")
                .set("dovetail.secret", secret)
                .set("dovetail.tls.ca", tls.cert())
                .start()) {
            Shape shape = Shape.of(6, 4, 100_000);
            SelfCheckingJob job = new SelfCheckingJob(directory, shape);
            job.hold(CONSUMER);
            FlinkJob run = job.submitTo(cluster);
            run.await("two consumers to be held", () -> job.held(CONSUMER) == 2);
            assertThat(bytesOnDisk(cluster)).isGreaterThan(shape.bytes() / 2);
            // Here, since this test runs on every Flink version and the master's metrics rest on a private field.
            run.await(
                    "the master's metrics",
                    () -> run.rest("/metrics?get=Shuffle.Dovetail.partitionsPlaced")
                                    .at("/0/value")
                                    .asInt()
                            == shape.producers());

            cluster.taskManagers().forEach(ChildProcess::kill);
            job.release(CONSUMER);
            cluster.addTaskManagers(1);
            run.awaitSuccess();

            job.verify();
            assertThat(job.attempts(PRODUCER)).isEqualTo(shape.producers());
            assertThat(job.reruns(CONSUMER)).isEqualTo(2);
            assertThat(run.failovers()).isPositive();
            await().untilAsserted(() -> assertThat(bytesOnDisk(cluster)).isLessThan(100_000));
            assertThat(cluster.jobManager().log()).contains("dovetail.secret").doesNotContain(secret);
            assertThat(cluster.taskManagers()).noneMatch(each -> each.log().contains(secret));
            assertThat(cluster.workers()).noneMatch(each -> each.log().contains(secret));
        }
    }

    private static long bytesOnDisk(ProcessCluster cluster) {
        return cluster.workers().stream().mapToLong(WorkerProcess::bytesOnDisk).sum();
    }
}
