package io.dovetail.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.dovetail.master.core.config.DovetailOptions;
import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.io.network.partition.ResultPartition;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What real tasks meet on their only worker reaches the job's record. */
class JobTimelineTest {
    @TempDir
    Path directory;

    private static JsonNode awaitEvent(PluginRig rig, String type) {
        URI uri = URI.create("http://127.0.0.1:" + rig.workers.get(0).httpPort() + "/jobs/" + rig.job);
        return await().atMost(Duration.ofMinutes(1))
                .ignoreExceptions()
                .until(() -> new ObjectMapper().readTree(uri.toURL().openStream()), job -> eventOf(job, type) != null);
    }

    private static JsonNode eventOf(JsonNode job, String type) {
        return job.path("timeline")
                .valueStream()
                .filter(event -> event.get("type").asText().equals(type))
                .findFirst()
                .orElse(null);
    }

    @Test
    void aReadersWaitForARestartingWorker() throws Exception {
        try (PluginRig rig = new PluginRig(directory, 1, 1, 64)) {
            PluginRig.Producer producer = rig.produce(0, 1);
            producer.writer().finish();
            producer.writer().close();
            Worker stopped = rig.workers.get(0);
            stopped.stop();
            IndexedInputGate gate = rig.consume(ExecutionAttemptID.randomId(), List.of(producer.descriptor()), 0, 0);
            await().during(Duration.ofSeconds(3)).until(() -> gate.pollNext().isEmpty());

            rig.workers.set(
                    0,
                    Worker.start(WorkerConfig.onFreePorts(directory.resolve("worker0"))
                            .with(config -> config.port = stopped.port())));
            assertThat(gate.getNext()).isPresent();
            gate.close();
            // The job ends before the next regular heartbeat.
            rig.master.unregisterJob(rig.job);

            JsonNode job = awaitEvent(rig, "WAIT");
            JsonNode wait = eventOf(job, "WAIT");
            assertThat(wait.get("message").asText())
                    .matches("Tasks waited .* s to read from worker 127.0.0.1:" + stopped.port()
                            + ": it is restarting.");
            assertThat(wait.get("duration").asLong())
                    .isGreaterThanOrEqualTo(2000)
                    .isEqualTo(job.get("worker-wait-time").asLong());
        }
    }

    @Test
    void aQuotaAndWhatTheFailedWriteHadStored() throws Exception {
        try (PluginRig rig = new PluginRig(
                directory,
                1,
                16,
                worker -> worker.with(config -> config.jobQuotaBytes = 3 << 20),
                Map.of(DovetailOptions.COMPRESSION, "none"))) {
            ResultPartition writer = rig.produce(0, 1).writer();
            assertThatThrownBy(() -> {
                        for (int i = 0; i < 100; i++) {
                            writer.emitRecord(ByteBuffer.allocate(100_000), 0);
                        }
                        writer.finish();
                    })
                    .hasMessageContaining("quota");
            writer.fail(null);
            writer.close();
            rig.master.close();

            JsonNode job = awaitEvent(rig, "QUOTA");
            assertThat(eventOf(job, "QUOTA").get("message").asText()).contains("refused data", "quota.job of 3 MB");
            assertThat(job.at("/results/0/peak-stored-bytes").asLong()).isBetween(2L << 20, 3L << 20);
            assertThat(job.at("/results/0/compressed-bytes").asLong()).isZero();
        }
    }
}
