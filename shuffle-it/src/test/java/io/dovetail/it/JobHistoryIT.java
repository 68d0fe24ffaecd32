package io.dovetail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Secret;
import io.dovetail.flink.DovetailJobListenerFactory;
import io.dovetail.flink.DovetailShuffleServiceFactory;
import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.http.Tokens;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With keys, so the record and the master's word of other workers are a tenant's. */
class JobHistoryIT {
    private static final Key ETL = new Key("etl", Secret.random());

    @Test
    void aSkewedJobCanBeExplainedAfterItsClusterIsGone(@TempDir Path directory) throws Exception {
        Path keys = Files.writeString(
                directory.resolve("keys"), "etl=" + ETL.secret().reveal());
        WorkerConfig config = WorkerConfig.onFreePorts().with(c -> c.keys = Optional.of(keys));
        try (Worker worker = Worker.start(config.with(c -> c.dirs = List.of(directory.resolve("a"))));
                Worker other = Worker.start(config.with(c -> c.dirs = List.of(directory.resolve("b"))))) {
            Configuration settings = Configuration.fromMap(Map.of(
                    "shuffle-service-factory.class",
                    DovetailShuffleServiceFactory.class.getName(),
                    "dovetail.workers",
                    "127.0.0.1:" + worker.port() + ",127.0.0.1:" + other.port(),
                    "dovetail.tenant",
                    "etl",
                    "dovetail.secret",
                    ETL.secret().reveal(),
                    "execution.job-status-changed-listeners",
                    DovetailJobListenerFactory.class.getName(),
                    "jobmanager.scheduler",
                    "Default",
                    "kubernetes.cluster-id",
                    "nightly"));
            StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(3, settings);
            flink.setRuntimeMode(RuntimeExecutionMode.BATCH);
            flink.fromSequence(1, 30_000)
                    .partitionCustom((Long key, int consumers) -> key % 10 < 2 ? (int) (key % 10) : 2, number -> number)
                    .sinkTo(new DiscardingSink<>());

            URI uri = URI.create("http://127.0.0.1:" + worker.httpPort() + "/jobs/"
                    + flink.execute("skewed").getJobID());

            JsonNode job = await().atMost(Duration.ofMinutes(1))
                    .ignoreExceptionsInstanceOf(IOException.class)
                    .until(() -> read(uri), json -> json.get("state").asText().equals("FINISHED"));
            await().atMost(Duration.ofMinutes(1))
                    .until(() -> read(uri.resolve("/overview")).get("workers").asInt() == 2);
            assertThat(job.get("tenant").asText()).isEqualTo("etl");
            assertThat(job.get("name").asText()).isEqualTo("skewed");
            assertThat(job.at("/cluster/kubernetes.cluster-id").asText()).isEqualTo("nightly");
            assertThat(job.at("/results/0/committed-producers").asInt()).isEqualTo(3);
            long[] sizes = job.at("/results/0/subpartition-bytes")
                    .valueStream()
                    .mapToLong(JsonNode::asLong)
                    .toArray();
            assertThat(sizes).hasSize(3);
            assertThat(sizes[1]).isEqualTo(sizes[0]).isGreaterThan(3_000L * Long.BYTES);
            assertThat(sizes[2]).isBetween(7 * sizes[0], 8 * sizes[0]);
        }
    }

    private static JsonNode read(URI uri) throws IOException {
        URLConnection connection = uri.toURL().openConnection();
        connection.setRequestProperty("Authorization", "Bearer " + Tokens.bearer(ETL));
        try (InputStream in = connection.getInputStream()) {
            return new ObjectMapper().readTree(in);
        }
    }
}
