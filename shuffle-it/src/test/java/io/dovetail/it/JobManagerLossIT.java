package io.dovetail.it;

import static io.dovetail.testing.internal.Stage.CONSUMER;
import static io.dovetail.testing.internal.Stage.PRODUCER;
import static io.dovetail.testing.internal.Stage.RELAY;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Stopwatch;
import io.dovetail.testing.ChildProcess;
import io.dovetail.testing.FakeWallClock;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import io.dovetail.testing.internal.ShuffleFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("faults")
class JobManagerLossIT {
    private static final Shape SHAPE =
            Shape.of(4, 3, 5_000).withRecordBytes(1000).withRelays(3);
    private static final Pattern FINISHED_TASK = Pattern.compile("\\.ExecutionVertexFinishedEvent");

    @TempDir
    Path directory;

    /** One job outlives both failures, so the third JobManager takes over what the second had itself taken over. */
    @ParameterizedTest
    @ValueSource(strings = {"ALL_EXCHANGES_BLOCKING", "ALL_EXCHANGES_HYBRID_FULL"})
    @Timeout(600)
    void noRecordedTaskRunsAgainWhenTheJobManagerDiesAloneAndThenWithEveryTaskManager(String mode) {
        try (ProcessCluster cluster = recovering(mode)
                .taskManagers(1, 2)
                // Keeps the producers' output, so that only recovery can free it before the job ends.
                .set("jobmanager.partition.release-during-job-execution", false)
                .start()) {
            SelfCheckingJob job = new SelfCheckingJob(directory, SHAPE);
            job.hold(RELAY);
            job.hold(CONSUMER);
            FlinkJob run = job.submitTo(cluster);
            run.await("the producers to be recorded", () -> job.held(RELAY) >= 2 && recorded() >= SHAPE.producers());
            int producerAttempts = job.attempts(PRODUCER);
            long oneExchange = ShuffleFiles.bytes(cluster.workers());
            assertThat(oneExchange).isGreaterThan(SHAPE.bytes() / 2);

            int heldRelays = job.held(RELAY);
            cluster.jobManager().restart();
            run.await("the next JobManager to start relays", () -> job.held(RELAY) > heldRelays);
            job.release(RELAY);
            run.await(
                    "the relays to be recorded",
                    () -> job.held(CONSUMER) >= 2 && recorded() >= SHAPE.producers() + SHAPE.relays());
            assertThat(job.attempts(PRODUCER)).isEqualTo(producerAttempts);
            assertThat(ShuffleFiles.bytes(cluster.workers())).isGreaterThan(oneExchange * 19 / 10);
            int relayAttempts = job.attempts(RELAY);

            int heldConsumers = job.held(CONSUMER);
            cluster.jobManager().kill();
            cluster.taskManagers().forEach(ChildProcess::kill);
            cluster.jobManager().restart();
            cluster.addTaskManagers(1);
            run.await("the next JobManager to start consumers", () -> job.held(CONSUMER) > heldConsumers);
            run.await(
                    "the producers' output, which recovery does not need, to be freed",
                    () -> ShuffleFiles.bytes(cluster.workers()) < oneExchange * 11 / 10);
            job.release(CONSUMER);
            run.awaitSuccess();

            job.verify();
            assertThat(job.attempts(PRODUCER)).isEqualTo(producerAttempts);
            assertThat(job.attempts(RELAY)).isEqualTo(relayAttempts);
            await().atMost(Duration.ofMinutes(1))
                    .untilAsserted(
                            () -> assertThat(ShuffleFiles.of(cluster.workers())).isEmpty());
        }
    }

    /** Nothing is left to find on the TaskManagers, and a job with Dovetail turned off needs no worker. */
    @ParameterizedTest
    @CsvSource({"ALL_EXCHANGES_HYBRID_SELECTIVE, true", "ALL_EXCHANGES_BLOCKING, false"})
    @Timeout(600)
    void dataOnTheTaskManagersIsMadeAgainWithoutAWaitForIt(String mode, boolean enabled) {
        try (ProcessCluster cluster = recovering(mode)
                .set("dovetail.enabled", enabled)
                .set("taskmanager.network.sort-shuffle.min-buffers", 64)
                .set("execution.batch.job-recovery.previous-worker.recovery.timeout", "1 h")
                // Hybrid relays run beside the producers, and take data that cannot be read again.
                .taskManagers(1, SHAPE.producers() + SHAPE.relays())
                .start()) {
            if (!enabled) {
                cluster.workers().forEach(worker -> worker.kill());
            }
            SelfCheckingJob job = new SelfCheckingJob(directory, SHAPE);
            job.hold(RELAY);
            FlinkJob run = job.submitTo(cluster);
            run.await("the producers to be recorded", () -> recorded() >= SHAPE.producers());

            cluster.jobManager().restart();
            run.await("the producers to run again", () -> job.attempts(PRODUCER) >= 2 * SHAPE.producers());
            job.release(RELAY);
            run.awaitSuccess();

            job.verify();
        }
    }

    @Test
    void aSuccessorWhoseClockIsBehindKeepsTheDataAndContinuesTheRecord() throws IOException {
        FakeWallClock clock = new FakeWallClock(directory.resolve("clock"));
        clock.setAhead(Duration.ofDays(3));
        try (ProcessCluster cluster = clock.onJobManager(recovering("ALL_EXCHANGES_BLOCKING"))
                .workers(1)
                .taskManagers(1, 1)
                .start()) {
            Stopwatch running = Stopwatch.createStarted();
            SelfCheckingJob job = new SelfCheckingJob(directory, Shape.of(1, 1, 100));
            job.hold(CONSUMER);
            FlinkJob run = job.submitTo(cluster);
            run.await("the producer to be recorded", () -> job.held(CONSUMER) == 1 && recorded() == 1);

            cluster.jobManager().kill();
            clock.setAhead(Duration.ZERO);
            cluster.jobManager().restart();
            run.await("the next JobManager to start the consumer", () -> job.held(CONSUMER) == 2);
            job.release(CONSUMER);
            run.awaitSuccess();

            job.verify();
            assertThat(job.attempts(PRODUCER)).isOne();
            await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> {
                JsonNode record =
                        new ObjectMapper().readTree(cluster.workers().get(0).http("GET", "/jobs/" + run.id()));
                assertThat(record.path("state").asText()).isEqualTo("FINISHED");
                assertThat(record.path("duration").asLong())
                        .isBetween(1L, running.elapsed().toMillis());
                assertThat(record.path("timeline").findValues("timestamp"))
                        .isNotEmpty()
                        .allSatisfy(time -> assertThat(time.asLong())
                                .isBetween(
                                        record.path("start-time").asLong(),
                                        record.path("end-time").asLong()));
            });
        }
    }

    private ProcessCluster.Builder recovering(String mode) {
        return ProcessCluster.in(directory)
                .highAvailability()
                .set("execution.batch-shuffle-mode", mode)
                .set("execution.batch.job-recovery.enabled", true)
                .set("rest.retry.max-attempts", 1000)
                .set("rest.retry.delay", "500 ms");
    }

    /** Counts the finished tasks in Flink's log of job events, which it writes in the background. */
    private long recorded() {
        try (Stream<Path> files = Files.walk(directory.resolve("ha"))) {
            long tasks = 0;
            for (Path file : files.filter(path -> path.toString().contains("job-events") && Files.isRegularFile(path))
                    .toList()) {
                tasks += FINISHED_TASK
                        .matcher(Files.readString(file, ISO_8859_1))
                        .results()
                        .count();
            }
            return tasks;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
