package io.dovetail.it.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.apache.spark.SparkConf;

/** Worker processes, with what tests ask of their HTTP API. */
record Workers(ProcessCluster cluster) implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofMinutes(1);

    static Workers start(Path folder, int count, String... flags) {
        return new Workers(ProcessCluster.in(folder)
                .withoutFlink()
                .workers(count)
                .workerFlags(flags)
                .start());
    }

    WorkerProcess get(int index) {
        return cluster.workers().get(index);
    }

    SparkConf conf(Path folder) {
        // A map or a reducer that keeps memory fails its task.
        return SparkConfs.withDovetail(folder, cluster.workers()).set("spark.unsafe.exceptionOnMemoryLeak", "true");
    }

    private List<WorkerProcess> alive() {
        return cluster.workers().stream().filter(WorkerProcess::isAlive).toList();
    }

    JsonNode json(String path) {
        try {
            return new ObjectMapper().readTree(alive().get(0).http("GET", path));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Each worker's own metric, since one worker's view of the others may be incomplete or a second old. */
    static long metric(WorkerProcess worker, String name) {
        return worker.http("GET", "/metrics")
                .lines()
                .filter(line -> line.matches("dovetail_" + name + "(\\{.*})? .*"))
                .map(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .reduce(Long::sum)
                .orElseThrow(() -> new AssertionError("There is no metric " + name));
    }

    long sum(String metric) {
        return alive().stream().mapToLong(worker -> metric(worker, metric)).sum();
    }

    long bytesWritten() {
        return sum("written_bytes_total");
    }

    void awaitPartitions(long count) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(sum("partitions")).isEqualTo(count));
    }

    void awaitEmpty() {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(List.of(sum("partitions"), sum("stored_bytes")))
                        .containsOnly(0L));
    }

    /** Waits until the application's record meets the condition, and returns it. */
    JsonNode awaitRecord(String applicationId, Predicate<JsonNode> condition) {
        JsonNode jobs = await().atMost(PATIENCE)
                .until(() -> json("/jobs/overview?cluster=" + applicationId).path("jobs"), list -> list.size() == 1);
        return await().atMost(PATIENCE)
                .until(() -> json("/jobs/" + jobs.get(0).path("jid").asText()), condition);
    }

    @Override
    public void close() {
        cluster.close();
    }
}
