package io.dovetail.it;

import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.it.EmbeddedFlink.Run;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.Programs;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A checked job on a worker with its least memory, among clients that are broken in every way. */
@Tag("faults")
class BrokenClientsIT {
    private static final long MB = 1 << 20;
    private static final Shape SHAPE = Shape.of(4, 4, 20_000).withRecordBytes(1000);
    private static final String CLIENT_HEAP = "dovetail_client_heap_bytes";
    private static final String BUFFERED = "dovetail_buffered_bytes";
    private static final String CONNECTIONS = "dovetail_connections";

    @TempDir
    Path directory;

    private WorkerProcess worker;

    @Test
    void theAnswerIsRightAndMemoryStaysFlat() throws Exception {
        try (ProcessCluster cluster = ProcessCluster.in(directory)
                        .workers(1)
                        .withoutFlink()
                        .fullSpeed()
                        .workerJvmFlags("-Xmx128m", "-XX:MaxDirectMemorySize=128m")
                        .start();
                EmbeddedFlink flink =
                        new EmbeddedFlink(List.of(cluster.workers().get(0).address()), Map.of())) {
            worker = cluster.workers().get(0);
            flink.submit(new SelfCheckingJob(directory, Shape.of(1, 1, 100))).awaitSuccess();
            long atRest = liveHeap();
            SelfCheckingJob job = new SelfCheckingJob(directory, SHAPE);
            job.hold(PRODUCER);
            job.hold(CONSUMER);
            Run run = flink.submit(job);
            run.await("the producers to be held", () -> job.held(PRODUCER) == EmbeddedFlink.SLOTS);

            try (BrokenClients broken = new BrokenClients(worker)) {
                fillConnections(broken);
                long whenFull = liveHeap();
                sendWave(broken);
                job.release(PRODUCER);
                sendWave(broken);
                run.await("the consumers to be held", () -> job.held(CONSUMER) == EmbeddedFlink.SLOTS);
                job.release(CONSUMER);
                sendWave(broken);
                run.awaitSuccess();

                long afterWaves = liveHeap();
                System.out.printf(
                        "Live heap: %d KB at rest, %d KB with all connections, %d KB after the waves%n",
                        atRest >> 10, whenFull >> 10, afterWaves >> 10);
                assertThat(whenFull).isLessThan(atRest + 32 * MB);
                assertThat(afterWaves).isLessThan(whenFull + 60 * MB);
            }

            job.verify();
            assertThat(run.failures()).isZero();
            await().atMost(1, TimeUnit.MINUTES)
                    .until(() -> metric(CONNECTIONS) < 10 && metric(CLIENT_HEAP) == 0 && metric(BUFFERED) == 0);
            assertThat(liveHeap()).as("once they have gone").isLessThan(atRest + 8 * MB);
            assertThat(metric("dovetail_limit_refusals_total")).isGreaterThan(1000);
            assertThat(worker.log()).doesNotContain("ERROR", "OutOf").hasSizeLessThan(100_000);
        }
    }

    private void fillConnections(BrokenClients broken) throws IOException {
        int limit = (int) metric("dovetail_max_connections");
        broken.fillConnections(limit + 1);
        assertThat(metric(CONNECTIONS)).isBetween(limit - 10L, limit + 10L);
        // The waves need places too.
        broken.closeNewest(Math.min(limit / 2, 500));
        broken.addUnauthenticated(limit / 7);
    }

    private void sendWave(BrokenClients broken) throws IOException {
        broken.sendWave();
        long clientHeap = metric(CLIENT_HEAP);
        long direct = metric("jvm_buffer_pool_used_bytes{pool=\"direct\"}");
        System.out.printf(
                "After a wave: %d KB held for clients, %d KB of direct memory%n", clientHeap >> 10, direct >> 10);
        assertThat(clientHeap).isLessThan(44 * MB);
        assertThat(metric(BUFFERED)).isLessThanOrEqualTo(64 * MB);
        assertThat(direct).isLessThan(112 * MB);
    }

    private long liveHeap() {
        Programs.jcmd(worker.pid(), "GC.run");
        return metric("jvm_memory_pool_collection_used_bytes");
    }

    /** The sum of the series that start like this. */
    private long metric(String name) {
        List<String> series = worker.http("GET", "/metrics")
                .lines()
                .filter(line -> line.startsWith(name))
                .toList();
        assertThat(series).as(name).isNotEmpty();
        return (long) series.stream()
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }
}
