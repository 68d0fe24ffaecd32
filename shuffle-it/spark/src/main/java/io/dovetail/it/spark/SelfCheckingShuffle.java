package io.dovetail.it.spark;

import static java.util.Objects.requireNonNull;

import io.dovetail.benchmark.TableData;
import io.dovetail.it.poll.Poll;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import scala.Tuple2;

/** One shuffle of numbered records, whose reducers check every byte. It can be read any number of times. */
public final class SelfCheckingShuffle {
    public record Size(int maps, int reducers, int recordsPerMap, int recordBytes) implements Serializable {
        public long records() {
            return (long) maps * recordsPerMap;
        }
    }

    /** What the tasks know. They report through files, since Spark counts only some attempts in its accumulators. */
    private record Tasks(Size size, String folder) implements Serializable {
        Iterator<Tuple2<Integer, byte[]>> map(int map) throws IOException {
            Files.createFile(
                    Path.of(folder, "maps", map + "-" + TaskContext.get().taskAttemptId()));
            long first = (long) map * size.recordsPerMap;
            return LongStream.range(first, first + size.recordsPerMap)
                    .mapToObj(this::record)
                    .iterator();
        }

        private Tuple2<Integer, byte[]> record(long number) {
            byte[] record = new byte[size.recordBytes];
            ByteBuffer.wrap(record).putLong(number);
            TableData.fill(record, Long.BYTES, number);
            return new Tuple2<>(Math.floorMod(TableData.scramble(number), size.reducers), record);
        }

        Iterator<Long> reduce(int reducer, Iterator<Tuple2<Integer, byte[]>> records) throws IOException {
            long sum = 0;
            for (long count = 0; records.hasNext(); count++) {
                Tuple2<Integer, byte[]> record = records.next();
                long number = ByteBuffer.wrap(record._2()).getLong();
                if (record._1() != reducer
                        || record._2().length != size.recordBytes
                        || !TableData.matches(record._2(), Long.BYTES, number)) {
                    Files.writeString(Path.of(folder, "wrong"), "Reducer " + reducer + " got a wrong record " + number);
                }
                sum += TableData.scramble(number);
                if (count == 0) {
                    waitWhileHeld();
                }
            }
            return List.of(sum).iterator();
        }

        private void waitWhileHeld() throws IOException {
            Path hold = Path.of(folder, "hold");
            if (Files.exists(hold)) {
                Files.createFile(
                        Path.of(folder, "held", Long.toString(TaskContext.get().taskAttemptId())));
                Poll.until(() -> !Files.exists(hold), Duration.ofMinutes(5), () -> "the reducers' release");
            }
        }
    }

    private final JavaSparkContext spark;
    private final Path folder;
    private final Tasks tasks;
    private final JavaPairRDD<Integer, byte[]> shuffled;
    private final long expectedSum;

    public SelfCheckingShuffle(JavaSparkContext spark, Path parentFolder, Size size) throws IOException {
        this.spark = spark;
        this.folder = Files.createTempDirectory(parentFolder, "shuffle");
        Files.createDirectory(folder.resolve("maps"));
        Files.createDirectory(folder.resolve("held"));
        this.tasks = new Tasks(size, folder.toAbsolutePath().toString());
        this.shuffled = spark.parallelize(IntStream.range(0, size.maps).boxed().toList(), size.maps)
                .flatMapToPair(tasks::map)
                .partitionBy(new HashPartitioner(size.reducers));
        this.expectedSum =
                LongStream.range(0, size.records()).map(TableData::scramble).sum();
    }

    public ShuffleDependency<?, ?, ?> dependency() {
        return dependencyOf(shuffled.rdd());
    }

    public static ShuffleDependency<?, ?, ?> dependencyOf(RDD<?> shuffled) {
        // The result is Scala's default Seq, which is another class in each Scala version.
        try {
            Object dependencies = RDD.class.getMethod("dependencies").invoke(shuffled);
            return (ShuffleDependency<?, ?, ?>)
                    ((scala.collection.Seq<?>) dependencies).iterator().next();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This Spark's RDD has no dependencies", e);
        }
    }

    /** Runs the maps that have no output, and reads nothing. */
    public SelfCheckingShuffle write() {
        shuffled.mapPartitions(records -> Collections.<Integer>emptyIterator()).collectPartitions(new int[] {0});
        return this;
    }

    /** Runs the reducers, and throws unless they got every record once and intact. */
    public void read() {
        long sum = shuffled.mapPartitionsWithIndex(tasks::reduce, false).collect().stream()
                .mapToLong(Long::longValue)
                .sum();
        // A file is the evidence, since Spark would retry a task that threw, and the retry might pass.
        if (Files.exists(folder.resolve("wrong")) || sum != expectedSum) {
            throw new AssertionError("Wrong answer: the sum is " + sum + " for " + expectedSum + "; see " + folder);
        }
    }

    /** Has the reducers wait after their first record, and returns once this many do. */
    public CompletableFuture<Void> readUntilHeld(int reducers) throws IOException {
        Files.createFile(folder.resolve("hold"));
        CompletableFuture<Void> reading = CompletableFuture.runAsync(this::read, task -> new Thread(task).start());
        Poll.until(
                () -> count("held") >= reducers || reading.isDone(), Duration.ofMinutes(5), () -> "reducers to start");
        return reading;
    }

    public void release() throws IOException {
        Files.delete(folder.resolve("hold"));
    }

    /** The attempts of maps beyond the first of each. */
    public int reruns() {
        return count("maps") - tasks.size.maps;
    }

    /** Does what Spark does once the shuffle is garbage. */
    public void unregister() {
        spark.sc().cleaner().get().doCleanupShuffle(dependency().shuffleId(), true);
    }

    private int count(String subfolder) {
        return requireNonNull(folder.resolve(subfolder).toFile().list()).length;
    }
}
