package io.dovetail.worker.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.api.io.ReloadingFile;
import io.dovetail.api.tls.PemFile;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.config.WorkerConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PemFormatsTest {
    private static final Issued CA = Issued.authority("ca");
    private static final Issued WORKER = CA.worker("worker.example");
    private static final PemFile FILE = new PemFile("--file", Path.of("file"));

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"RSA", "EC", "Ed25519"})
    void readsEachKindOfKeyInEachForm(String algorithm) throws IOException {
        Issued worker = CA.worker(algorithm, Instant.now(), "worker.example");
        PrivateKey expected = worker.keys().getPrivate();

        assertThat(keyOf(worker, worker.pkcs8())).isEqualTo(expected);
        if (!algorithm.equals("Ed25519")) {
            assertThat(worker.traditionalKey()).startsWith("-----BEGIN " + algorithm + " PRIVATE KEY");
            assertThat(keyOf(worker, worker.traditionalKey())).isEqualTo(expected);
        }
    }

    @Test
    void aFileAsPeopleSaveItReadsLikeACleanOne() throws IOException {
        String both = WORKER.pem() + CA.pem() + WORKER.pkcs8();
        for (byte[] saved : List.of(
                both.getBytes(UTF_8),
                both.replace("\n", "\r\n").getBytes(UTF_8),
                both.replace("\n", " ").getBytes(UTF_8),
                both.indent(4).getBytes(UTF_8),
                ("\uFEFF" + both).getBytes(UTF_8),
                ("\uFEFF" + both).getBytes(UTF_16LE),
                ("Bag Attributes\n-----BEGIN EC PARAMETERS-----\nBggq\n-----END EC PARAMETERS-----\n" + both)
                        .getBytes(UTF_8))) {
            String content = new String(saved, ISO_8859_1);
            assertThat(FILE.certificates(content)).containsExactly(WORKER.certificate(), CA.certificate());
            assertThat(keyOf(WORKER, content)).isEqualTo(WORKER.keys().getPrivate());
        }
    }

    @Test
    void aFileThatCannotBeUsedIsRefusedWithTheFix() throws Exception {
        String key = WORKER.pkcs8();
        assertRefused("tls.key", key.replace("PRIVATE", "ENCRYPTED PRIVATE"), "--tls.key", "openssl pkey -in");
        assertRefused("tls.key", key.replaceFirst("\n", "\nProc-Type: 4,ENCRYPTED\n"), "passphrase");
        assertRefused("tls.key", latin(WORKER.keys().getPrivate().getEncoded()), "openssl pkey -inform der");
        assertRefused("tls.key", WORKER.pem(), "BEGIN PRIVATE KEY", "starts with a CERTIFICATE");
        assertRefused("tls.key", CA.pkcs8(), "is not the key of the worker's certificate in --tls.cert");
        assertRefused("tls.key", CA.worker("Ed25519", Instant.now(), "other").pkcs8(), "is not the key");
        assertRefused("tls.key", key.substring(0, 60), "cut short");
        assertRefused("tls.key", key.replaceFirst("\n", "\n!"), "damaged PRIVATE KEY");
        assertRefused("tls.key", key.replaceFirst("\n.*\n", "\n"), "damaged PRIVATE KEY on line 1");
        assertRefused("tls.crt", latin(WORKER.certificate().getEncoded()), "--tls.cert", "openssl x509 -inform der");
        assertRefused("ca.crt", Base64.getEncoder().encodeToString(CA.pem().getBytes(UTF_8)), "base64 -d");
        assertRefused("ca.crt", "", "--tls.ca", "BEGIN CERTIFICATE");
        assertRefused("ca.crt", "x".repeat(2 << 20), "limit of 1 MB");
    }

    @Test
    void aChainIsPutInOrderBySignatureAndNotByName() {
        Issued issuer = CA.intermediate("issuer");
        X509Certificate namesake = CA.intermediate("issuer").certificate();
        X509Certificate own = issuer.worker("worker.example").certificate();
        Certificates all = new Certificates(List.of(CA.certificate(), namesake, issuer.certificate(), own));

        assertThat(all.leaves()).containsExactly(namesake, own);
        assertThat(all.chainOf(own)).containsExactly(own, issuer.certificate(), CA.certificate());
    }

    @Test
    void aCertificateThatIsCommentedOutIsNotTrusted() throws IOException {
        assertThat(FILE.certificates(WORKER.pem().replaceAll("(?m)^", "# ") + "# The CA" + CA.pem()))
                .containsExactly(CA.certificate());
        for (String lineBreak : List.of("", "\\n", "\n")) {
            assertThat(FILE.certificates("# " + WORKER.pem().strip().replace("\n", lineBreak) + "\n" + CA.pem()))
                    .containsExactly(CA.certificate());
        }
    }

    @Test
    void allThreeFilesAreNeeded() {
        Optional<Path> file = Optional.of(directory.resolve("absent"));

        assertThatThrownBy(() -> ServerTls.open(new TlsFiles(file, file, Optional.empty())))
                .hasMessageStartingWith("--tls.ca is missing");
        assertThatThrownBy(() -> ServerTls.open(new TlsFiles(file, file, file)))
                .hasMessageContaining("absent) does not exist");
    }

    @Test
    void aFileThatIsBeingReplacedKeepsTheOldValueUntilItIsWhole() throws IOException {
        Path path = Files.writeString(directory.resolve("file"), CA.pem());
        PemFile file = new PemFile("--file", path);
        ReloadingFile<List<X509Certificate>> value =
                PemFile.reloading(List.of(file), (all, previous) -> file.certificates(all.get(0)));

        Files.delete(path);
        value.refresh();
        String next = WORKER.pem().strip();
        for (int length = 0; length < next.length(); length += 7) {
            Files.writeString(path, next.substring(0, length));
            value.refresh();
            assertThat(value.get()).containsExactly(CA.certificate());
        }
        Files.writeString(path, next);
        value.refresh();

        assertThat(value.get()).containsExactly(WORKER.certificate());
    }

    private void assertRefused(String name, String content, String... phrases) throws IOException {
        Files.writeString(WORKER.writeTo(directory, CA).resolve(name), content, ISO_8859_1);
        TlsFiles files = Issued.use(directory, new WorkerConfig().with(config -> config.dirs = List.of(directory)))
                .tls();
        assertThatThrownBy(() -> ServerTls.open(files))
                .isInstanceOf(StartupException.class)
                .hasMessageContainingAll(phrases)
                .hasMessageNotContaining(WORKER.pkcs8().lines().toList().get(1));
    }

    private static PrivateKey keyOf(Issued worker, String content) throws IOException {
        return PrivateKeys.pair(FILE, content, FILE, List.of(worker.certificate()))
                .key();
    }

    private static String latin(byte[] bytes) {
        return new String(bytes, ISO_8859_1);
    }
}
