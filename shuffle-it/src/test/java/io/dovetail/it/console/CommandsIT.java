package io.dovetail.it.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The built launcher, asking about a real job. */
class CommandsIT {
    private static final ObjectMapper JSON = new ObjectMapper();

    @Test
    void showsAJobsSkewAndReleasesItsDataOnlyByForce(@TempDir Path directory) throws Exception {
        try (Service context = new Service(directory);
                SkewedJob job = new SkewedJob(context, directory.resolve("recovery"))) {
            await().atMost(Duration.ofMinutes(2))
                    .ignoreExceptionsInstanceOf(IOException.class)
                    .until(() -> secondResultIsWritten(context, job));

            assertThat(run(context, 0, "jobs", "--state", "running"))
                    .containsPattern(job.id() + " +RUNNING .* standalone +" + SkewedJob.NAME);
            assertThat(run(context, 0, "job", job.id()))
                    .containsPattern("4/4 +10000 .* #" + SkewedJob.HOT + ": .* times the others' average");
            assertThat(run(context, 5, "release", job.id())).contains("force");
            assertThat(context.storedBytes()).isPositive();

            JsonNode release = JSON.readTree(run(context, 0, "release", job.id(), "--force", "--json"));
            assertThat(release.path("released-bytes").asLong()).isPositive();
            assertThat(context.storedBytes()).isZero();
        }
    }

    private static boolean secondResultIsWritten(Service context, SkewedJob job) throws IOException {
        byte[] body;
        try (InputStream in =
                URI.create(context.url() + "/jobs/" + job.id()).toURL().openStream()) {
            body = in.readAllBytes();
        }
        JsonNode result = JSON.readTree(body).at("/results/1");
        return result.has("producers") && result.get("producers").equals(result.get("committed-producers"));
    }

    private static String run(Service context, int expectedStatus, String... arguments) throws Exception {
        ProcessBuilder command = new ProcessBuilder(System.getProperty("dovetail.test.home") + "/bin/dovetail");
        command.command().addAll(List.of(arguments));
        command.environment().put("DOVETAIL_URL", context.url());
        Process process = command.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as("%s", output).isEqualTo(expectedStatus);
        return output;
    }
}
