package io.dovetail.it.spark;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.io.MoreFiles;
import io.dovetail.it.spark.SelfCheckingShuffle.Size;
import io.dovetail.testing.WorkerProcess;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs jobs while executors and workers are killed. {@code -Dsoak.minutes} and {@code -Dsoak.seed} repeat a run. */
@Tag("long")
class SoakIT extends SparkFixture {
    private static final int FAULT_INTERVAL_SECONDS = 12;

    private final long seed = Long.getLong("soak.seed", System.nanoTime());
    private final Multiset<String> counts = ConcurrentHashMultiset.create();

    @Test
    void everyAnswerIsRightAndTheWorkersEndEmpty() throws Exception {
        System.out.println("The seed is " + seed);
        Workers workers = closeAfterTest(Workers.start(folder, 3));
        StandaloneSpark cluster = closeAfterTest(new StandaloneSpark(folder, "127.0.0.1", "127.0.0.1"));
        // Faults come so often that Spark's own limits on retries would end some jobs.
        JavaSparkContext spark = start(cluster.configure(workers.conf(folder), getClass())
                .set("spark.dovetail.worker-wait", "3s")
                .set("spark.task.maxFailures", "20")
                .set("spark.stage.maxConsecutiveAttempts", "20")
                .set("spark.sql.autoBroadcastJoinThreshold", "-1")
                .set("spark.sql.shuffle.partitions", "16"));
        SparkSession sql = closeAfterTest(SparkSession.builder().getOrCreate());
        Events events = new Events(spark);
        Random faults = new Random(seed);
        ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
        Future<?> faulting = timer.scheduleWithFixedDelay(
                () -> injectFault(faults, workers, cluster), FAULT_INTERVAL_SECONDS, FAULT_INTERVAL_SECONDS, SECONDS);
        try {
            Random jobs = new Random(~seed);
            Stopwatch running = Stopwatch.createStarted();
            while (running.elapsed().toMinutes() < Integer.getInteger("soak.minutes", 15) && !faulting.isDone()) {
                runJob(jobs, spark, sql);
            }
            if (faulting.isDone()) {
                faulting.get();
            }
        } finally {
            timer.shutdown();
            assertThat(timer.awaitTermination(3, TimeUnit.MINUTES)).isTrue();
        }
        events.failures().forEach(failure -> counts.add("tasks failed with " + failure.split("[(: ]")[0]));
        System.out.println(counts);

        assertThat(counts)
                .contains("executor killed", "worker killed", "worker wiped", "tasks failed with FetchFailed");
        spark.stop();
        workers.awaitEmpty();
    }

    private void runJob(Random random, JavaSparkContext spark, SparkSession sql) throws IOException {
        if (random.nextInt(3) > 0) {
            int bytes = List.of(20, 100, 10_000, 65_000).get(random.nextInt(4));
            int maps = random.nextInt(2, 30);
            SelfCheckingShuffle shuffle = new SelfCheckingShuffle(
                    spark,
                    folder,
                    new Size(maps, random.nextInt(1, 30), 100_000_000 / maps / Math.max(bytes, 200), bytes));
            shuffle.read();
            shuffle.read();
            shuffle.unregister();
            counts.add("RDD jobs");
            return;
        }
        long rows = random.nextInt(500_000, 2_000_000);
        List<String> answer = SparkSql.rowsOf(sql, List.of("""
                SELECT SUM(n), SUM(s) FROM (SELECT COUNT(*) n, SUM(id + w) s
                FROM (SELECT /*+ REPARTITION(7) */ id, IF(id %% 2 = 0, 0, id %% 50000) k FROM range(0, %d, 1, 8))
                JOIN (SELECT id k, 3 * id w FROM range(0, 50000, 1, 4)) USING (k) GROUP BY id %% 1009)""".formatted(rows)));
        assertThat(answer)
                .containsExactly("[" + rows + ","
                        + LongStream.range(0, rows)
                                .map(id -> id + 3 * (id % 2 == 0 ? 0 : id % 50_000))
                                .sum() + "]");
        counts.add("SQL jobs");
    }

    private void injectFault(Random random, Workers workers, StandaloneSpark cluster) {
        WorkerProcess worker = workers.get(random.nextInt(3));
        int kind = random.nextInt(5);
        if (kind < 2) {
            List<ProcessHandle> executors = cluster.executors();
            executors.stream()
                    .skip(kind == 0 ? 0 : 1)
                    .forEach(executor -> counts.add("executor killed", executor.destroyForcibly() ? 1 : 0));
            return;
        }
        worker.kill();
        if (kind > 2) {
            try {
                MoreFiles.deleteRecursively(worker.folder());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        worker.restart();
        counts.add(kind > 2 ? "worker wiped" : "worker killed");
    }
}
