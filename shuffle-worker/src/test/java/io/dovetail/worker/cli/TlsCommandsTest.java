package io.dovetail.worker.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.WorkerAddress;
import io.dovetail.worker.Worker;
import io.dovetail.worker.tls.Issued;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsCommandsTest {
    private static final Issued CA = Issued.authority("ca");

    @TempDir
    Path directory;

    @Test
    void aWorkerAsksItsPeersAndCheckTriesThemUnderTheirNames() throws Exception {
        try (Worker peer = start("peer", "localhost", List.of());
                Worker asked = start("asked", "127.0.0.1", List.of(new WorkerAddress("localhost", peer.port())))) {
            String url = "127.0.0.1:" + asked.httpPort();

            Run status = Run.of("status", "--json", "--url", url, "--tls.ca", file("asked", "ca.crt"));
            Run check = Run.of(Map.of("DOVETAIL_TLS_CA", file("asked", "ca.crt")), "check", "--url", url);

            assertThat(status.out()).as(status.toString()).contains("127.0.0.1:" + peer.port());
            // Where localhost is also ::1, the list has that address too, and nothing listens there.
            assertThat(check.out().lines().filter(line -> line.contains("127.0.0.1:")))
                    .as(check.toString())
                    .hasSize(2)
                    .allMatch(line -> line.contains("ok: wrote and read"));
        }
    }

    @Test
    void inAWorkersEnvironmentItsOwnCertificatePassesOnLoopbackAndNoOtherDoes() throws Exception {
        try (Worker own = start("own", "dovetail.example", List.of());
                Worker other = start("other", "dovetail.example", List.of())) {
            Map<String, String> pod = Map.of(
                    "DOVETAIL_TLS_CA", file("own", "ca.crt"),
                    "DOVETAIL_TLS_CERT", file("own", "tls.crt"),
                    "DOVETAIL_URL", "https://127.0.0.1:" + own.httpPort());

            assertThat(Run.of(pod, "status").status()).isZero();
            assertThat(Run.of(pod, "check").out()).contains("ok: wrote and read");
            assertThat(Run.of(pod, "status", "--url", "127.0.0.1:" + other.httpPort())
                            .err())
                    .contains("is for 'dovetail.example', not for '127.0.0.1'");
            assertThat(Run.of(pod, "check", "127.0.0.1:" + own.port()).out())
                    .as("a list is tried as Flink would")
                    .contains("not for '127.0.0.1'");
        }
    }

    @Test
    void eachMismatchNamesTheFix() throws Exception {
        try (Worker tls = start("tls", "127.0.0.1", List.of());
                Worker plain = Run.worker(directory.resolve("plain"), config -> {})) {
            String ca = file("tls", "ca.crt");
            String place = "127.0.0.1:" + tls.httpPort();

            assertThat(Run.of("status", "--url", place).err()).contains("takes only TLS", "--tls.ca");
            assertThat(Run.of("status", "--url", "https://" + place).err()).contains("TLS failed", "--tls.ca");
            assertThat(Run.of("status", "--url", "http://" + place, "--tls.ca", ca)
                            .err())
                    .contains("use https://");
            assertThat(Run.of("status", "--url", "127.0.0.1:" + plain.httpPort(), "--tls.ca", ca)
                            .err())
                    .contains("does not speak TLS", "--tls.cert");
            assertThat(Run.of("status", "--tls.ca", CA.pem()).err()).contains("not the content");
            assertThat(Run.of("status", "--tls.ca", ca + "x").err()).contains("--tls.ca", "does not exist");
            assertThat(Run.of("check", "127.0.0.1:" + tls.port()).out())
                    .contains("takes only TLS")
                    .doesNotContain("firewall");
            assertThat(Run.of("check", "--tls.ca", ca, "127.0.0.1:" + plain.port(), place)
                            .out())
                    .contains("does not speak TLS", "not its --http-port")
                    .doesNotContain("firewall");
        }
    }

    private Worker start(String id, String name, List<WorkerAddress> peers) throws IOException {
        Path files = CA.worker(name).writeTo(directory.resolve(id), CA);
        return Run.worker(
                directory.resolve(id + "-data"),
                config -> Issued.use(files, config).with(changed -> changed.peers = peers));
    }

    private String file(String id, String name) {
        return directory.resolve(id).resolve(name).toString();
    }
}
