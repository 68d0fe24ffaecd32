package io.dovetail.it.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import io.dovetail.benchmark.TableData;
import io.dovetail.it.spark.SelfCheckingShuffle.Size;
import io.dovetail.testing.WorkerProcess;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.spark.HashPartitioner;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.memory.TaskMemoryManager;
import org.apache.spark.rdd.RDD;
import org.apache.spark.shuffle.ShuffleHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Product2;
import scala.Tuple2;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

class RddShuffleIT extends SharedWorkers {
    private static final String JAVA = "org.apache.spark.serializer.JavaSerializer";
    private static final String KRYO = "org.apache.spark.serializer.KryoSerializer";
    private static final String MARKER = "a text that only the records have";

    /** Over 200 reducers, Java's serializer takes another path. Some maps are empty. */
    @ParameterizedTest
    @CsvSource({JAVA + ", false", KRYO + ", false", JAVA + ", true", KRYO + ", true"})
    void groupsCombinesAndSorts(String serializer, boolean encrypts) {
        JavaSparkContext spark =
                start(conf().set("spark.serializer", serializer).set("spark.io.encryption.enabled", "" + encrypts));
        Events events = new Events(spark);
        long before = workers.bytesWritten();
        List<Integer> values = numbers(30_000);
        JavaPairRDD<Integer, Integer> pairs = spark.parallelize(values, 6)
                .filter(value -> value >= 10_000)
                .mapToPair(value -> new Tuple2<>(value % 501, value));
        Map<Integer, List<Integer>> groups =
                values.stream().skip(10_000).collect(Collectors.groupingBy(value -> value % 501));

        for (int reducers : List.of(3, 201)) {
            assertThat(pairs.groupByKey(reducers)
                            .mapValues(group ->
                                    Streams.stream(group).sorted().toList().toString())
                            .coalesce(2)
                            .collectAsMap())
                    .isEqualTo(Maps.transformValues(groups, List::toString));
        }
        // The combiners have another type than the values, so a reader that took them for values would fail.
        assertThat(pairs.aggregateByKey(0L, 5, (sum, value) -> sum + value, Long::sum)
                        .collectAsMap())
                .isEqualTo(Maps.transformValues(
                        groups,
                        group -> group.stream().mapToLong(value -> value).sum()));
        assertThat(pairs.mapToPair(Tuple2::swap).sortByKey(false, 4).keys().collect())
                .isEqualTo(Lists.reverse(values.subList(10_000, 30_000)));

        long written = events.sum(task -> task.shuffleWriteMetrics().bytesWritten());
        assertThat(written)
                .isPositive()
                .isEqualTo(workers.bytesWritten() - before)
                .isEqualTo(events.sum(task -> task.shuffleReadMetrics().remoteBytesRead()));
        assertThat(events.sum(task -> task.shuffleWriteMetrics().recordsWritten()))
                .isEqualTo(3 * 20_000 + 4 * 501)
                .isEqualTo(events.sum(task -> task.shuffleReadMetrics().recordsRead()));
        assertThat(events.sum(task -> task.shuffleWriteMetrics().writeTime())).isPositive();
        assertThat(events.sum(task -> task.shuffleReadMetrics().remoteBlocksFetched()))
                .isPositive();
    }

    /** Spark has 18 MB for all tasks here, so the writers spill often, and the readers gather in files. */
    @ParameterizedTest
    @CsvSource({JAVA + ", false", KRYO + ", true"})
    void keepsRecordsOfAnySizeWholeAndInTheirMapsOrderWithLittleMemory(String serializer, boolean encrypts) {
        JavaSparkContext spark = start(conf().set("spark.serializer", serializer)
                .set("spark.io.encryption.enabled", "" + encrypts)
                .set("spark.testing.memory", "30000000")
                .set("spark.testing.reservedMemory", "0"));
        List<Integer> sizes = new ArrayList<>(List.of(0, 1, 200_000, 100_000_000, 7));
        IntStream.range(65_300, 65_450).forEach(sizes::add);
        List<Integer> small = sizes.stream().map(size -> size % 1_000_000).collect(Collectors.toList());

        List<List<List<Integer>>> got = spark.parallelize(List.of(sizes, small, small), 3)
                .flatMapToPair(ofMap -> {
                    int map = TaskContext.getPartitionId();
                    return IntStream.range(0, ofMap.size())
                            .mapToObj(i -> new Tuple2<>(1000 * map + i, filled(ofMap.get(i), 1000 * map + i)))
                            .iterator();
                })
                .partitionBy(new HashPartitioner(2))
                .map(record -> Arrays.asList(record._1(), isFilled(record._2(), record._1()) ? record._2().length : -1))
                .glom()
                .collect();

        for (int reducer = 0; reducer < 2; reducer++) {
            for (int map = 0; map < 3; map++) {
                int first = 1000 * map;
                List<Integer> ofMap = map == 0 ? sizes : small;
                assertThat(got.get(reducer))
                        .filteredOn(record -> record.get(0) / 1000 == first / 1000)
                        .isEqualTo(IntStream.iterate(reducer, i -> i < ofMap.size(), i -> i + 2)
                                .mapToObj(i -> List.of(first + i, ofMap.get(i)))
                                .toList());
            }
        }
        assertThat(filesIn(folder)).noneMatch(file -> file.toString().contains("temp_"));
    }

    private static byte[] filled(int size, int seed) {
        byte[] bytes = new byte[size];
        for (int i = 0; i < size; i += 97) {
            bytes[i] = (byte) TableData.scramble(seed + (long) i);
        }
        return bytes;
    }

    private static boolean isFilled(byte[] bytes, int seed) {
        return Arrays.equals(bytes, filled(bytes.length, seed));
    }

    private static List<Path> filesIn(Path directory) {
        try (Stream<Path> all = Files.walk(directory)) {
            return all.filter(Files::isRegularFile).toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void workersSeeTheRecordsOnlyWithoutEncryption(boolean encrypts) throws IOException {
        JavaSparkContext spark =
                start(conf().set("spark.io.encryption.enabled", "" + encrypts).set("spark.shuffle.compress", "false"));
        JavaRDD<String> shuffled =
                spark.parallelize(Collections.nCopies(10, MARKER), 2).repartition(2);
        assertThat(shuffled.collect()).hasSize(10).containsOnly(MARKER);

        StringBuilder stored = new StringBuilder();
        for (WorkerProcess worker : workers.cluster().workers()) {
            for (Path file : filesIn(worker.folder())) {
                stored.append(Files.readString(file, StandardCharsets.ISO_8859_1));
            }
        }
        assertThat(stored.indexOf(MARKER) >= 0).isEqualTo(!encrypts);
        Reference.reachabilityFence(shuffled);
    }

    @ParameterizedTest
    @ValueSource(strings = {JAVA, KRYO})
    void takesAHundredThousandReducers(String serializer) throws IOException {
        JavaSparkContext spark = start(conf().set("spark.serializer", serializer));
        SelfCheckingShuffle shuffle = new SelfCheckingShuffle(spark, folder, new Size(2, 100_000, 60_000, 16)).write();
        ShuffleHandle handle = shuffle.dependency().shuffleHandle();

        // As adaptive execution would, since a task for each reducer takes minutes.
        List<Long> sums = spark.parallelize(numbers(4), 4)
                .map(quarter -> {
                    TaskContext task = TaskContext.get();
                    var records = SparkEnv.get()
                            .shuffleManager()
                            .<Integer, byte[]>getReader(
                                    handle,
                                    25_000 * quarter,
                                    25_000 * (quarter + 1),
                                    task,
                                    task.taskMetrics().createTempShuffleReadMetrics())
                            .read();
                    long sum = 0;
                    while (records.hasNext()) {
                        Product2<Integer, byte[]> record = records.next();
                        sum += record._1() / 25_000 == quarter
                                ? ByteBuffer.wrap(record._2()).getLong()
                                : -1;
                    }
                    return sum;
                })
                .collect();

        assertThat(sums.stream().mapToLong(sum -> sum).sum())
                .isEqualTo(LongStream.range(0, 120_000).sum());
        assertThat(workers.sum("partitions")).isEqualTo(2);
        Reference.reachabilityFence(shuffle);
    }

    @Test
    void aShuffleOfTooManyReducersStaysWithSparkAndTheRecordSaysSo() {
        JavaSparkContext spark = start(conf());
        long before = workers.bytesWritten();

        assertThat(spark.parallelize(numbers(10), 2)
                        .mapToPair(n -> new Tuple2<>(n, -n))
                        .partitionBy(new HashPartitioner(131_073))
                        .lookup(7))
                .containsExactly(-7);

        assertThat(workers.bytesWritten()).isEqualTo(before);
        workers.awaitRecord(
                spark.sc().applicationId(),
                job -> job.path("timeline").toString().contains("it has 131073 reducers"));
    }

    @Test
    void laterJobsReadAShuffleUntilSparkUnregistersItAndCanThenWriteItAgain() throws IOException {
        JavaSparkContext spark = start(conf());
        SelfCheckingShuffle shuffle = new SelfCheckingShuffle(spark, folder, new Size(4, 3, 20_000, 100));
        shuffle.read();
        shuffle.read();
        assertThat(shuffle.reruns()).isZero();

        shuffle.unregister();
        workers.awaitEmpty();

        shuffle.read();
        assertThat(shuffle.reruns()).isEqualTo(4);
    }

    @Test
    void theOutputOfAFailedAttemptIsNeitherReadNorKept() {
        JavaSparkContext spark = start(conf().setMaster("local[2,2]"));
        JavaRDD<String> shuffled = spark.parallelize(numbers(2), 2)
                .flatMap(map -> IntStream.range(0, 60_000)
                        .mapToObj(i -> {
                            if (TaskContext.get().attemptNumber() == 0 && i == 59_999) {
                                throw new IllegalStateException("fails after a spill");
                            }
                            return (TaskContext.get().attemptNumber() + "-" + i + " ").repeat(20);
                        })
                        .iterator())
                .repartition(2);

        assertThat(shuffled.map(text -> text.substring(0, 1)).collect())
                .hasSize(120_000)
                .containsOnly("1");
        workers.awaitPartitions(2);
        Reference.reachabilityFence(shuffled);
    }

    @Test
    void aBarrierStageThatFailsOnceIsReadFromItsSecondAttemptAlone() {
        JavaSparkContext spark = start(conf());
        ClassTag<Integer> tag = ClassTag$.MODULE$.apply(Integer.class);
        RDD<Integer> attempts = spark.parallelize(numbers(2), 2)
                .rdd()
                .barrier()
                .mapPartitions(new FailsAfterTheOtherHasFinished(), false, tag);

        assertThat(attempts.toJavaRDD().repartition(2).collect()).containsExactly(1, 1);
    }

    private static final class FailsAfterTheOtherHasFinished
            implements scala.Function1<scala.collection.Iterator<Integer>, scala.collection.Iterator<Integer>>,
                    Serializable {
        private static final long serialVersionUID = 1L;

        @Override
        public scala.collection.Iterator<Integer> apply(scala.collection.Iterator<Integer> input) {
            int attempt = TaskContext.get().stageAttemptNumber();
            if (attempt == 0 && TaskContext.getPartitionId() == 1) {
                await().until(() ->
                        ((MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker()).getNumAvailableOutputs(0) == 1);
                throw new IllegalStateException("fails the whole stage");
            }
            return input.map(ignored -> attempt);
        }
    }

    @Test
    void aReducerMayStopEarlyAndOperatorsMayTakeAWritersMemory() {
        JavaSparkContext spark = start(conf().set("spark.serializer", KRYO)
                .set("spark.testing.memory", "40000000")
                .set("spark.testing.reservedMemory", "0")
                .setMaster("local[1]"));
        JavaPairRDD<Integer, byte[]> shuffled = spark.parallelize(numbers(1), 1)
                .flatMapToPair(map -> IntStream.range(0, 20_000)
                        .mapToObj(i -> {
                            if (i == 15_000) {
                                takeAllMemoryOnce();
                            }
                            return new Tuple2<>(i, filled(1000, i));
                        })
                        .iterator())
                .partitionBy(new HashPartitioner(64));

        assertThat(shuffled.take(1)).hasSize(1);
        assertThat(shuffled.filter(record -> isFilled(record._2(), record._1()))
                        .keys()
                        .coalesce(1)
                        .collect())
                .hasSize(20_000)
                .doesNotHaveDuplicates();
    }

    private static void takeAllMemoryOnce() {
        TaskMemoryManager manager = TaskContext.get().taskMemoryManager();
        MemoryConsumer operator = new MemoryConsumer(manager, MemoryMode.ON_HEAP) {
            @Override
            public long spill(long size, MemoryConsumer trigger) {
                return 0;
            }
        };
        assertThat(manager.getMemoryConsumptionForThisTask())
                .as("the writer's memory")
                .isGreaterThan(10_000_000);
        assertThat(operator.acquireMemory(20_000_000)).isEqualTo(20_000_000);
        operator.freeMemory(20_000_000);
    }

    /** A reducer that prefers a host without executors waits for it, and in local mode for ever. */
    @Test
    @Timeout(60)
    void reducersWaitForNoHost() {
        JavaSparkContext spark = start(conf());
        JavaRDD<Integer> cached = spark.parallelize(numbers(1), 1).cache();
        JavaRDD<Integer> shuffled = spark.parallelize(numbers(3), 1)
                .mapToPair(n -> new Tuple2<>(0, n))
                .partitionBy(new HashPartitioner(1))
                .values();
        assertThat(cached.count() + shuffled.count()).isEqualTo(4);

        assertThat(cached.union(shuffled).collect()).containsExactly(0, 0, 1, 2);
    }

    @Test
    void aTaskKeepsNoReaderThatHasEnded() {
        JavaSparkContext spark = start(conf());
        JavaRDD<Integer> shuffled =
                spark.parallelize(numbers(100), 1).repartition(100).coalesce(1);

        List<Long> readers = shuffled.mapPartitions(all -> {
                    assertThat(Iterators.size(all)).isEqualTo(100);
                    return List.of(instancesOf("io.dovetail.spark.task.PieceReader"))
                            .iterator();
                })
                .collect();

        assertThat(readers.get(0)).isLessThan(3);
    }

    private static long instancesOf(String className) throws JMException {
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        Object histogram = ManagementFactory.getPlatformMBeanServer()
                .invoke(commands, "gcClassHistogram", new Object[] {null}, new String[] {String[].class.getName()});
        assertThat((String) histogram).contains("io.dovetail.spark.task.ShuffleExecutor");
        return ((String) histogram)
                .lines()
                .filter(line -> line.endsWith(" " + className))
                .mapToLong(line -> Long.parseLong(line.strip().split(" +")[1]))
                .sum();
    }

    @Test
    void turnedOffItLeavesEverythingToSpark() throws IOException {
        JavaSparkContext spark = start(conf().set("spark.dovetail.enabled", "false"));
        long before = workers.bytesWritten();

        new SelfCheckingShuffle(spark, folder, new Size(2, 2, 100, 100)).read();

        assertThat(workers.bytesWritten()).isEqualTo(before);
        assertThat(spark.sc().shuffleDriverComponents().supportsReliableStorage())
                .isFalse();
    }

    @Test
    void anUnknownKeyStopsTheStart() {
        assertThatThrownBy(() -> start(conf().set("spark.dovetail.replica", "2")))
                .hasStackTraceContaining(
                        "The setting spark.dovetail.replica is unknown. Did you mean spark.dovetail.replicas?");
    }
}
