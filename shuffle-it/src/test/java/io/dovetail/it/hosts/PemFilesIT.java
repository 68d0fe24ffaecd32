package io.dovetail.it.hosts;

import static io.dovetail.it.hosts.DirectoryFixture.eventually;
import static io.dovetail.it.hosts.SavedFiles.assertWarned;
import static io.dovetail.it.hosts.SavedFiles.base64;
import static io.dovetail.it.hosts.SavedFiles.save;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.primitives.Bytes;
import io.dovetail.it.hosts.SavedFiles.Mistake;
import io.dovetail.testing.Launcher;
import io.dovetail.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Certificates and keys as OpenSSL writes them, and as people then paste and join them. */
@Tag("faults")
class PemFilesIT {
    private static final String ISSUE = """
            issue() {
              name=$1 && shift
              openssl ecparam -name prime256v1 -genkey -out $name.key
              openssl req -x509 -days 2 -subj /CN=$name -key $name.key -out $name.crt "$@"
            }
            issue root
            issue stranger
            issue first -CA root.crt -CAkey root.key
            issue second -CA first.crt -CAkey first.key
            issue third -CA second.crt -CAkey second.key
            issue own -CA third.crt -CAkey third.key -addext subjectAltName=IP:127.0.0.1
            openssl req -x509 -days 3 -subj /CN=own -key own.key -out renewed.crt -CA third.crt -CAkey third.key
            openssl x509 -in first.crt -text -out first.text
            openssl x509 -in root.crt -trustout -out root.trusted
            openssl x509 -in root.crt -addreject serverAuth -out root.rejected
            openssl x509 -in root.crt -outform der -out root.der
            openssl crl2pkcs7 -nocrl -certfile second.crt -out second.p7b
            openssl pkcs12 -export -in own.crt -inkey own.key -passout pass:test -out own.p12
            openssl pkcs12 -in own.p12 -nodes -passin pass:test -out own.bags
            openssl pkey -in own.key -aes128 -passout pass:test -out own.encrypted
            """;

    @TempDir
    static Path issued;

    @TempDir
    Path scratch;

    @BeforeAll
    static void issue() throws IOException {
        shell(ISSUE);
    }

    /** A client needs every certificate of this chain, so each form must have been read. */
    @Test
    void oneFileInAnyOrderAndFormServesAClient() throws IOException {
        String pasted = read("root.crt").strip()
                + read("stranger.crt").indent(4)
                + read("second.p7b").replace("\n", "\\n")
                + read("third.crt").replace("\n", "\u200B\u00A0").replace("BEGIN ", "BEGIN\u00A0")
                + read("own.bags").replace("\n", "\r")
                + read("own.crt");
        try (Launcher launcher = new Launcher(scratch)) {
            save(
                    launcher,
                    "all.pem",
                    Bytes.concat(pasted.getBytes(UTF_8), ("\uFEFF" + read("first.text")).getBytes(UTF_16LE)));
            save(launcher, "ca.crt", read("root.trusted"));
            Launcher.Run worker = start(launcher, "all.pem", "all.pem");

            Launcher.Run jobs = launcher.run("jobs", "--url", "127.0.0.1:" + worker.httpPort(), "--tls.ca", "ca.crt");

            assertThat(jobs.awaitExit()).as(jobs.output()).isZero();
            assertThat(worker.output().lines().filter(line -> line.contains("is not in the chain")))
                    .singleElement()
                    .asString()
                    .contains("WARN", "CN=stranger");
        }
    }

    @Test
    void aRunningWorkerExplainsEachMistake() throws IOException {
        String root = read("root.crt");
        String key = read("own.key");
        String next = " line " + (root.lines().count() + 1);
        List<Mistake> keys = List.of(
                new Mistake("tls.key", read("own.encrypted"), "has a passphrase"),
                new Mistake("tls.key", bytes("own.p12"), "openssl pkcs12 -nocerts"),
                new Mistake("tls.key", key.replaceFirst("(PRIVATE KEY-----\n.*\n).*\n", "$1"), "damaged EC PRIVATE"),
                new Mistake("tls.key", base64(key), "base64 -d"),
                new Mistake("tls.key", read("root.key"), "is not the key of the worker's certificate"),
                new Mistake("tls.key", key.substring(0, 200), "is cut short"));
        List<Mistake> authorities = List.of(
                new Mistake("ca.crt", root + root.substring(0, 200) + root, "CERTIFICATE on" + next + " has no END"),
                new Mistake("ca.crt", root + root.replace("-----", "——-"), "or an END without one, on" + next),
                new Mistake("ca.crt", root + root.substring(100), "or an END without one"),
                new Mistake("ca.crt", read("root.rejected"), "OpenSSL's trust settings"),
                new Mistake("ca.crt", "# " + root.replace("\n", ""), "give the PEM file that has one"),
                new Mistake("ca.crt", "\u00FE\u00ED\u00FE\u00ED".getBytes(ISO_8859_1), "keytool -importkeystore"));
        try (Launcher launcher = new Launcher(scratch)) {
            save(launcher, "tls.crt", read("own.crt"));
            save(launcher, "tls.key", key);
            save(launcher, "ca.crt", root);
            Launcher.Run worker = start(launcher, "tls.crt", "tls.key");
            assertThat(metricsOf(worker)).contains("\ndovetail_certificate_stale 0");

            assertThat(authorities).hasSameSizeAs(keys);
            for (int round = 0; round < keys.size(); round++) {
                assertWarned(launcher, worker, List.of(keys.get(round), authorities.get(round)));
            }
            save(launcher, "tls.key", key);
            String both = read("own.crt") + read("renewed.crt");
            assertWarned(
                    launcher,
                    worker,
                    List.of(
                            new Mistake("tls.crt", both, "keep only the one to use"),
                            new Mistake(
                                    "ca.crt",
                                    Bytes.concat(bytes("root.crt"), bytes("root.der")),
                                    "has a binary part")));
            assertThat(worker.output()).doesNotContain(key.lines().toList().get(4));
            eventually(() -> assertThat(metricsOf(worker)).contains("\ndovetail_certificate_stale 1"));
        }
    }

    @Test
    void filesFromPipesAreReadOnce() throws IOException {
        try (Launcher launcher = new Launcher(scratch)) {
            save(launcher, "tls.crt", read("own.crt") + read("first.crt") + read("second.crt") + read("third.crt"));
            launcher.wrappedIn(
                    "bash",
                    "-c",
                    "exec \"$@\" --tls.key <(cat \"$0/own.key\") --tls.ca <(cat \"$0/root.crt\") --quota.file <(echo 'job: 1gb')",
                    issued.toString());

            Launcher.Run worker = launcher.worker("--dir", "data", "--tls.cert", "tls.crt");

            await().during(Duration.ofSeconds(2))
                    .untilAsserted(() -> assertThat(metricsOf(worker)).contains("\ndovetail_certificate_stale 0"));
            assertThat(worker.output())
                    .containsPattern("--tls.key .* a renewal needs a restart")
                    .containsPattern("--tls.ca .* a renewal needs a restart")
                    .doesNotContain("TLS keeps the files", "Clients may refuse", "Cannot use");

            launcher.wrappedIn("bash", "-c", "exec \"$@\" --tls.ca <(cat \"$0/root.crt\")", issued.toString());
            Launcher.Run check = launcher.run("check", "--url", "https://127.0.0.1:" + worker.httpPort());
            assertThat(check.awaitExit()).as(check.output()).isZero();
        }
    }

    private static Launcher.Run start(Launcher launcher, String cert, String key) {
        return launcher.worker("--dir", "data", "--tls.cert", cert, "--tls.key", key, "--tls.ca", "ca.crt");
    }

    private static String metricsOf(Launcher.Run worker) {
        return shell("cat root.crt first.crt second.crt third.crt >chain.crt; curl -sS --noproxy '*' --cacert chain.crt"
                + " https://127.0.0.1:" + worker.httpPort() + "/metrics");
    }

    private static String shell(String script) {
        return Programs.run(new ProcessBuilder("sh", "-ec", script).directory(issued.toFile()));
    }

    private static String read(String name) throws IOException {
        return Files.readString(issued.resolve(name));
    }

    private static byte[] bytes(String name) throws IOException {
        return Files.readAllBytes(issued.resolve(name));
    }
}
