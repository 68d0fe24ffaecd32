package io.dovetail.testing.internal;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.FlinkRuntime;
import io.dovetail.testing.ProcessCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Random;

/**
 * Kills random processes under a stream of self-checking jobs, for half of the time with one copy and for half with two.
 * Ends with an error on a wrong answer, a failed job, a wait of two minutes, or files left on a worker.
 *
 * <p>Jobs are held at each stage for some seconds. That keeps the load light, and lets every kill meet a running job.
 */
public final class Soak {
    static final Duration WORKER_WAIT = Duration.ofSeconds(10);

    private static final Duration LEASE = Duration.ofSeconds(60);
    private static final String[] LIGHT_JVM = {"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"};

    private final long startNanos = System.nanoTime();
    private final Random random;
    private final Queue<Kill> comingKills = new ArrayDeque<>();
    private final Multiset<Kill> kills = EnumMultiset.create(Kill.class);
    private final Multiset<Stage> reruns = EnumMultiset.create(Stage.class);
    private long nextKillAt;
    private int jobs;

    private Soak(long seed) {
        random = new Random(seed);
    }

    /** Takes a scratch folder, the distribution, Flink's class path file, the minutes and the seed. */
    public static void main(String[] arguments) {
        FlinkRuntime flink = FlinkRuntime.fromClassPathFile(Path.of(arguments[2]));
        long seconds = Duration.ofMinutes(Long.parseLong(arguments[3])).toSeconds();
        Soak soak = new Soak(Long.parseLong(arguments[4]));
        try {
            for (int copies = 1; copies <= 2; copies++) {
                soak.say("Starting Flink " + flink.version() + " with dovetail.replicas: " + copies);
                Path folder = Path.of(arguments[0], "copies-" + copies);
                try (ProcessCluster cluster = plan(folder, copies)
                        .dovetailHome(Path.of(arguments[1]))
                        .flink(flink)
                        .start()) {
                    soak.run(cluster, folder, seconds * copies / 2);
                }
            }
        } finally {
            soak.say(soak.jobs + " jobs gave the right answer under " + soak.kills.size() + " kills " + soak.kills
                    + ". Tasks that ran again: " + soak.reruns);
        }
        soak.say("Passed.");
    }

    private static ProcessCluster.Builder plan(Path folder, int copies) {
        return ProcessCluster.in(folder)
                .workers(3)
                .taskManagers(2, 1)
                .highAvailability()
                .fullSpeed()
                .flinkJvmFlags(LIGHT_JVM)
                .workerJvmFlags(LIGHT_JVM)
                .set("dovetail.replicas", copies)
                .set("dovetail.worker-wait", WORKER_WAIT.toSeconds() + " s")
                .set("dovetail.lease", LEASE.toSeconds() + " s")
                .set("execution.batch.job-recovery.enabled", true)
                .set("execution.batch.job-recovery.snapshot.min-pause", "1 ms")
                // So that a busy machine does not depose the JobManager as well.
                .set("high-availability.zookeeper.client.session-timeout", "15 s")
                .set("rest.retry.max-attempts", 1000)
                .set("rest.retry.delay", "1 s");
    }

    private void run(ProcessCluster cluster, Path folder, long endAt) {
        do {
            runJob(cluster, folder);
        } while (seconds() < endAt);
        // What a JobManager wrote before its first snapshot is known to no successor, and goes with its lease.
        Poll.until(
                () -> ShuffleFiles.of(cluster.workers()).isEmpty(),
                LEASE.multipliedBy(2),
                () -> "empty workers; they still have " + ShuffleFiles.of(cluster.workers()));
        say("The workers are empty.");
    }

    private void runJob(ProcessCluster cluster, Path folder) {
        Shape shape = randomShape();
        List<Stage> stages = shape.relays() > 0 ? List.of(Stage.values()) : List.of(Stage.PRODUCER, Stage.CONSUMER);
        SelfCheckingJob job = new SelfCheckingJob(folder, shape);
        stages.forEach(job::hold);
        say("Job " + (jobs + 1) + ": " + shape);
        FlinkJob run = job.submitTo(cluster);
        for (Stage stage : stages) {
            run.await("a " + stage + " to start", () -> job.held(stage) > 0);
            pause(8_000);
            if (seconds() < nextKillAt) {
                job.release(stage);
            } else {
                killAround(stage, job, cluster);
            }
        }
        run.awaitSuccess();
        job.verify();
        jobs++;
        stages.forEach(stage -> reruns.add(stage, job.reruns(stage)));
    }

    /** Kills while the stage is held, or in its full flow just after the release. */
    private void killAround(Stage stage, SelfCheckingJob job, ProcessCluster cluster) {
        Kill kill = nextKill();
        nextKillAt = seconds() + random.nextInt(15, 35);
        // A JobManager that dies as its job ends can take the result with it, before the client has fetched it.
        boolean inFlow = random.nextInt(3) > 0 && !(stage == Stage.CONSUMER && kill.takesTheJobManager());
        say("  " + kill + " with the " + stage + " stage " + (inFlow ? "running" : "held"));
        if (inFlow) {
            job.release(stage);
            pause(600);
        }
        kill.strike(cluster, random);
        kills.add(kill);
        if (!inFlow) {
            job.release(stage);
        }
    }

    /** Deals the kinds like cards, so that a short run meets them all. */
    private Kill nextKill() {
        if (comingKills.isEmpty()) {
            List<Kill> deck = new ArrayList<>(List.of(Kill.values()));
            Collections.shuffle(deck, random);
            comingKills.addAll(deck);
        }
        return comingKills.remove();
    }

    private Shape randomShape() {
        int recordBytes = List.of(200, 5_000, 100_000).get(random.nextInt(3));
        Shape.Exchange[] exchanges = Shape.Exchange.values();
        return new Shape(
                random.nextInt(2, 7),
                random.nextBoolean() ? random.nextInt(2, 5) : 0,
                random.nextInt(2, 6),
                random.nextInt(1_000_000, 12_000_000) / recordBytes,
                recordBytes,
                exchanges[random.nextInt(exchanges.length)]);
    }

    private void pause(int maxMillis) {
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(random.nextInt(maxMillis)));
    }

    private long seconds() {
        return Duration.ofNanos(System.nanoTime() - startNanos).toSeconds();
    }

    private void say(String line) {
        System.out.printf("%3d:%02d  %s%n", seconds() / 60, seconds() % 60, line);
    }
}
