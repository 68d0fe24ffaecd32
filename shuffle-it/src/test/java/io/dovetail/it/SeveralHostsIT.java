package io.dovetail.it;

import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.testing.Cable;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.Lan;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.SelfSigned;
import io.dovetail.testing.internal.Shape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Six hosts on slow and lossy links. The workers are behind one name, and share a certificate for it. */
@Tag("network")
class SeveralHostsIT {
    private static final String SERVICE = "dovetail.test";
    private static final List<String> WORKERS = List.of("worker-0", "worker-1", "worker-2");
    private static final Cable.Quality LINK = new Cable.Quality(Duration.ofMillis(5), 0.005, 1_000);
    private static final Shape SHAPE = Shape.of(6, 4, 20_000).withRecordBytes(1000);

    @TempDir
    Path directory;

    @Test
    void aWorkersLinkThatIsCutInMidWriteFailsNoTask() throws Exception {
        try (Lan lan = new Lan(directory, LINK);
                ProcessCluster cluster = start(lan)) {
            SelfCheckingJob job = new SelfCheckingJob(directory, SHAPE);
            job.hold(PRODUCER);
            FlinkJob run = job.submitTo(cluster);
            run.await("two producers to be halfway", () -> job.held(PRODUCER) == 2);
            WorkerProcess victim = cluster.workers().stream()
                    .max(Comparator.comparingLong(WorkerProcess::bytesOnDisk))
                    .orElseThrow();
            run.await("data on the worker", () -> victim.bytesOnDisk() > 1_000_000);

            Cable cable = lan.cable(WORKERS.get(cluster.workers().indexOf(victim)));
            cable.cut();
            job.release(PRODUCER);
            run.awaitSuccess(Duration.ofMinutes(4));

            job.verify();
            assertThat(run.failovers() + job.reruns(PRODUCER) + job.reruns(CONSUMER))
                    .isZero();
            assertThat(cluster.taskManagers()).anyMatch(each -> each.log().contains("failed as a replica"));
            assertThat(lan.cable("taskmanager-0").lostPackets()).isPositive();
            assertThat(victim.bytesOnDisk())
                    .as("what it cannot know is released")
                    .isGreaterThan(1_000_000);

            cable.mend();
            await().atMost(2, MINUTES)
                    .untilAsserted(() -> assertThat(cluster.workers()).allMatch(each -> each.bytesOnDisk() < 100_000));
        }
    }

    private ProcessCluster start(Lan lan) throws Exception {
        SelfSigned tls = SelfSigned.create(directory, SERVICE);
        return lan.spread(ProcessCluster.in(directory))
                .workers(WORKERS.size())
                .workerFlags(tls.workerFlags("--insecure"))
                .flinkJvmFlags("-Djdk.net.hosts.file=" + writeNames(lan))
                .set("dovetail.workers", SERVICE)
                .set("dovetail.replicas", 2)
                .set("dovetail.tls.ca", tls.cert())
                .start();
    }

    private Path writeNames(Lan lan) throws IOException {
        List<String> lines = new ArrayList<>();
        lines.add("127.0.0.1 localhost "
                + Files.readString(Path.of("/proc/sys/kernel/hostname")).strip());
        WORKERS.forEach(worker -> lines.add(lan.address(worker) + " " + SERVICE));
        return Files.write(directory.resolve("hosts"), lines);
    }
}
