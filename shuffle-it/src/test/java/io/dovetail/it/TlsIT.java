package io.dovetail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.SelfSigned;
import io.dovetail.testing.internal.Shape;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("faults")
class TlsIT {
    @TempDir
    Path directory;

    @Test
    void thePluginJarRunsAJobOverTlsAndWrongSettingsFailOneAtOnce() throws Exception {
        SelfSigned tls = SelfSigned.create(directory, "127.0.0.1");
        // A connection changes its keys after 128 GB, which a real one reaches. Here it does so all the time.
        String frequentKeyUpdates = "-Djava.security.properties="
                + Files.writeString(
                        directory.resolve("security"), "jdk.tls.keyLimits=AES/GCM/NoPadding KeyUpdate 2^20");
        try (ProcessCluster cluster = ProcessCluster.in(directory)
                .taskManagers(1, 2)
                .workerFlags(tls.workerFlags())
                .workerJvmFlags(frequentKeyUpdates)
                .flinkJvmFlags(frequentKeyUpdates)
                .set("dovetail.replicas", 2)
                .set("dovetail.tls.ca", tls.cert())
                .start()) {
            SelfCheckingJob job =
                    new SelfCheckingJob(directory, Shape.of(4, 2, 2_500).withRecordBytes(1000));
            FlinkJob run = job.submitTo(cluster);
            run.awaitSuccess();

            job.verify();
            assertThat(run.failovers()).isZero();
            assertThat(cluster.taskManagers().get(0).log()).doesNotContain("failed as a replica");

            List<String> workers =
                    cluster.workers().stream().map(WorkerProcess::address).toList();
            Path anonymous = SelfSigned.create(directory, "127.0.0.1").cert();
            assertFails(workers, Map.of(), "it takes only TLS; give the PEM file of its CA in dovetail.tls.ca");
            assertFails(workers, Map.of("dovetail.tls.ca", anonymous.toString()), "is not trusted by dovetail.tls.ca");
        }
    }

    /** Waiting for the workers would take longer than the test does. A fallback must not hide the mistake. */
    private void assertFails(List<String> workers, Map<String, String> settings, String cause) throws Exception {
        Map<String, String> all = new HashMap<>(settings);
        all.put("dovetail.fallback", "true");
        all.put("dovetail.worker-wait", "1 h");
        try (EmbeddedFlink flink = new EmbeddedFlink(workers, all)) {
            EmbeddedFlink.Run run = flink.submit(new SelfCheckingJob(directory, Shape.of(2, 2, 100)));
            assertThatThrownBy(run::awaitSuccess).hasStackTraceContaining(cause);
        }
    }
}
