package io.dovetail.it.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Stopwatch;
import io.dovetail.api.auth.Secret;
import io.dovetail.testing.FakeWallClock;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.Launcher;
import io.dovetail.testing.Launcher.Run;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import io.dovetail.testing.internal.ShuffleFiles;
import io.dovetail.testing.internal.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The wall clocks of two workers and a JobManager jump, each on its own, while jobs run. */
@Tag("faults")
@Tag("more-faults")
class ClockJumpIT {
    /** Longer than any lease or retention, and than a silent worker stays listed. */
    private static final Duration JUMP = Duration.ofDays(3);

    private static final long MINUTE = 60_000;

    @TempDir
    Path directory;

    @Test
    void aJumpChangesNoStateDurationOrOrderAndLosesNothingAtTheNextStart() throws Exception {
        FakeWallClock holderClock = new FakeWallClock(directory.resolve("holder-clock"));
        FakeWallClock viewerClock = new FakeWallClock(directory.resolve("viewer-clock"));
        FakeWallClock masterClock = new FakeWallClock(directory.resolve("master-clock"));
        try (Launcher launcher = new Launcher(directory)) {
            Run holder = holderClock.on(launcher).worker("--dir", "holder");
            Run viewer = viewerClock.on(launcher).worker("--dir", "viewer", "--peers", holder.address());
            String first;
            String second;
            try (ProcessCluster cluster = masterClock
                    .onJobManager(ProcessCluster.in(directory.resolve("flink")))
                    .workers(0)
                    .taskManagers(1, 2)
                    .set("dovetail.workers", holder.address())
                    .start()) {
                Stopwatch running = Stopwatch.createStarted();
                SelfCheckingJob job = new SelfCheckingJob(directory, Shape.of(1, 1, 100));
                job.hold(Stage.CONSUMER);
                FlinkJob run = job.submitTo(cluster);
                run.await("the consumer to be held", () -> job.held(Stage.CONSUMER) == 1);
                first = run.id();
                patiently().until(() -> jobs(viewer).size() == 1);

                for (Duration jump : List.of(JUMP.negated(), JUMP)) {
                    holderClock.setAhead(jump);
                    viewerClock.setAhead(jump.negated());
                    masterClock.setAhead(jump.negated());
                    // Long enough for every process to see the jump, and for the worker's sweep of records.
                    patiently()
                            .during(Duration.ofSeconds(3))
                            .failFast(() -> {
                                assertRuns(holder, running);
                                assertRuns(viewer, running);
                            })
                            .until(() -> true);
                    assertShowsTimeOfDay(holder, jump);
                    assertShowsTimeOfDay(viewer, jump.negated());
                }
                job.release(Stage.CONSUMER);
                run.awaitSuccess();
                job.verify();
                assertThat(run.failovers()).isZero();

                FlinkJob next = new SelfCheckingJob(directory, Shape.of(1, 1, 100)).submitTo(cluster);
                next.awaitSuccess();
                second = next.id();
                patiently()
                        .untilAsserted(() -> assertThat(jobs(viewer))
                                .extracting(each -> each.path("state").asText())
                                .containsExactly("FINISHED", "FINISHED"));
                assertThat(jobs(viewer).get(1).path("duration").asLong())
                        .isBetween(6_000L, running.elapsed().toMillis());
            }

            holder.terminate();
            JsonNode stopped = viewer.get("/workers")
                    .path("workers")
                    .valueStream()
                    .filter(worker -> !worker.path("self").asBoolean())
                    .findAny()
                    .orElseThrow();
            assertThat(stopped.path("state").asText()).isEqualTo("restarting");
            assertThat(stopped.path("last-seen").asLong()).isCloseTo(now(JUMP.negated()), within(MINUTE));

            Run restarted = holderClock.on(launcher).worker("--dir", "holder");
            assertThat(jobs(restarted))
                    .extracting(each -> each.path("jid").asText())
                    .containsExactly(second, first);
            assertShowsTimeOfDay(restarted, JUMP);
        }
    }

    @Test
    void recordsOutlastACorrectionWhileTheWorkerIsStoppedAndAFirstDirectoryThatIsAway() throws Exception {
        FakeWallClock clock = new FakeWallClock(directory.resolve("clock"));
        try (Launcher launcher = new Launcher(directory);
                StoredData data = new StoredData()) {
            String[] dirs = {"--dir", "first", "--dir", "second"};
            Run behind = clock.on(launcher).worker(dirs);
            data.record(behind, 1, "kept");
            clock.setAhead(JUMP.negated());
            patiently().until(() -> behind.output().contains("has jumped back"));
            behind.terminate();
            clock.setAhead(Duration.ZERO);

            Run corrected = launcher.worker(dirs);
            assertThat(jobs(corrected)).hasSize(1);

            clock.setAhead(JUMP);
            patiently().until(() -> corrected.output().contains("has jumped forward"));
            corrected.terminate();
            Path first = launcher.workingDirectory().resolve("first");
            Path away = directory.resolve("away");
            Path moved = Files.move(first, directory.resolve("moved"));
            Files.createSymbolicLink(first, away);
            Run degraded = launcher.worker(dirs);
            Files.move(moved, away);

            patiently().during(Duration.ofSeconds(2)).until(() -> jobs(degraded).size() == 1);
        }
    }

    @Test
    void aDrainsDeadlineDoesNotFollowAJump() throws Exception {
        FakeWallClock clock = new FakeWallClock(directory.resolve("clock"));
        try (Launcher launcher = new Launcher(directory);
                StoredData data = new StoredData()) {
            Run worker = clock.on(launcher).worker("--dir", "data");
            data.write(worker, 0);
            worker.post("/drain?deadline=1h");

            clock.setAhead(JUMP);

            patiently().until(() -> worker.output().contains("has jumped forward"));
            JsonNode drain = worker.get("/drain");
            assertThat(drain.path("overdue").asBoolean(true)).isFalse();
            assertThat(drain.path("deadline").asLong()).isCloseTo(now(JUMP.plusHours(1)), within(MINUTE));
        }
    }

    @Test
    void aJumpDoesNotEndTheHourInWhichThePreviousSecretIsOffered() throws Exception {
        FakeWallClock clock = new FakeWallClock(directory.resolve("clock"));
        Path keys = Files.writeString(
                directory.resolve("keys"), "etl=" + Secret.random().reveal());
        Path secret = Files.copy(keys, directory.resolve("secret"));
        try (ProcessCluster cluster = clock.onJobManager(ProcessCluster.in(directory))
                .workers(1)
                .workerFlags("--keys", keys.toString())
                .taskManagers(1, 1)
                .set("dovetail.tenant", "etl")
                .set("dovetail.secret-file", secret)
                .start()) {
            SelfCheckingJob job = new SelfCheckingJob(directory, Shape.of(1, 1, 100));
            job.hold(Stage.CONSUMER);
            FlinkJob run = job.submitTo(cluster);
            run.await("the consumer to be held", () -> job.held(Stage.CONSUMER) == 1);
            WorkerProcess worker = cluster.workers().get(0);

            // The worker never gets this secret. Each new connection makes the JobManager read the file.
            Files.writeString(secret, Secret.random().reveal());
            worker.kill();
            worker.restart();
            patiently().until(() -> cluster.jobManager().log().contains("Read a new secret"));
            worker.kill();
            clock.setAhead(JUMP);
            patiently().until(() -> run.rest("").path("now").asLong() > now(JUMP.dividedBy(2)));
            worker.restart();

            job.release(Stage.CONSUMER);
            run.awaitSuccess();
            patiently().until(() -> ShuffleFiles.of(cluster.workers()).isEmpty());
        }
    }

    private static ConditionFactory patiently() {
        return await().atMost(Duration.ofMinutes(1));
    }

    private static List<JsonNode> jobs(Run worker) throws IOException {
        return worker.get("/jobs/overview").path("jobs").valueStream().toList();
    }

    private static long now(Duration ahead) {
        return System.currentTimeMillis() + ahead.toMillis();
    }

    private static void assertRuns(Run worker, Stopwatch running) throws IOException {
        assertThat(jobs(worker)).singleElement().satisfies(job -> {
            assertThat(job.path("state").asText()).isEqualTo("RUNNING");
            assertThat(job.has("jobmanager-silent-since")).isFalse();
            assertThat(job.path("duration").asLong())
                    .isBetween(0L, running.elapsed().toMillis());
        });
    }

    private static void assertShowsTimeOfDay(Run worker, Duration ahead) throws IOException {
        assertThat(worker.get("/drain").path("timestamp").asLong()).isCloseTo(now(ahead), within(MINUTE));
        for (JsonNode each : worker.get("/workers").path("workers")) {
            if (each.path("reachable").asBoolean()) {
                assertThat(each.path("timestamp").asLong()).isCloseTo(now(ahead), within(MINUTE));
                assertThat(each.path("timestamp").asLong()
                                - each.path("start-time").asLong())
                        .isBetween(0L, 10 * MINUTE);
            }
        }
    }
}
