package io.dovetail.it.console;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.microsoft.playwright.APIResponse;
import com.microsoft.playwright.options.RequestOptions;
import com.sun.net.httpserver.HttpServer;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Secret;
import io.dovetail.testing.Minio;
import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.http.Tokens;
import io.dovetail.worker.objectstore.BucketUrl;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** What the metrics, the page and {@code dovetail status} say while a bucket works, and when it fails. */
class ObjectStorePageIT extends BrowserFixture {
    private static final String URL = "s3://" + Minio.BUCKET + "/page";
    private static final String REFUSAL = "<b>Not today</b>";
    private static final double MEBIBYTE = 1 << 20;

    private final Key admin = new Key("admin", Secret.random());
    private final Key etl = new Key("etl", Secret.random());

    @Test
    void followsABackupUntilTheBucketFails() throws Exception {
        assumeTrue(Minio.isInstalled(), "This test needs minio on the PATH.");
        Minio minio = closeAfterTest(Minio.start(directory.resolve("minio")));
        Service service = closeAfterTest(startWorkers(minio));
        Worker uploader = service.second;
        Client client = closeAfterTest(new Client(etl));
        client.store(uploader.port(), 0);
        client.orderBackup(uploader.port());
        open(service.url(), "");
        signIn(Tokens.bearer(admin));

        awaitMetric(uploader, "dovetail_object_store_stored_bytes", MEBIBYTE);
        assertThat(metrics(uploader))
                .containsEntry("dovetail_object_store_failing", 0.0)
                .containsEntry("dovetail_backup_lag_bytes", 0.0)
                .containsEntry("dovetail_object_store_errors_total{kind=\"put\"}", 0.0)
                .hasEntrySatisfying(
                        "dovetail_object_store_requests_total{kind=\"put\"}",
                        puts -> assertThat(puts).isGreaterThan(2))
                .hasEntrySatisfying(
                        "dovetail_object_store_uploaded_bytes_total",
                        bytes -> assertThat(bytes).isGreaterThan(MEBIBYTE));
        refresh();
        assertThat(tile("In the bucket")).containsText("1.0 MiB");
        assertThat(tile("Object store")).containsText("Working" + URL);
        assertThat(tile("Backup lag")).containsText("None");
        assertThat(tile("Stored")).containsText("On disks");

        minio.process().kill();
        refuseAllRequestsAt(minio.port());
        client.store(uploader.port(), 1);
        client.store(uploader.port(), 2);
        awaitMetric(uploader, "dovetail_object_store_failing", 1);
        awaitMetric(uploader, "dovetail_backup_lag_bytes", 2 * MEBIBYTE);
        Process status = status(service);
        refresh();
        assertThat(tile("Object store")).containsText("Failing");
        assertThat(tile("Backup lag")).containsText("2.0 MiB to upload");
        assertThat(worker(uploader.port())).containsText("Object store failing");
        assertThat(worker(uploader.port())).containsText(REFUSAL);
        assertThat(worker(uploader.port())).containsText(Pattern.compile("Its backup is .* behind"));
        Layout.check(page, "object-store-failing");
        assertThat(get(service.url() + "/workers", etl))
                .contains("cannot use the object store")
                .doesNotContain("Not today");
        assertThat(client.poll(uploader.port()).objectStore().orElseThrow().problem())
                .isNotEmpty()
                .doesNotContain("Not today");
        awaitMetric(uploader, "dovetail_backup_lag_seconds", 0.5);
        assertThat(metrics(uploader).get("dovetail_backup_lag_seconds")).isLessThan(300);
        awaitMetric(uploader, "dovetail_object_store_errors_total{kind=\"put\"}", 1);

        assertThat(new String(status.getInputStream().readAllBytes(), UTF_8))
                .containsPattern("Object store +1.0 MiB stored, .* uploaded, .*; failing on \\d of 2 workers")
                .containsPattern("Requests +[1-9]\\d* sent, [1-9]\\d* failed")
                .containsPattern("Backup lag +2.0 MiB, .* behind")
                .containsPattern(uploader.port() + " .* its object store is failing")
                .containsPattern(uploader.port() + " .* behind +" + URL)
                .containsPattern(uploader.port() + ".*: cannot .*" + REFUSAL);
        assertThat(status.waitFor()).isEqualTo(1);
    }

    private Service startWorkers(Minio minio) throws IOException {
        Map<String, String> environment = new HashMap<>();
        minio.configure(environment);
        Map.of("aws.accessKeyId", "AWS_ACCESS_KEY_ID", "aws.secretAccessKey", "AWS_SECRET_ACCESS_KEY")
                .forEach((property, variable) -> {
                    System.setProperty(property, environment.get(variable));
                    closeAfterTest(() -> System.clearProperty(property));
                });
        WorkerConfig withBucket = new WorkerConfig().with(config -> {
            config.objectStoreUrl = Optional.of(BucketUrl.parse(URL));
            config.objectStoreRegion = Optional.of(Minio.REGION);
            config.objectStoreEndpoint = Optional.of(URI.create(minio.endpoint()));
        });
        return Service.withKeys(directory, withBucket, admin, etl);
    }

    /** MinIO cannot be made to put markup into an error. */
    private void refuseAllRequestsAt(int port) throws IOException {
        byte[] error = ("<Error><Code>AccessDenied</Code><Message><![CDATA[" + REFUSAL + "]]></Message></Error>")
                .getBytes(UTF_8);
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
                exchange.sendResponseHeaders(403, error.length);
                exchange.getResponseBody().write(error);
            }
        });
        server.start();
        closeAfterTest(() -> server.stop(0));
    }

    private Process status(Service service) throws IOException {
        ProcessBuilder command =
                new ProcessBuilder(System.getProperty("dovetail.test.home") + "/bin/dovetail", "status");
        command.environment().putAll(Map.of("DOVETAIL_URL", service.url(), "DOVETAIL_TOKEN", Tokens.bearer(admin)));
        return command.redirectErrorStream(true).start();
    }

    private void awaitMetric(Worker worker, String name, double atLeast) {
        // Playwright may be used by only one thread.
        await().pollInSameThread()
                .atMost(Duration.ofMinutes(1))
                .untilAsserted(
                        () -> assertThat(metrics(worker).get(name)).as(name).isGreaterThanOrEqualTo(atLeast));
    }

    private Map<String, Double> metrics(Worker worker) {
        return get("http://127.0.0.1:" + worker.httpPort() + "/metrics", admin)
                .lines()
                .filter(line -> line.startsWith("dovetail_"))
                .collect(Collectors.toMap(
                        line -> line.substring(0, line.lastIndexOf(' ')),
                        line -> Double.valueOf(line.substring(line.lastIndexOf(' ')))));
    }

    private String get(String url, Key key) {
        APIResponse response = profile.request()
                .get(url, RequestOptions.create().setHeader("Authorization", "Bearer " + Tokens.bearer(key)));
        assertThat(response).isOK();
        return response.text();
    }
}
