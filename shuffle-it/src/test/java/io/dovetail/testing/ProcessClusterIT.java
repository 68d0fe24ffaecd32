package io.dovetail.testing;

import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;
import static io.dovetail.testing.internal.Stage.RELAY;
import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProcessClusterIT {
    /** The baseline for Dovetail's recovery tests, and the proof that the harness sees work being done again. */
    @Test
    @Tag("faults")
    void flinksOwnShuffleLosesFinishedWorkWithItsProcesses(@TempDir Path directory) {
        try (ProcessCluster cluster = ProcessCluster.in(directory)
                .withoutDovetail()
                .highAvailability()
                .taskManagers(1, 1)
                .start()) {
            SelfCheckingJob job =
                    new SelfCheckingJob(directory, Shape.of(3, 2, 1000).withRelays(2));
            job.hold(CONSUMER);
            FlinkJob run = job.submitTo(cluster);
            run.await("a consumer to be held", () -> job.held(CONSUMER) == 1);
            assertThat(run.rest("").path("state").asText()).isEqualTo("RUNNING");

            ChildProcess taskManager = cluster.taskManagers().get(0);
            cluster.jobManager().kill();
            taskManager.kill();
            job.release(CONSUMER);
            cluster.jobManager().restart();
            taskManager.restart();

            run.awaitSuccess();
            job.verify();
            assertThat(job.reruns(PRODUCER)).isEqualTo(3);
            assertThat(job.reruns(RELAY)).isEqualTo(2);
        }
    }
}
