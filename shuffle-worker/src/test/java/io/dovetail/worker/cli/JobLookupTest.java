package io.dovetail.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.sun.net.httpserver.HttpServer;
import io.dovetail.api.Ids;
import io.dovetail.api.history.JobState;
import io.dovetail.worker.Worker;
import io.dovetail.worker.history.Jobs;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JobLookupTest {
    private static final String NIGHTLY = "abc1" + "0".repeat(28);
    private static final String BACKFILL = "abc2" + "0".repeat(28);
    private static final String SHARED = "f".repeat(32);

    private static Worker worker;

    @BeforeAll
    static void start(@TempDir Path directory) throws IOException {
        Jobs.plant(directory, Jobs.named(1, NIGHTLY, "Nightly", JobState.FINISHED, 10));
        Jobs.plant(directory, Jobs.named(2, BACKFILL, "nightly backfill", JobState.FAILED, 900));
        // In Flink's application mode, different jobs can have one id.
        Jobs.plant(directory, Jobs.named(3, SHARED, "report", JobState.FINISHED, 20));
        Jobs.plant(directory, Jobs.named(4, SHARED, "abc1", JobState.FINISHED, 30));
        worker = Run.worker(directory, config -> {});
    }

    @AfterAll
    static void stop() {
        worker.close();
    }

    private static Run run(String... arguments) {
        return Run.of(Map.of("DOVETAIL_URL", "127.0.0.1:" + worker.httpPort()), arguments);
    }

    @ParameterizedTest
    @CsvSource({"ABC2, 2", "abc10, 1", "nightly, 1", "backf, 2", "' report ', 3", "ff, 4"})
    void findsAJobByTheStartOfItsIdOrItsName(String typed, long run) throws IOException {
        assertThat(run("job", typed, "--json").json().get("run").asText()).isEqualTo(Ids.format(run));
    }

    @Test
    void listsTheCandidatesInsteadOfGuessing() {
        assertThat(run("job", "night"))
                .matches(run -> run.status() == 2 && run.out().isEmpty())
                .extracting(Run::err)
                .asString()
                .contains(NIGHTLY, BACKFILL, "'night' matches 2 jobs")
                .doesNotContain(SHARED);
        assertThat(run("job", "abc1").err())
                .as("one job's id and another's name")
                .contains(NIGHTLY, SHARED);
        assertThat(run("job", "weekly").status()).isEqualTo(4);
        assertThat(run("job", "nightly", "--tenant", "etl").status()).isEqualTo(4);
        assertThat(run("job", " ").status()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"abc2", "report"})
    void aReleaseNeedsTheWholeId(String typed) {
        assertThat(run("release", typed))
                .matches(run -> run.status() == 2 && run.err().contains("because it deletes data"));
    }

    @ParameterizedTest
    @CsvSource({"--tenant, etl", "--name, night", "--sort, bytes", "--cluster, etl/nightly"})
    void anOptionThatTheFirstReleaseLacksFails(String option, String value) throws IOException {
        HttpServer old = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        old.createContext("/", exchange -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody()
                    .write("{\"capacity-bytes\": 1, \"total\": 0, \"jobs\": []}".getBytes(StandardCharsets.UTF_8));
            exchange.close();
        });
        old.start();
        try {
            String url = "127.0.0.1:" + old.getAddress().getPort();
            Run refused = Run.of("jobs", "--url", url, option, value);

            assertThat(refused.status()).isEqualTo(2);
            assertThat(refused.err()).contains("release 0.1.0", option);
            assertThat(Run.of("jobs", "--url", url).out()).isEqualTo("No jobs.\n");
        } finally {
            old.stop(0);
        }
    }

    @Test
    void theListIsFilteredAndSortedAndShowsTheWaits() {
        assertThat(run("jobs", "--name", "NIGHT", "--sort", "bytes", "--cluster", "etl/nightly")
                        .out())
                .hasLineCount(3)
                .containsSubsequence("TOOK", "WAITED", BACKFILL, NIGHTLY);
        assertThat(run("jobs", "--sort", "bytes", "--limit", "1").out()).contains(BACKFILL);
        assertThat(run("jobs", "--tenant", "etl").out()).isEqualTo("No jobs.\n");
        assertThat(run("jobs", "--sort", "size").status()).isEqualTo(2);

        StringWriter table = new StringWriter();
        JobsCommand.table(List.of(JsonNodeFactory.instance.objectNode().put("worker-wait-time", 61_000)))
                .print(new PrintWriter(table));
        assertThat(table.toString()).containsPattern("0 ms +1 min 1 s +0 B");
    }
}
