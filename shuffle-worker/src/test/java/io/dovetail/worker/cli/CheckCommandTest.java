package io.dovetail.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.worker.Worker;
import io.dovetail.worker.store.FileAccess;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckCommandTest {
    private static final FileAccess FULL = new FileAccess() {
        @Override
        public FileChannel open(Path file, OpenOption... options) throws IOException {
            return FileChannel.open(file, options);
        }

        @Override
        public Space space(Path directory) {
            return new Space(1 << 30, 0);
        }
    };

    @TempDir
    Path directory;

    @Test
    void writesAndReadsThroughEachWorkerAndLeavesNothing() throws Exception {
        try (Worker one = Run.worker(directory.resolve("1"), config -> {});
                Worker two = Run.worker(directory.resolve("2"), config -> {})) {
            Run check = Run.of("check", "127.0.0.1:" + one.port() + ",127.0.0.1:" + two.port());

            assertThat(check.status()).as(check.toString()).isZero();
            assertThat(check.out().lines().skip(1)).hasSize(2).allMatch(line -> line.contains("ok: wrote and read"));
            assertThat(List.of(one.stats(), two.stats())).allSatisfy(stats -> {
                assertThat(stats.bytesWritten()).isGreaterThan(RoundTrip.BYTES);
                assertThat(stats.bytesRead()).isPositive();
                assertThat(stats.partitions()).isZero();
            });
        }
    }

    @Test
    void aWorkerThatKnowsOnlyItsWildcardAddressIsTriedWhereItWasAsked() {
        assertThat(CheckCommand.reachableAt("0.0.0.0:7470", "asked")).isEqualTo("asked:7470");
        assertThat(CheckCommand.reachableAt("[::]:7470", "asked")).isEqualTo("asked:7470");
        assertThat(CheckCommand.reachableAt("10.0.0.0:7470", "asked")).isEqualTo("10.0.0.0:7470");
    }

    @Test
    void saysWhatIsWrongWithEachAddress() throws Exception {
        Worker stopped = Run.worker(directory.resolve("0"), config -> {});
        try (Worker valid = Run.worker(directory.resolve("1"), config -> {});
                Worker full = Run.worker(directory.resolve("2"), config -> config.fileAccess = FULL)) {
            stopped.close();
            Run check = Run.of(
                    "check",
                    "--json",
                    "127.0.0.1:" + stopped.port(),
                    "127.0.0.1:" + valid.httpPort(),
                    "127.0.0.1:" + full.port(),
                    "127.0.0.1:" + valid.port());

            assertThat(check.status()).isEqualTo(1);
            JsonNode workers = check.json().path("workers");
            assertThat(workers.at("/0/error").asText()).contains("cannot connect", "refused", "--bind");
            assertThat(workers.at("/1/error").asText()).contains("cannot connect", "not its --http-port");
            assertThat(workers.at("/2/error").asText()).contains("cannot write", "is full");
            assertThat(workers).map(worker -> worker.path("ok").asBoolean()).containsExactly(false, false, false, true);
        } finally {
            stopped.close();
        }
    }
}
