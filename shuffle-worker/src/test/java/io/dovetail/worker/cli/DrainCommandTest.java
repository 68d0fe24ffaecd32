package io.dovetail.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.api.history.JobState;
import io.dovetail.worker.Worker;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.history.Jobs;
import io.dovetail.worker.http.HttpServer;
import io.dovetail.worker.http.Response;
import io.dovetail.worker.http.Route;
import io.dovetail.worker.tls.ServerTls;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DrainCommandTest {
    @TempDir
    Path directory;

    @Test
    void followsADrainToItsEndAndSaysSoWhenAskedAgain() throws Exception {
        try (Worker worker = Run.worker(directory, config -> {})) {
            Run drain = Run.of("drain", urlOf(worker));
            assertThat(drain.out()).startsWith("The worker is drained");
            assertThat(drain.status()).isZero();
        }
        try (Worker worker = Run.worker(directory, config -> {})) {
            assertThat(Run.of("drain", urlOf(worker)))
                    .matches(run -> run.status() == 0 && run.out().contains("already drained"));
            assertThat(Run.of("drain", urlOf(worker), "--json")
                            .json()
                            .get("state")
                            .asText())
                    .isEqualTo("drained");
            assertThat(Run.of("status", urlOf(worker)).out()).contains("1 drained", "drained: it still runs");
            assertThat(Run.of("drain", "--cancel", urlOf(worker)))
                    .isEqualTo(new Run(0, "The worker is in service.\n", ""));
        }
    }

    @Test
    void failsWhenTheDrainIsCancelledOrOverdue() throws Exception {
        Jobs.plant(directory, Jobs.of(1, JobState.FINISHED));
        try (Worker worker = Run.worker(directory, config -> {})) {
            CompletableFuture<Run> following =
                    CompletableFuture.supplyAsync(() -> Run.of("drain", "--deadline=1h", urlOf(worker)));
            await().atMost(Duration.ofMinutes(1)).until(worker::isDraining);
            Run.of("drain", "--cancel", urlOf(worker));
            assertThat(following.join())
                    .matches(run -> run.status() == 1 && run.out().contains("was cancelled"));

            Run overdue = Run.of("drain", "--deadline", "300 ms", urlOf(worker));
            assertThat(overdue.out()).contains("The deadline has passed", "goes on draining");
            assertThat(overdue.status()).isOne();
        }
    }

    @Test
    void failsWhenTheDrainHasLongBeenBlocked() throws Exception {
        Map<String, Object> heldUp = Map.of(
                "state", "draining", "timestamp", 31_000, "blocked-since", 0, "partitions-left", 3, "obstacle", "why");
        Route drain = Route.post("/drain", request -> Response.json(202, heldUp));
        try (HttpServer server =
                HttpServer.start(new InetSocketAddress("127.0.0.1", 0), List.of(drain), Keys.NONE, ServerTls.OFF)) {
            Run run = Run.of("drain", "--url", "127.0.0.1:" + server.port());
            assertThat(run.out()).contains("held up: 3 partitions", "; why.");
            assertThat(run.status()).isOne();
        }
    }

    @Test
    void aWrongCommandLineStartsNothing() throws Exception {
        try (Worker worker = Run.worker(directory, config -> {})) {
            for (String deadline : List.of("--deadline=soon", "--deadline=")) {
                assertThat(Run.of("drain", urlOf(worker), deadline).status()).isEqualTo(2);
            }
            assertThat(Run.of("drain", urlOf(worker), "--cancel", "--deadline=1h")
                            .status())
                    .isEqualTo(2);
            assertThat(Run.of("status", urlOf(worker)).status()).isZero();
        }
    }

    private static String urlOf(Worker worker) {
        return "--url=127.0.0.1:" + worker.httpPort();
    }
}
