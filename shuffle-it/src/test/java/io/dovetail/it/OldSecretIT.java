package io.dovetail.it;

import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;
import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.auth.Secret;
import io.dovetail.testing.ChildProcess;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One of two TaskManagers has a secret that the workers no longer take. */
@Tag("faults")
@Tag("more-faults")
class OldSecretIT {
    private static final String SECRET = Secret.random().reveal();

    @TempDir
    Path directory;

    @Test
    @Timeout(300)
    void aJobGoesOnElsewhereAndReturnsOnlyIfItHasNoOtherSlot() throws IOException {
        Path keys = Files.writeString(directory.resolve("keys"), "etl=" + SECRET);
        Path current = Files.writeString(directory.resolve("current-secret"), SECRET);
        Path old = Files.writeString(
                directory.resolve("old-secret"), Secret.random().reveal());
        try (ProcessCluster cluster = ProcessCluster.in(directory)
                .workers(1)
                .workerFlags("--keys", keys.toString())
                .taskManagers(1, 1)
                .set("dovetail.tenant", "etl")
                .set("dovetail.secret-file", current)
                .set("dovetail.worker-wait", "2 s")
                .set("restart-strategy.fixed-delay.attempts", 1)
                .start()) {
            ChildProcess valid = cluster.taskManagers().get(0);

            // The sound slot stays busy, so Flink has only the other to offer to the waiting consumers.
            SelfCheckingJob reading = new SelfCheckingJob(directory, Shape.of(3, 3, 1_000));
            reading.hold(CONSUMER);
            FlinkJob first = reading.submitTo(cluster);
            first.await("a consumer to be held", () -> reading.held(CONSUMER) == 1);
            replaceInConfiguration(current.toString(), old.toString());
            cluster.addTaskManagers(1);
            awaitAvoidance(cluster, first);
            reading.release(CONSUMER);
            first.awaitSuccess();
            reading.verify();
            assertThat(reading.reruns(PRODUCER)).isZero();
            assertThat(first.failovers()).isOne();

            valid.terminate();
            SelfCheckingJob writing = new SelfCheckingJob(directory, Shape.of(2, 1, 1_000));
            FlinkJob second = writing.submitTo(cluster);
            awaitAvoidance(cluster, second);
            Files.writeString(old, SECRET);
            second.awaitSuccess();
            writing.verify();
            assertThat(cluster.jobManager().log()).contains("again, since it gets no other slot");
        }
    }

    private static void awaitAvoidance(ProcessCluster cluster, FlinkJob job) {
        String warning = "Job 'self-checking job' (" + job.id() + ") keeps its tasks off it";
        job.await(
                "the TaskManager to be avoided",
                () -> cluster.jobManager().log().contains(warning));
    }

    /** A process reads the cluster's file once, so this changes only those that start later. */
    private void replaceInConfiguration(String before, String after) throws IOException {
        try (Stream<Path> files = Files.find(directory, 3, (path, attributes) -> path.endsWith("config.yaml"))) {
            Path file = files.findAny().orElseThrow();
            Files.writeString(file, Files.readString(file).replace(before, after));
        }
    }
}
