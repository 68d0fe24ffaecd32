package io.dovetail.it.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import io.dovetail.it.spark.SelfCheckingShuffle.Size;
import io.dovetail.testing.Minio;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.BarrierTaskContext;
import org.apache.spark.HashPartitioner;
import org.apache.spark.Partitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.PartitionPruningRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.rdd.ShuffledRDD;
import org.apache.spark.serializer.KryoSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import scala.Tuple2;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

@Tag("faults")
class WorkerFaultsIT extends SparkFixture {
    private static final Size SIZE = new Size(8, 4, 20_000, 100);

    private Workers workers;
    private JavaSparkContext spark;
    private Events events;

    private void start(int workerCount, String... settings) {
        workers = closeAfterTest(Workers.start(folder, workerCount));
        startSpark(settings);
    }

    private void startSpark(String... settings) {
        SparkConf conf = workers.conf(folder).set("spark.dovetail.worker-wait", "1s");
        for (int i = 0; i < settings.length; i += 2) {
            conf.set(settings[i], settings[i + 1]);
        }
        spark = start(conf);
        events = new Events(spark);
    }

    private SelfCheckingShuffle written() throws IOException {
        return new SelfCheckingShuffle(spark, folder, SIZE).write();
    }

    @Test
    void aLostWorkerCostsItsOwnMapsInOneRetryAndOtherShufflesNoFailure() throws IOException {
        start(2);
        SelfCheckingShuffle first = written();
        SelfCheckingShuffle second = written();
        long lost = Workers.metric(workers.get(1), "partitions");
        workers.get(1).kill();

        first.read();
        int failures = events.failures().size();
        second.read();

        assertThat((long) first.reruns() + second.reruns()).isEqualTo(lost).isBetween(2L, 14L);
        assertThat(events.attemptsOf(first.dependency())).isEqualTo(2);
        assertThat(events.failures()).hasSize(failures).allMatch(failure -> failure.startsWith("FetchFailed(null"));
        JsonNode job = workers.awaitRecord(
                spark.sc().applicationId(),
                record -> record.path("lost-partitions").asLong() == lost);
        assertThat(job.path("timeline").toString()).contains("were lost").doesNotContain("JobManager");
    }

    @Test
    void withTwoCopiesALostWorkerCostsNothing() throws IOException {
        start(3, "spark.dovetail.replicas", "2");
        SelfCheckingShuffle shuffle = new SelfCheckingShuffle(spark, folder, new Size(8, 2, 50_000, 100));
        CompletableFuture<Void> job = shuffle.readUntilHeld(2);

        workers.get(0).kill();
        shuffle.release();
        job.join();

        assertThat(shuffle.reruns()).isZero();
        assertThat(events.failures()).isEmpty();
    }

    @Test
    @Tag("more-faults")
    void withABackupALostWorkerCostsNothingAndTheBucketEndsEmpty() throws IOException {
        assumeTrue(Minio.isInstalled(), "minio is not on the PATH");
        Minio minio = closeAfterTest(Minio.start(folder.resolve("minio")));
        workers = closeAfterTest(new Workers(
                ProcessCluster.in(folder).withoutFlink().objectStore(minio).start()));
        startSpark("spark.dovetail.backup", "true");
        SelfCheckingShuffle shuffle = written();
        await().atMost(Workers.PATIENCE)
                .until(() -> workers.sum("object_store_stored_bytes") >= workers.bytesWritten());

        workers.get(1).kill();
        shuffle.read();

        assertThat(shuffle.reruns()).isZero();
        assertThat(events.failures()).isEmpty();
        long stored = bytesIn(minio);
        shuffle.unregister();
        await().atMost(Workers.PATIENCE).until(() -> bytesIn(minio) < stored / 1000);
    }

    private static long bytesIn(Minio minio) {
        return minio.objects(ProcessCluster.PREFIX).values().stream()
                .mapToLong(size -> size)
                .sum();
    }

    @Test
    @Tag("more-faults")
    void aRestartAndADrainGoUnnoticed() throws IOException {
        start(2, "spark.dovetail.worker-wait", "30s");
        SelfCheckingShuffle shuffle = written();

        workers.get(0).terminate();
        CompletableFuture<Void> job = CompletableFuture.runAsync(shuffle::read);
        workers.get(0).restart();
        job.join();
        workers.get(1).http("POST", "/drain");
        workers.get(1).awaitExit();
        shuffle.read();

        assertThat(shuffle.reruns()).isZero();
        assertThat(events.failures()).isEmpty();
    }

    @Test
    @Tag("more-faults")
    void aDamagedBlockCostsItsMapAlone() throws IOException {
        start(1);
        SelfCheckingShuffle shuffle = written();
        try (Stream<Path> files = Files.walk(workers.get(0).folder())) {
            Path largest = files.filter(Files::isRegularFile)
                    .max(Comparator.comparingLong(file -> file.toFile().length()))
                    .orElseThrow();
            try (RandomAccessFile data = new RandomAccessFile(largest.toFile(), "rw")) {
                data.seek(200_000);
                data.writeLong(0x0123456789abcdefL);
            }
        }

        shuffle.read();

        assertThat(shuffle.reruns()).isOne();
    }

    /** Each attempt of the maps routes the rows differently, so a reducer that kept its first input would be wrong. */
    @Test
    void anIndeterminateStageRunsAgainWhole() {
        start(2);
        JavaRDD<Integer> input = spark.parallelize(numbers(8_000), 8);
        JavaRDD<Integer> routed = new Indeterminate(input.rdd())
                .toJavaRDD()
                .mapToPair(n -> new Tuple2<>(n + TaskContext.get().stageAttemptNumber(), n))
                .partitionBy(new HashPartitioner(4))
                .values();
        VICTIM.set(workers.get(1));

        List<Integer> rows = routed.mapPartitions(WorkerFaultsIT::killInTheThirdReducer)
                .repartition(3)
                .collect();

        assertThat(rows).containsExactlyInAnyOrderElementsOf(numbers(8_000));
        assertThat(events.failures()).anyMatch(failure -> failure.startsWith("FetchFailed"));
    }

    /** Spark cannot undo a finished task of a job's last stage, so the only right outcome is its refusal. */
    @Test
    @Tag("more-faults")
    void aJoinWhoseIndeterminateInputIsLostAfterSomeResultsFailsInsteadOfMixingAttempts() {
        start(2, "spark.master", "local[1]");
        Partitioner byKey = new HashPartitioner(4);
        JavaRDD<Integer> input = spark.parallelize(numbers(8_000), 8);
        JavaPairRDD<Integer, Integer> determinate =
                input.mapToPair(n -> new Tuple2<>(n, -1)).partitionBy(byKey);
        JavaPairRDD<Integer, Integer> indeterminate = new Indeterminate(input.rdd())
                .toJavaRDD()
                .mapToPair(n -> new Tuple2<>(n + TaskContext.get().stageAttemptNumber(), n))
                .partitionBy(byKey);
        VICTIM.set(workers.get(1));

        JavaRDD<Integer> both = determinate
                .values()
                .zipPartitions(
                        indeterminate.values(),
                        (first, second) -> killInTheThirdReducer(Iterators.concat(first, second)));

        assertThatThrownBy(both::collect).hasMessageContaining("indeterminate");
    }

    @Test
    @Timeout(60)
    void aBarrierStageRunsAgainWholeWhenAnotherShuffleShowsTheLoss() throws IOException {
        start(2);
        RDD<Integer> met = spark.parallelize(numbers(2), 2)
                .rdd()
                .barrier()
                .mapPartitions(
                        (MeetsTheOthers) rows -> {
                            BarrierTaskContext.get().barrier();
                            return rows;
                        },
                        false,
                        Indeterminate.TAG);
        JavaRDD<Integer> shuffled = met.toJavaRDD()
                .mapToPair(n -> new Tuple2<>(n, n))
                .partitionBy(new HashPartitioner(2))
                .values();
        assertThat(shuffled.count()).isEqualTo(2);
        assertThat(Workers.metric(workers.get(1), "partitions")).isOne();
        SelfCheckingShuffle other = written();
        workers.get(1).kill();
        other.read();

        assertThat(shuffled.collect()).containsExactly(0, 1);
    }

    private interface MeetsTheOthers
            extends scala.Function1<scala.collection.Iterator<Integer>, scala.collection.Iterator<Integer>>,
                    Serializable {}

    private static final AtomicReference<WorkerProcess> VICTIM = new AtomicReference<>();

    private static Iterator<Integer> killInTheThirdReducer(Iterator<Integer> rows) {
        List<Integer> all = Lists.newArrayList(rows);
        if (TaskContext.getPartitionId() == 2) {
            Optional.ofNullable(VICTIM.getAndSet(null)).ifPresent(WorkerProcess::kill);
        }
        return all.iterator();
    }

    @SuppressWarnings("serial")
    private static final class Indeterminate extends PartitionPruningRDD<Integer> {
        private static final ClassTag<Integer> TAG = ClassTag$.MODULE$.apply(Integer.class);

        Indeterminate(RDD<Integer> parent) {
            super(parent, (scala.Function1<Object, Object> & Serializable) partition -> true, TAG);
        }

        @Override
        public scala.Enumeration.Value getOutputDeterministicLevel() {
            return DeterministicLevel.INDETERMINATE();
        }
    }

    @Test
    void aTaskThatIsKilledWithoutAnInterruptStopsWaitingForAFrozenWorker() throws IOException {
        start(1, "spark.dovetail.worker-wait", "10min");
        SelfCheckingShuffle toRead = written();
        SelfCheckingShuffle toWrite = new SelfCheckingShuffle(spark, folder, new Size(1, 2, 500_000, 100));
        workers.get(0).freeze();

        for (Runnable job : List.<Runnable>of(toRead::read, toWrite::write)) {
            CompletableFuture<Void> running = CompletableFuture.runAsync(job);
            await().until(() -> taskThreadsInDovetail() > 0);
            spark.cancelAllJobs();
            await().atMost(Duration.ofSeconds(5))
                    .until(() -> running.isCompletedExceptionally() && taskThreadsInDovetail() == 0);
        }

        await().until(() -> spark.env().memoryManager().executionMemoryUsed() == 0);
        workers.get(0).thaw();
        workers.awaitPartitions(SIZE.maps());
        toRead.read();
    }

    private static long taskThreadsInDovetail() {
        return Thread.getAllStackTraces().values().stream()
                .map(Arrays::toString)
                .filter(stack -> stack.contains("TaskWaits.acquire") || stack.contains("BlockOutput.waitFor"))
                .count();
    }

    /** The first maps are on the workers, and the others, beyond the quota, in Spark's own shuffle. */
    @Test
    void aShuffleThatFallsBackMidwayIsCombinedAndSortedAcrossBoth() {
        workers = closeAfterTest(Workers.start(folder, 1, "--quota.job", "2MB"));
        startSpark(
                "spark.master",
                "local[1,4]",
                "spark.dovetail.fallback",
                "true",
                "spark.dovetail.compression",
                "none",
                "spark.serializer",
                KryoSerializer.class.getName());
        JavaPairRDD<Integer, Long> pairs = spark.parallelize(numbers(6), 6)
                .flatMapToPair(map -> IntStream.range(0, 100_000)
                        .mapToObj(key -> new Tuple2<>(key, 1L << map))
                        .iterator());
        ShuffledRDD<Integer, Long, Object> sorted = new ShuffledRDD<>(
                pairs.rdd(), new HashPartitioner(2), tag(Integer.class), tag(Long.class), tag(Object.class));
        sorted.setAggregator(new org.apache.spark.Aggregator<>(
                (ToText) value -> "" + value,
                (Merge<Long>) (sum, value) -> "" + (Long.parseLong((String) sum) + value),
                (Merge<Object>) (one, other) -> "" + (Long.parseLong((String) one) + Long.parseLong((String) other))));
        sorted.setKeyOrdering(scala.math.Ordering$.MODULE$.comparatorToOrdering(Comparator.<Integer>naturalOrder()));

        List<List<Tuple2<Integer, Object>>> got = sorted.toJavaRDD().glom().collect();

        for (int reducer = 0; reducer < 2; reducer++) {
            assertThat(got.get(reducer))
                    .isEqualTo(IntStream.iterate(reducer, key -> key < 100_000, key -> key + 2)
                            .mapToObj(key -> new Tuple2<Integer, Object>(key, "63"))
                            .toList());
        }
        assertThat(statusesOf(spark, 0))
                .extracting(status -> status.location().executorId())
                .contains("dovetail", "driver");
        assertThat(events.failures()).isNotEmpty().allMatch(failure -> failure.contains("quota"));
        workers.awaitRecord(
                spark.sc().applicationId(), job -> job.path("local-partitions").asInt() > 0);
    }

    private interface ToText extends scala.Function1<Long, Object>, Serializable {}

    private interface Merge<T> extends scala.Function2<Object, T, Object>, Serializable {}

    private static <T> ClassTag<T> tag(Class<T> type) {
        return ClassTag$.MODULE$.apply(type);
    }

    @Test
    @Tag("more-faults")
    void withAFallbackAnApplicationOutlivesAllWorkers() throws IOException {
        start(1, "spark.dovetail.fallback", "true");
        SelfCheckingShuffle shuffle = written();
        workers.get(0).kill();

        shuffle.read();

        assertThat(shuffle.reruns()).isEqualTo(SIZE.maps());
        assertThat(events.attemptsOf(shuffle.dependency())).isEqualTo(2);
    }
}
