package io.dovetail.it.objectstore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.it.hosts.StoredData;
import io.dovetail.testing.Launcher;
import io.dovetail.testing.Minio;
import io.dovetail.testing.internal.SelfSigned;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What the launcher says to an operator who has set the object store up wrongly, and how the last worker leaves. */
@Tag("faults")
class BucketSetupIT {
    @RegisterExtension
    final SharedMinio minio = new SharedMinio();

    @TempDir
    Path directory;

    private Launcher launcher;

    @BeforeEach
    void giveKeys() throws IOException {
        launcher = new Launcher(directory);
        Map<String, String> variables = new HashMap<>();
        minio.server.configure(variables);
        variables.forEach(launcher::variable);
    }

    @AfterEach
    void stop() {
        if (launcher != null) {
            launcher.close();
        }
    }

    private String[] flags(String dir, String url, String region, String endpoint) {
        return new String[] {
            "--dir=" + dir,
            "--object-store.url=" + url,
            "--object-store.region=" + region,
            "--object-store.endpoint=" + endpoint
        };
    }

    private String refusal(String url, String region) {
        return launcher.refusal(flags("data", url, region, minio.server.endpoint()));
    }

    @Test
    void eachMistakeStopsTheStartWithItsCause() {
        assertThat(refusal("s3://absent/p", Minio.REGION)).contains("s3://absent/p: the bucket does not exist");
        assertThat(refusal(minio.url(), "eu-west-1")).contains("correct --object-store.region", Minio.REGION);
        assertThat(refusal(minio.url(), "")).contains("add --object-store.region");
        launcher.variable("AWS_SECRET_ACCESS_KEY", "not-the-secret");
        assertThat(refusal(minio.url(), Minio.REGION))
                .contains("the secret key is wrong")
                .doesNotContain("not-the-secret");
        launcher.variable("AWS_ACCESS_KEY_ID", "nobody");
        assertThat(refusal(minio.url(), Minio.REGION)).contains("the access key is unknown");
        launcher.variable("AWS_ACCESS_KEY_ID", "");
        assertThat(refusal(minio.url(), Minio.REGION)).contains("finds no credentials");
    }

    @Test
    void httpsNeedsATrustedCertificateWithTheEndpointsName() throws Exception {
        SelfSigned tls = SelfSigned.create(directory, "127.0.0.1");
        JdkSslContext context = (JdkSslContext)
                SslContextBuilder.forServer(tls.cert().toFile(), tls.key().toFile())
                        .sslProvider(SslProvider.JDK)
                        .build();
        try (FaultyProxy front =
                new FaultyProxy(minio.server.port(), context.context().getServerSocketFactory())) {
            String[] flags = flags("data", minio.url(), Minio.REGION, front.endpoint());
            assertThat(launcher.refusal(flags)).contains("its certificate is not accepted");

            launcher.variable(
                    "DOVETAIL_JAVA_OPTS",
                    "-XX:TieredStopAtLevel=1 -Djavax.net.ssl.trustStorePassword=trusted -Djavax.net.ssl.trustStore="
                            + trustStoreOf(tls));
            assertThat(launcher.refusal(flags("data", minio.url(), Minio.REGION, "https://localhost:" + front.port())))
                    .contains("its certificate is not accepted");
            assertThat(launcher.run("check", launcher.worker(flags).address()).output())
                    .contains(minio.url() + " works");
        }
    }

    private Path trustStoreOf(SelfSigned tls) throws Exception {
        Path file = directory.resolve("trusted.p12");
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        try (InputStream pem = Files.newInputStream(tls.cert());
                OutputStream out = Files.newOutputStream(file)) {
            store.setCertificateEntry(
                    "ca", CertificateFactory.getInstance("X.509").generateCertificate(pem));
            store.store(out, "trusted".toCharArray());
        }
        return file;
    }

    @Test
    void requestsGoThroughJavasProxy() throws Exception {
        try (FaultyProxy proxy = new FaultyProxy(minio.server.port())) {
            // By default, Java reaches loopback without its proxy.
            launcher.variable(
                    "DOVETAIL_JAVA_OPTS",
                    "-XX:TieredStopAtLevel=1 -Dhttp.nonProxyHosts= -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort="
                            + proxy.port());

            launcher.worker(flags("data", minio.url(), Minio.REGION, minio.server.endpoint()));

            await().until(() -> proxy.count(FaultyProxy.Request::isDelete) > 0);
        }
    }

    @Test
    void checkNamesAProblemThatBeginsLaterAndTheLastWorkersRecordsReachTheNext() throws Exception {
        try (FaultyProxy proxy = new FaultyProxy(minio.server.port());
                StoredData data = new StoredData()) {
            proxy.faults = request -> FaultyProxy.SERVER_ERROR;
            Launcher.Run last = launcher.worker(flags("first", minio.url(), Minio.REGION, proxy.endpoint()));
            assertThat(last.output()).contains("cannot list " + minio.url() + ": HTTP 500");

            proxy.faults = request -> request.isWrite() ? FaultyProxy.error(403, "AccessDenied") : FaultyProxy.NONE;
            await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
                Launcher.Run check = launcher.run("check", last.address());
                assertThat(check.output()).contains("FAILED: it cannot write to " + minio.url() + ": access is denied");
                assertThat(check.awaitExit()).isEqualTo(1);
            });
            proxy.faults = request -> FaultyProxy.NONE;
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> launcher.run("check", last.address()).output().contains(minio.url() + " works"));

            data.record(last, 1, "kept");
            last.post("/drain");
            assertThat(last.awaitExit()).isZero();

            Launcher.Run next = launcher.worker(flags("second", minio.url(), Minio.REGION, proxy.endpoint()));
            minio.awaitEmpty();
            await().untilAsserted(() -> assertThat(next.text("/jobs/overview")).contains("kept"));
        }
    }
}
