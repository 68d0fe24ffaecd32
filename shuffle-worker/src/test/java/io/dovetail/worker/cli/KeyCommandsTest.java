package io.dovetail.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.worker.Worker;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyCommandsTest {
    @TempDir
    Path directory;

    private String keysOf(String... names) throws IOException {
        String lines =
                Arrays.stream(names).map(name -> Run.of("keygen", name).out()).collect(Collectors.joining());
        return Files.writeString(Files.createTempFile(directory, "keys", ""), lines)
                .toString();
    }

    private static void assertFails(Run run, int status, String explanation) {
        assertThat(run.status()).as(run.toString()).isEqualTo(status);
        assertThat(run.out() + run.err()).contains(explanation).doesNotContainPattern("[0-9a-f]{64}");
    }

    @Test
    void keygenMakesANewSecretEachTime() {
        assertThat(Run.of("keygen", "etl").out())
                .matches("etl=[0-9a-f]{64}\\R")
                .isNotEqualTo(Run.of("keygen", "etl").out());
        assertFails(Run.of("keygen", "a=b"), 2, "A name has");
    }

    @Test
    void aTokenIsOfAdminOrTheOnlyTenantAndOfItsNewestKey() throws IOException {
        assertThat(Run.of("token", "--keys", keysOf("etl", "admin")).out()).startsWith("admin.");
        assertThat(Run.of("token", "--keys", keysOf("_viewer")).out()).startsWith("_viewer.");
        String rotating = keysOf("peer", "etl", "etl");
        Path rotated = Files.writeString(
                directory.resolve("rotated"),
                Files.readAllLines(Path.of(rotating)).get(2));
        assertThat(Run.of(Map.of("DOVETAIL_KEYS", rotating), "token").out())
                .startsWith("etl.")
                .isEqualTo(Run.of("token", "--keys", rotated.toString()).out());

        assertFails(Run.of("token", "--keys", keysOf("etl", "ads")), 2, "--as: etl, ads");
        assertFails(Run.of("token", "--keys", rotating, "--as", "0".repeat(64)), 2, "--as: peer, etl");
        assertFails(Run.of("token"), 2, "--keys or DOVETAIL_KEYS");
        assertFails(Run.of("token", "--keys", directory.resolve("none").toString()), 2, "Cannot use the keys file");
        Run withContent = Run.of(Map.of("DOVETAIL_KEYS", "etl=hush-0123456789abcdef"), "token");
        assertFails(withContent, 2, "not such a line");
        assertThat(withContent.err()).doesNotContain("hush");
    }

    @Test
    void commandsTakeKeysOrATokenAndSayWhichIsMissing() throws IOException {
        String keys = keysOf("admin", "etl", "monitor");
        try (Worker worker =
                Run.worker(directory.resolve("data"), config -> config.keys = Optional.of(Path.of(keys)))) {
            String url = "--url=127.0.0.1:" + worker.httpPort();
            Map<String, String> token = Map.of(
                    "DOVETAIL_TOKEN",
                    Run.of("token", "--keys", keys, "--as", "etl").out());

            for (Run run : new Run[] {
                Run.of(token, "status", url),
                Run.of(Map.of("DOVETAIL_KEYS", keys), "jobs", url),
                Run.of(Map.of("DOVETAIL_KEYS", keys), "check", url),
                Run.of("check", url, "--keys", keys, "--as", "etl")
            }) {
                assertThat(run.status()).as(run.toString()).isZero();
            }
            assertFails(Run.of("status", url), 5, "has keys. Give --keys FILE");
            assertFails(Run.of(token, "jobs", url, "--keys", keysOf("etl")), 5, "no key that fits");
            assertFails(Run.of("jobs", url, "--keys", keys, "--as", "monitor"), 5, "a tenant, _viewer or admin");
            assertFails(Run.of(Map.of("DOVETAIL_TOKEN", "0".repeat(64) + "\nx"), "jobs", url), 2, "is not a token");
            assertFails(Run.of(token, "check", url), 1, "takes no token");
        }
    }

    @Test
    void aWorkerWithoutKeysStaysOffTheNetworkUnlessTold() throws IOException {
        Path data = directory.resolve("data");
        InetAddress all = InetAddress.getByAddress(new byte[4]);
        assertThatThrownBy(() -> Run.worker(data, config -> config.bind = all))
                .hasMessageContainingAll("0.0.0.0", "dovetail keygen", "--keys", "--insecure");
        assertThat(data).doesNotExist();

        Path keys = Path.of(keysOf("etl"));
        Run.worker(data, config -> {
                    config.bind = all;
                    config.keys = Optional.of(keys);
                })
                .close();
        Run.worker(data, config -> {
                    config.bind = all;
                    config.insecure = true;
                })
                .close();
    }

    @Test
    void insecureIsAFlagWithoutAValueAndTrueOrFalseElsewhere() throws IOException {
        String file = "--config=" + Files.writeString(directory.resolve("w.yaml"), "insecure: True\ndir: /a");
        Map<String, String> off = Map.of("DOVETAIL_INSECURE", "false");

        assertThat(Run.of("worker", "--show-settings", "--dir=/a").out()).contains("insecure: false  # the default");
        assertThat(Run.of("worker", "--show-settings", file).out()).contains("insecure: true");
        assertThat(Run.of(off, "worker", "--show-settings", file).out()).contains("insecure: false");
        assertThat(Run.of(off, "worker", "--insecure", "--show-settings", file).out())
                .contains("insecure: true  # --insecure");
        assertThat(Run.of("worker", "--insecure=false", "--show-settings", file).out())
                .contains("insecure: false  # --insecure");
        assertFails(Run.of(Map.of("DOVETAIL_INSECURE", ""), "worker", "--show-settings", file), 2, "true or false");
    }
}
