package io.dovetail.it.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.it.poll.Poll;
import io.dovetail.it.spark.SelfCheckingShuffle.Size;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SelfSigned;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.HashPartitioner;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleWriter;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import scala.Product2;
import scala.Tuple2;

@Tag("faults")
class ExecutorFaultsIT extends SparkFixture {
    private static final Size SIZE = new Size(4, 4, 20_000, 100);

    private StandaloneSpark cluster;

    private JavaSparkContext startOn(SparkConf conf, String... hosts) {
        cluster = closeAfterTest(new StandaloneSpark(folder, hosts));
        return start(cluster.configure(conf, getClass())
                .set("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"));
    }

    /** With keys and TLS, so that the jar's relocated code for both runs in a driver and in executors. */
    @Test
    void killedAndReleasedExecutorsCostNoMap() throws Exception {
        SelfSigned tls = SelfSigned.create(folder, "127.0.0.1");
        String secret = UUID.randomUUID().toString();
        Path keys = Files.writeString(folder.resolve("keys"), "etl=" + secret);
        Workers workers = closeAfterTest(Workers.start(folder, 1, tls.workerFlags("--keys", keys.toString())));
        JavaSparkContext spark = startOn(
                workers.conf(folder)
                        .set("spark.dovetail.tls.ca", tls.cert().toString())
                        .set("spark.dovetail.tenant", "etl")
                        .set("spark.dovetail.secret", secret)
                        .set("spark.dynamicAllocation.enabled", "true")
                        .set("spark.dynamicAllocation.executorIdleTimeout", "1s")
                        .set("spark.dynamicAllocation.schedulerBacklogTimeout", "1s"),
                "127.0.0.1");
        Events events = new Events(spark);
        SelfCheckingShuffle shuffle = new SelfCheckingShuffle(spark, folder, SIZE);
        CompletableFuture<Void> job = shuffle.readUntilHeld(1);

        assertThat(cluster.executors()).isNotEmpty().allMatch(ProcessHandle::destroyForcibly);
        shuffle.release();
        job.join();
        await().atMost(Workers.PATIENCE).until(() -> cluster.executors().isEmpty());

        assertThat(statusesOf(spark, 0)).hasSize(SIZE.maps()).doesNotContainNull();
        assertThat(events.tasks())
                .allMatch(
                        task -> task.taskInfo().taskLocality().toString().equals("PROCESS_LOCAL"), "had no preference");
        assertThat(shuffle.reruns()).isZero();
    }

    /** Spark runs a speculative attempt only on another host, and only Linux has a second loopback address by default. */
    @Test
    @Tag("more-faults")
    @EnabledOnOs(OS.LINUX)
    void oneOfTwoSpeculativeAttemptsIsReadAndALostHostCostsNoMap() {
        Workers workers = closeAfterTest(Workers.start(folder, 1));
        JavaSparkContext spark = startOn(
                workers.conf(folder).set("spark.speculation", "true").set("spark.speculation.quantile", "0.5"),
                "127.0.0.1",
                "127.0.0.2");
        Events events = new Events(spark);
        JavaRDD<String> shuffled = spark.parallelize(numbers(4), 4)
                .flatMap(map -> IntStream.range(0, 50_000)
                        .mapToObj(i -> {
                            TaskContext task = TaskContext.get();
                            if (map == 3 && task.attemptNumber() == 0 && i == 49_999) {
                                Poll.until(
                                        task::isInterrupted, Duration.ofMinutes(2), () -> "the other attempt to win");
                            }
                            return (map + "/" + (map == 3 ? task.attemptNumber() : 0) + " ").repeat(50);
                        })
                        .iterator())
                .repartition(2)
                .map(text -> text.substring(0, 3));
        Map<String, Long> expected = Map.of("0/0", 50_000L, "1/0", 50_000L, "2/0", 50_000L, "3/1", 50_000L);

        assertThat(countOf(shuffled)).isEqualTo(expected);
        assertThat(events.tasks()).anyMatch(task -> task.taskInfo().speculative());
        workers.awaitPartitions(4);

        long written = workers.bytesWritten();
        cluster.stopWorker(0);
        await().atMost(Workers.PATIENCE).until(() -> spark.sc().statusTracker().getExecutorInfos().length == 2);
        assertThat(countOf(shuffled)).isEqualTo(expected);
        assertThat(workers.bytesWritten()).isEqualTo(written);
    }

    private static Map<String, Long> countOf(JavaRDD<String> texts) {
        return texts.collect().stream().collect(Collectors.groupingBy(text -> text, Collectors.counting()));
    }

    @Test
    @Tag("more-faults")
    void theMapsThatFellBackOnALostExecutorRunAgainWithoutAFetchFailure() throws IOException {
        Workers workers = closeAfterTest(Workers.start(folder, 1));
        SparkConf conf = workers.conf(folder).set("spark.dovetail.fallback", "true");
        workers.get(0).kill();
        JavaSparkContext spark = startOn(conf, "127.0.0.1");
        Events events = new Events(spark);
        SelfCheckingShuffle shuffle = new SelfCheckingShuffle(spark, folder, SIZE).write();

        cluster.executors().forEach(ProcessHandle::destroyForcibly);
        await().atMost(Workers.PATIENCE)
                .until(() -> statusesOf(spark, 0).stream().allMatch(Objects::isNull));
        shuffle.read();

        assertThat(shuffle.reruns()).isEqualTo(SIZE.maps());
        assertThat(events.failures()).isEmpty();
    }

    @Test
    @Tag("more-faults")
    void theDataOfAKilledDriverGoesWithItsLease() throws IOException {
        Workers workers = closeAfterTest(Workers.start(folder, 1));
        Process driver = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "@jvm.args",
                        "-cp",
                        System.getProperty("java.class.path"),
                        WaitingDriver.class.getName(),
                        folder.toString(),
                        workers.get(0).address())
                .redirectError(folder.resolve("driver.log").toFile())
                .start();
        closeAfterTest(driver::destroyForcibly);
        String applicationId = driver.inputReader(UTF_8).readLine();
        workers.awaitRecord(applicationId, job -> true);

        driver.destroyForcibly().onExit().join();

        assertThat(workers.sum("partitions")).isEqualTo(SIZE.maps());
        workers.awaitEmpty();
        JsonNode job = workers.awaitRecord(
                applicationId, record -> record.path("state").asText().equals("EXPIRED"));
        assertThat(job.path("timeline").toString()).contains("The driver sent nothing after this");
    }

    /** The test plays the late attempt of an earlier stage attempt, which Spark registers over the status that it has. */
    @Test
    @Tag("more-faults")
    void readersGetTheStatusThatReplacedALostOne() throws ReflectiveOperationException {
        Workers workers = closeAfterTest(Workers.start(folder, 2));
        JavaSparkContext spark = startOn(workers.conf(folder).set("spark.dovetail.worker-wait", "1s"), "127.0.0.1");
        JavaPairRDD<Integer, Integer> shuffled = spark.parallelize(numbers(1), 1)
                .mapToPair(n -> new Tuple2<>(n, 42))
                .partitionBy(new HashPartitioner(1));
        assertThat(shuffled.values().collect()).containsExactly(42);
        WorkerProcess first = workers.get(Workers.metric(workers.get(0), "partitions") == 1 ? 0 : 1);
        ShuffleHandle handle = SelfCheckingShuffle.dependencyOf(shuffled.rdd()).shuffleHandle();
        MapStatus late = spark.parallelize(numbers(1), 1)
                .map(n -> {
                    TaskContext task = TaskContext.get();
                    ShuffleWriter<Integer, Integer> writer = SparkEnv.get()
                            .shuffleManager()
                            .getWriter(
                                    handle,
                                    task.taskAttemptId(),
                                    task,
                                    task.taskMetrics().shuffleWriteMetrics());
                    writer.write(scala.Option.<Product2<Integer, Integer>>apply(new Tuple2<>(n, 42))
                            .iterator());
                    return writer.stop(true).get();
                })
                .first();
        assertThat(late.location()).isNotEqualTo(statusesOf(spark, 0).get(0).location());
        // Its result type differs between versions.
        MapOutputTrackerMaster.class
                .getMethod("registerMapOutput", int.class, int.class, MapStatus.class)
                .invoke(spark.env().mapOutputTracker(), 0, 0, late);

        first.kill();

        assertThat(shuffled.values().collect()).containsExactly(42);
        assertThat(statusesOf(spark, 0)).containsExactly(late);
    }

    /** Writes a shuffle, prints its application's id, and lives until its input ends. */
    static final class WaitingDriver {
        public static void main(String[] arguments) throws IOException {
            Path folder = Path.of(arguments[0]);
            SparkConf conf = SparkConfs.withOwnShuffle(folder)
                    .setMaster("local[1]")
                    .set("spark.shuffle.manager", SparkConfs.MANAGER)
                    .set("spark.dovetail.workers", arguments[1])
                    .set("spark.dovetail.lease", "5s");
            try (JavaSparkContext spark = new JavaSparkContext(conf)) {
                SelfCheckingShuffle shuffle = new SelfCheckingShuffle(spark, folder, SIZE).write();
                System.out.println(spark.sc().applicationId());
                System.in.readAllBytes();
                shuffle.unregister();
            }
        }
    }

    @Test
    void aWrongSecretFailsTheFirstJobWithItsCause() throws IOException {
        Path keys = Files.writeString(folder.resolve("keys"), "etl=" + UUID.randomUUID());
        Workers workers = closeAfterTest(Workers.start(folder, 1, "--keys", keys.toString()));
        JavaSparkContext spark = start(workers.conf(folder)
                .set("spark.dovetail.tenant", "etl")
                .set("spark.dovetail.secret", UUID.randomUUID().toString()));

        assertThatThrownBy(new SelfCheckingShuffle(spark, folder, SIZE)::read)
                .hasMessageContaining("No Dovetail worker accepts this job");
    }
}
