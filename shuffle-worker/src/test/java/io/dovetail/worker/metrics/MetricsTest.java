package io.dovetail.worker.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.abort;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.dovetail.api.Endpoint;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.ObjectStoreInfo;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.net.Transport;
import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.objectstore.BucketStats;
import io.dovetail.worker.rest.CheckedClient;
import io.netty.buffer.ByteBuf;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.yaml.snakeyaml.Yaml;

class MetricsTest {
    private static final Path ALERTS = Path.of("../deploy/monitoring/alerts.yaml");
    private static final Path DASHBOARD = Path.of("../deploy/monitoring/dashboard.json");
    private static final Path MANUAL = Path.of("../docs/operations.md");

    /** In a query, a word with an underscore that is neither a function nor a variable of Grafana's. */
    private static final Pattern METRIC = Pattern.compile("(?<![\\w$])[a-z]+(?:_[a-z]+)++(?![\\w(])");

    @TempDir
    static Path directory;

    private static Worker worker;

    @BeforeAll
    static void start() throws Exception {
        worker = Worker.start(
                WorkerConfig.onFreePorts(directory.resolve("plain"), directory.resolve("with \"quotes\" and \\"))
                        .with(config -> config.tenantQuotaBytes = 1L << 30));
        // One metric exists only while another worker is drained.
        List<WorkerAddress> peers = List.of(new WorkerAddress("127.0.0.1", worker.port()));
        try (Worker drained = Worker.start(
                WorkerConfig.onFreePorts(directory.resolve("drained")).with(config -> config.peers = peers))) {
            CheckedClient.call(drained, "POST", "/drain", 202);
            await().atMost(Duration.ofMinutes(1)).until(() -> names().contains("dovetail_peer_drained"));
        }
    }

    @AfterAll
    static void stop() {
        worker.close();
    }

    @Test
    void followsTheDataAndAddsNoSeriesForJobs() throws Exception {
        Set<String> before = scrape().keySet();
        try (ShuffleClient client = new ShuffleClient(new SocketNetwork("test"), new MemoryBudget(0, 1))) {
            write(client, 1, Duration.ofHours(1));
            write(client, 2, Duration.ofHours(1));
            assertThat(scrape())
                    .containsEntry("dovetail_written_bytes_total", 2048.0)
                    .containsEntry("dovetail_stored_bytes", 2048.0)
                    .containsEntry("dovetail_unclaimed_bytes", 2048.0)
                    .containsEntry("dovetail_tenant_written_bytes_total{tenant=\"_none\"}", 2048.0)
                    .containsEntry("dovetail_tenant_jobs{tenant=\"_none\"}", 2.0)
                    .containsEntry("dovetail_partitions", 2.0)
                    .containsEntry("dovetail_leases", 2.0)
                    .containsEntry("dovetail_accepting", 1.0)
                    .containsOnlyKeys(before);

            write(client, 3, Duration.ofSeconds(2));
            await().atMost(Duration.ofMinutes(1))
                    .untilAsserted(() -> assertThat(scrape())
                            .containsEntry("dovetail_expired_partitions_total", 1.0)
                            .containsEntry("dovetail_stored_bytes", 2048.0));
        }
    }

    @Test
    void onlyAWorkerWithABucketHasItsMetrics() throws Exception {
        assertThat(text()).doesNotContain("dovetail_object_store", "dovetail_backup");
        assertThat(textOfABucket().lines())
                .contains(
                        "dovetail_object_store_stored_bytes 30.0",
                        "dovetail_object_store_uploaded_bytes_total 1.0",
                        "dovetail_object_store_downloaded_bytes_total 2.0",
                        "dovetail_backup_lag_bytes 3.0",
                        "dovetail_backup_lag_seconds 1.5");
    }

    @Test
    void theDashboardAndTheAlertsUseOnlyMetricsThatExist() throws Exception {
        JsonNode dashboard = new ObjectMapper().readTree(DASHBOARD.toFile());
        List<String> queries = new ArrayList<>(dashboard.findValuesAsText("expr"));
        queries.addAll(dashboard.findValuesAsText("query"));
        queries.addAll(alerts().findValuesAsText("expr"));

        Set<String> used = METRIC.matcher(String.join(" ", queries).replaceAll("\\b(on|by) \\(.*?\\)", ""))
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toSet());
        assertThat(used).contains("dovetail_accepting", "jvm_memory_used_bytes").isSubsetOf(names());
    }

    @Test
    void theManualListsEveryMetricAndAlert() throws Exception {
        String manual = Files.readString(MANUAL);
        assertThat(matches("(?<=`)dovetail_\\w+", manual))
                .containsExactlyInAnyOrderElementsOf(names().stream()
                        .filter(name -> name.startsWith("dovetail_"))
                        .map(name -> name.replaceFirst("(?<=_seconds)_(bucket|count|sum)$", ""))
                        .distinct()
                        .toList());
        assertThat(matches("(?<=\\| `)Dovetail[A-Z]\\w+", manual))
                .containsExactlyInAnyOrderElementsOf(alerts().findValuesAsText("alert"));
    }

    @Test
    void promtoolAcceptsTheMetricsAndTheAlerts() throws Exception {
        promtool(text() + textOfABucket(), "check", "metrics");
        promtool("", "test", "rules", "src/test/resources/alerts-test.yaml");
    }

    @Test
    void promtoolAcceptsTheDashboardsQueries() throws Exception {
        List<Map<String, String>> rules = new ArrayList<>();
        for (String query : new ObjectMapper().readTree(DASHBOARD.toFile()).findValuesAsText("expr")) {
            rules.add(Map.of("record", "panel" + rules.size(), "expr", query.replace("$__rate_interval", "1m")));
        }
        String file = new Yaml().dump(Map.of("groups", List.of(Map.of("name", "panels", "rules", rules))));
        promtool(
                "",
                "check",
                "rules",
                Files.writeString(directory.resolve("panels.yaml"), file).toString());
    }

    private static void promtool(String input, String... arguments) throws Exception {
        ProcessBuilder command = new ProcessBuilder("promtool").redirectErrorStream(true);
        command.command().addAll(List.of(arguments));
        Process process;
        try {
            process = command.start();
        } catch (IOException missing) {
            // Maven shows the number of skipped tests but not the reason, and sends System.err to a file.
            String reason = "Skipping a check of the metrics, since promtool is not on the PATH.";
            new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8).println(reason);
            abort(reason);
            return;
        }
        try (OutputStream in = process.getOutputStream()) {
            in.write(input.getBytes(UTF_8));
        }
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as("%s", output).isZero();
    }

    /** Commits a partition of 1024 bytes, its block's header included. */
    private static void write(ShuffleClient client, long epoch, Duration lease) {
        List<Endpoint> workerList = List.of(Endpoint.of("127.0.0.1", worker.port()));
        JobDescriptor job = new JobDescriptor(epoch, 1, Codec.NONE, lease.toMillis(), 30_000, workerList, List.of());
        try (PartitionWriter writer =
                new PartitionWriter(client, job, new PartitionSpec(0, 0, 1, new byte[0]), workerList)) {
            writer.start();
            ByteBuf frame = Transport.BUFFERS.directBuffer(BlockEncoder.capacityFor(1000));
            new BlockEncoder(epoch, 0, Codec.NONE).append(frame, 0, false, ByteBuffer.allocate(1000));
            writer.write(frame).join();
            writer.commit(0, new long[] {1000}).join();
        }
    }

    private static JsonNode alerts() throws IOException {
        return new ObjectMapper().valueToTree(new Yaml().load(Files.readString(ALERTS)));
    }

    private static Set<String> matches(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(MatchResult::group)
                .collect(Collectors.toSet());
    }

    private static Set<String> names() throws IOException {
        return matches("(?m)^\\w+", text() + textOfABucket());
    }

    /** What a worker with a bucket adds. ObjectStorePageIT scrapes such a worker. */
    private static String textOfABucket() throws IOException {
        ObjectStoreInfo info = new ObjectStoreInfo("s3://shuffle", "", Map.of(1L, 10L, 2L, 20L), 1, 2, 0, 0, 3, 1500);
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrometheusTextFormatWriter.create()
                .write(text, new ObjectStoreMetrics(new BucketStats(), () -> info).collect());
        return text.toString(UTF_8);
    }

    private static Map<String, Double> scrape() throws IOException {
        return text().lines()
                .filter(line -> line.startsWith("dovetail_"))
                .collect(Collectors.toMap(
                        line -> line.substring(0, line.lastIndexOf(' ')),
                        line -> Double.valueOf(line.substring(line.lastIndexOf(' ')))));
    }

    private static String text() throws IOException {
        try (InputStream in = URI.create("http://127.0.0.1:" + worker.httpPort() + "/metrics")
                .toURL()
                .openStream()) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
