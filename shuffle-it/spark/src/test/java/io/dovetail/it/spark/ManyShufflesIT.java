package io.dovetail.it.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Iterables;
import io.dovetail.it.spark.SelfCheckingShuffle.Size;
import io.dovetail.testing.ProcessCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** One driver runs {@code -Dshuffles}, 100,000 by default, and keeps only the first. */
@Tag("long")
class ManyShufflesIT extends SparkFixture {
    private static final int SHUFFLES = Integer.getInteger("shuffles", 100_000);
    private static final int PER_JOB = 10;

    @Test
    void neitherTheDriverNorTheWorkerGrows() throws IOException {
        Workers workers = closeAfterTest(new Workers(ProcessCluster.in(folder)
                .withoutFlink()
                .workers(1)
                .fullSpeed()
                .workerJvmFlags("-Xmx96m")
                .start()));
        JavaSparkContext spark = start(workers.conf(folder)
                .set("spark.ui.retainedJobs", "10")
                .set("spark.ui.retainedStages", "100")
                .set("spark.ui.retainedTasks", "100"));
        SelfCheckingShuffle first = new SelfCheckingShuffle(spark, folder, new Size(2, 2, 100, 100)).write();

        // By then, the record and the bounded caches are full.
        int warmUp = SHUFFLES / 2;
        run(spark, warmUp);
        workers.awaitPartitions(2);
        long[] before = {
            liveBytes(ProcessHandle.current().pid()),
            liveBytes(workers.get(0).pid()),
            workers.get(0).bytesOnDisk()
        };
        run(spark, SHUFFLES - warmUp);
        workers.awaitPartitions(2);
        long[] after = {
            liveBytes(ProcessHandle.current().pid()),
            liveBytes(workers.get(0).pid()),
            workers.get(0).bytesOnDisk()
        };

        System.out.printf(
                "The driver's heap, the worker's heap and its disk: %s, then %s%n",
                Arrays.toString(before), Arrays.toString(after));
        // The smallest entry of a map takes 32 bytes.
        assertThat(after[0] - before[0]).as("the driver's growth").isLessThan(32L * (SHUFFLES - warmUp));
        assertThat(after[1] - before[1]).as("the worker's growth").isLessThan(32L * (SHUFFLES - warmUp));
        assertThat(after[2]).as("the worker's disk").isLessThan(16 << 20);
        first.read();
        assertThat(first.reruns()).isZero();
        JsonNode job = workers.awaitRecord(
                spark.sc().applicationId(),
                record -> record.at("/results/999/number").asInt() == SHUFFLES + 1);
        assertThat(job.path("results")).hasSize(1000);
        assertThat(job.at("/results/0/number").asInt()).isOne();
    }

    private static void run(JavaSparkContext spark, int shuffles) {
        for (int done = 0; done < shuffles; done += PER_JOB) {
            int firstId = spark.sc().newShuffleId() + 1;
            JavaRDD<Integer> all = Stream.generate(
                            () -> spark.parallelize(List.of(1), 1).repartition(1))
                    .limit(PER_JOB)
                    .reduce(JavaRDD::union)
                    .orElseThrow();
            assertThat(all.coalesce(1).count()).isEqualTo(PER_JOB);
            for (int id = firstId; id < firstId + PER_JOB; id++) {
                spark.sc().cleaner().get().doCleanupShuffle(id, false);
            }
        }
    }

    /** The least of a few full collections, since Spark's cleaner works after each. */
    private static long liveBytes(long pid) throws IOException {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 8; i++) {
            Process jcmd = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "jcmd")
                                    .toString(),
                            "" + pid,
                            "GC.class_histogram")
                    .start();
            List<String> lines = jcmd.inputReader(UTF_8).lines().toList();
            least = Math.min(
                    least,
                    Long.parseLong(
                            Iterables.getLast(List.of(Iterables.getLast(lines).split(" +")))));
            if (i == 7) {
                lines.stream().limit(15).forEach(System.out::println);
            }
        }
        return least;
    }
}
