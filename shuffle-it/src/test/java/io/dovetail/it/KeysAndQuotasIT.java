package io.dovetail.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.api.auth.Secret;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeysAndQuotasIT {
    private static final String SECRET = Secret.random().reveal();

    @TempDir
    Path directory;

    private Worker worker;

    @BeforeEach
    void start() throws Exception {
        Path keys = Files.writeString(directory.resolve("keys"), "etl=" + SECRET, UTF_8);
        worker = Worker.start(WorkerConfig.onFreePorts(directory.resolve("worker"))
                .with(c -> c.keys = Optional.of(keys))
                .with(c -> c.jobQuotaBytes = 1 << 20));
    }

    @AfterEach
    void stop() {
        worker.close();
    }

    @Test
    void aWrongSecretEndsOneJobAtOnceAndAQuotaAnotherAfterAFewAttempts() throws Exception {
        Path file =
                Files.writeString(directory.resolve("secret"), Secret.random().reveal());
        try (EmbeddedFlink flink = new EmbeddedFlink(
                List.of("127.0.0.1:" + worker.port()),
                Map.of("dovetail.tenant", "etl", "dovetail.secret-file", file.toString()))) {
            assertFailsOnce(flink.submit(job(1_000)), "dovetail.secret against the workers' --keys file");

            Files.writeString(file, SECRET);
            EmbeddedFlink.Run runaway = flink.submit(job(50_000));
            assertThatThrownBy(runaway::awaitSuccess)
                    .hasStackTraceContaining("did not fit")
                    .hasStackTraceContaining("quota.job of 1 MB");

            SelfCheckingJob modest = job(1_000);
            EmbeddedFlink.Run run = flink.submit(modest);
            run.awaitSuccess();
            modest.verify();
            assertThat(run.failures()).isZero();
        }
    }

    private SelfCheckingJob job(int recordsEach) {
        return new SelfCheckingJob(directory, Shape.of(2, 2, recordsEach));
    }

    private static void assertFailsOnce(EmbeddedFlink.Run run, String explanation) throws Exception {
        assertThatThrownBy(run::awaitSuccess).hasStackTraceContaining(explanation);
        assertThat(run.failures()).isOne();
    }
}
