package io.dovetail.testing.internal;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.EnumMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Sets;
import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.it.poll.Poll;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.FlinkRuntime;
import io.dovetail.testing.Minio;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import io.dovetail.testing.internal.SoakPlan.Part;
import io.dovetail.worker.objectstore.EpochKeys;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;

/**
 * Injects random {@link Fault faults} under a stream of self-checking jobs. Ends with an error on a wrong answer, a
 * failed job, a wait of two minutes, a finished task that runs again without need, or files left on a worker or in
 * the bucket.
 *
 * <p>Jobs are held at each stage for some seconds. That keeps the load light, and lets every fault meet a running job.
 */
public final class Soak {
    /** When a held stage is released, relative to the fault. */
    private enum Timing {
        BEFORE,
        DURING,
        AFTER
    }

    /** With a backup, jobs are this many times larger, so that most do not fit the workers' disk limits. */
    private static final int OVERFLOW_FACTOR = 8;

    private final long startNanos = System.nanoTime();
    private final SoakPlan plan;
    private final Random random;
    private final Multiset<Fault> faults = EnumMultiset.create(Fault.class);
    private final Multiset<Stage> reruns = EnumMultiset.create(Stage.class);
    private int jobs;
    private int joins;
    private int checksOfReruns;

    private Soak(SoakPlan plan, long seed) {
        this.plan = plan;
        this.random = new Random(seed);
    }

    /**
     * Takes a scratch directory, the distribution, Flink's class path files without and with SQL, the minutes, the
     * seed, and any names of parts and faults.
     */
    public static void main(String[] arguments) {
        SoakPlan plan = SoakPlan.of(
                Duration.ofMinutes(Long.parseLong(arguments[4])),
                List.of(arguments).subList(6, arguments.length));
        if (plan.parts().stream().anyMatch(Part::hasBackup) && !Minio.isInstalled()) {
            System.err.println("The parts with a backup need minio on the PATH; conda-forge has it as minio-server.");
            System.exit(2);
        }
        Soak soak = new Soak(plan, Long.parseLong(arguments[5]));
        try {
            for (Part part : plan.parts()) {
                if (plan.faultsOf(part).isEmpty()) {
                    soak.say("Skipping " + part + ", which can meet none of these faults.");
                    continue;
                }
                FlinkRuntime flink = FlinkRuntime.fromClassPathFile(Path.of(arguments[part.isJoin ? 3 : 2]));
                soak.say("Starting Flink " + flink.version() + " for " + part);
                Path folder = Path.of(arguments[0], part.name());
                ProcessCluster.Builder processes = ProcessCluster.in(folder)
                        .dovetailHome(Path.of(arguments[1]))
                        .flink(flink);
                try (SoakCluster cluster = new SoakCluster(processes, part, folder)) {
                    soak.run(part, cluster, folder);
                }
            }
        } finally {
            soak.say(soak.jobs + " jobs and " + soak.joins + " joins gave the right answer under " + soak.faults.size()
                    + " faults " + soak.faults + ". Tasks that ran again: " + soak.reruns + ". In "
                    + soak.checksOfReruns + " jobs and joins no finished task was allowed to run again, and none did.");
        }
        soak.say("Passed.");
    }

    private void run(Part part, SoakCluster cluster, Path folder) {
        FaultOrder order = new FaultOrder(plan.faultsOf(part), random);
        if (part.isJoin) {
            // A join's part is too short for all kinds, and this one makes a finished side run again.
            order.take(Fault.WORKER_LOST::equals).ifPresent(fault -> runJoin(cluster, folder, fault));
        }
        // The wait for the previous part's bucket can use up this part's time.
        int minJobs = part.hasBackup() ? 3 : 0;
        for (int turn = 0;
                turn < minJobs
                        || seconds() < plan.endOf(part)
                        || (plan.mustMeetAll(part) && !order.unmet().isEmpty());
                turn++) {
            if (part.isJoin) {
                runJoin(cluster, folder, order.take(any -> true).orElseThrow());
            } else if (part.hasBackup() && turn % 3 == 0) {
                runBackedUpJob(cluster, folder, randomShape(part).withRelays(0));
            } else {
                // As one kind among all, the loss of every worker would be too rare.
                runJob(cluster, folder, randomShape(part), order, part.hasBackup() && turn % 3 == 1);
            }
        }
        say(part + (order.unmet().isEmpty() ? " met every kind of fault." : " did not meet " + order.unmet()));
        // What a JobManager wrote before its first snapshot is known to no successor, and goes with its lease.
        List<WorkerProcess> workers = cluster.processes().workers();
        Poll.until(
                () -> ShuffleFiles.of(workers).isEmpty(),
                SoakCluster.LEASE.multipliedBy(2),
                () -> "empty workers; they still have " + ShuffleFiles.of(workers));
        say("The workers are empty.");
        if (part.hasBackup()) {
            say("The bucket has " + cluster.bucket().keys("").size() + " objects left.");
            cluster.bucket().awaitEmpty();
            say("The bucket is empty.");
        }
    }

    /**
     * A loss may show only when a consumer reads, so a job in which finished tasks must not run again meets no fault
     * that could justify it. In the first round each such kind goes to such a job, after its producers have finished.
     */
    private void runJob(SoakCluster cluster, Path folder, Shape shape, FaultOrder order, boolean losesAllWorkers) {
        boolean isFirstRound = !order.unmet().isEmpty();
        boolean isSpared = !losesAllWorkers && order.peek().sparesFinishedTasks();
        List<Stage> stages = shape.relays() > 0 ? List.of(Stage.values()) : List.of(Stage.PRODUCER, Stage.CONSUMER);
        int stageOfLoss = losesAllWorkers ? random.nextInt(stages.size()) : -1;
        SelfCheckingJob job = new SelfCheckingJob(folder, shape);
        stages.forEach(job::hold);
        say("Job " + (jobs + 1) + ": " + shape);
        FlinkJob run = job.submitTo(cluster.processes());
        Map<Stage, Integer> attemptsAtFinish = new EnumMap<>(Stage.class);
        for (int i = 0; i < stages.size(); i++) {
            Stage stage = stages.get(i);
            run.await("a " + stage + " to start", () -> job.held(stage) > 0);
            if (isSpared && i > 0) {
                int before = i - 1;
                run.await(
                        "the stage before to finish",
                        () -> hasFinished(run.rest("").path("vertices").path(before)));
                attemptsAtFinish.put(stages.get(before), job.attempts(stages.get(before)));
            }
            // The master learns of commits every 2 s, and a fault should come before that as well as after.
            pause(4_000);
            Optional<Fault> fault = Optional.empty();
            if (i == stageOfLoss) {
                fault = order.take(Fault.ALL_WORKERS_LOST::equals).or(() -> Optional.of(Fault.ALL_WORKERS_LOST));
            } else if (!(isFirstRound && isSpared && i == 0)) {
                fault = order.take(kind -> kind.sparesFinishedTasks() == isSpared || !(isSpared || isFirstRound));
            }
            fault.ifPresentOrElse(
                    kind -> inject(kind, cluster, job, stage, timingsFor(kind, stage, isFirstRound)),
                    () -> job.release(stage));
        }
        run.awaitSuccess();
        job.verify();
        if (isSpared) {
            checkNoneRanAgain(job, attemptsAtFinish);
        }
        jobs++;
        stages.forEach(stage -> reruns.add(stage, job.reruns(stage)));
    }

    /**
     * Loses all workers once the bucket has every producer's partition, after which none may run again. The job has two
     * stages and meets no other fault, so that the partitions in the bucket can only be those that its consumers need.
     */
    private void runBackedUpJob(SoakCluster cluster, Path folder, Shape shape) {
        SoakBucket bucket = cluster.bucket();
        Set<EpochKeys> earlier = bucket.epochs();
        SelfCheckingJob job = new SelfCheckingJob(folder, shape);
        job.hold(Stage.CONSUMER);
        say("Job " + (jobs + 1) + ": " + shape);
        FlinkJob run = job.submitTo(cluster.processes());
        run.await("a consumer to start", () -> job.held(Stage.CONSUMER) > 0);
        run.await(
                "the producers to finish",
                () -> hasFinished(run.rest("").path("vertices").path(0)));
        run.await(
                "the backup to catch up",
                () -> Sets.difference(bucket.epochs(), earlier).stream()
                        .anyMatch(epoch -> bucket.wholePartitions(epoch) >= shape.producers()));
        // The previous job's last fault can still fail a producer, whose partition may then have been counted.
        boolean isCertain = job.reruns(Stage.PRODUCER) == 0;
        say(isCertain ? "  The backup has caught up." : "  A producer ran twice, so the backup may still be behind.");
        // The master may or may not have learnt of the last upload.
        pause(4_000);
        inject(Fault.ALL_WORKERS_LOST, cluster, job, Stage.CONSUMER, List.of(Timing.DURING, Timing.AFTER));
        run.awaitSuccess();
        job.verify();
        if (isCertain) {
            checkNoneRanAgain(job, Map.of(Stage.PRODUCER, shape.producers()));
        }
        jobs++;
        List.of(Stage.PRODUCER, Stage.CONSUMER).forEach(stage -> reruns.add(stage, job.reruns(stage)));
    }

    private void runJoin(SoakCluster cluster, Path folder, Fault fault) {
        // Enough that every worker has some of the facts.
        SelfCheckingJoin join = SelfCheckingJoin.of(folder, random.nextInt(4, 8), random.nextInt(20_000, 80_000));
        SelfCheckingJob facts = join.facts();
        join.keys().hold(Stage.PRODUCER);
        say("Join " + (joins + 1) + ": " + facts.shape());
        FlinkJob run = join.submitTo(cluster.processes());
        run.await("the keys to be held", () -> join.keys().held(Stage.PRODUCER) > 0);
        run.await(
                "the facts to finish",
                () -> run.rest("")
                        .path("vertices")
                        .valueStream()
                        .anyMatch(vertex ->
                                vertex.path("name").asText().contains(SelfCheckingJoin.FACTS) && hasFinished(vertex)));
        int attempts = facts.attempts(Stage.PRODUCER);
        pause(4_000);
        inject(fault, cluster, join.keys(), Stage.PRODUCER, List.of(Timing.DURING, Timing.AFTER));
        run.awaitSuccess();
        facts.verify();
        if (!run.rest("").toString().contains("AdaptiveJoin")) {
            throw new AssertionError(
                    "Flink did not plan an adaptive join: " + run.rest("").path("vertices"));
        }
        if (fault.sparesFinishedTasks()) {
            checkNoneRanAgain(facts, Map.of(Stage.PRODUCER, attempts));
        }
        joins++;
        reruns.add(Stage.PRODUCER, facts.reruns(Stage.PRODUCER) + join.keys().reruns(Stage.PRODUCER));
        reruns.add(Stage.CONSUMER, facts.reruns(Stage.CONSUMER));
    }

    private static boolean hasFinished(JsonNode vertex) {
        return vertex.path("status").asText().equals("FINISHED");
    }

    private void checkNoneRanAgain(SelfCheckingJob job, Map<Stage, Integer> attemptsAtFinish) {
        attemptsAtFinish.forEach((stage, attempts) -> {
            if (job.attempts(stage) != attempts) {
                throw new AssertionError((job.attempts(stage) - attempts) + " finished tasks of the " + stage
                        + " stage ran again, though no fault of this job may cost any");
            }
        });
        checksOfReruns++;
    }

    /** Injects a fault while a stage is held, and releases it just before that, while the fault lasts, or after it. */
    private void inject(Fault fault, SoakCluster cluster, SelfCheckingJob job, Stage stage, List<Timing> timings) {
        Timing timing = timings.get(random.nextInt(timings.size()));
        say("  " + fault + ", with the " + stage + " stage released " + timing + " it");
        if (timing == Timing.BEFORE) {
            job.release(stage);
            pause(600);
        }
        fault.inject(cluster, random, timing == Timing.DURING ? () -> job.release(stage) : () -> {});
        faults.add(fault);
        if (timing == Timing.AFTER) {
            job.release(stage);
        }
    }

    private static List<Timing> timingsFor(Fault fault, Stage stage, boolean isFirstRound) {
        if (stage == Stage.CONSUMER && fault.takesTheJobManager()) {
            // A JobManager that dies as its job ends can take the result with it, before the client has fetched it.
            return List.of(Timing.AFTER);
        }
        // A stage takes about a second, so one that is released early may not meet the fault, or not for long enough.
        if (isFirstRound && fault.isBrief()) {
            return List.of(Timing.DURING);
        }
        if (isFirstRound && fault.isLong()) {
            return fault.sparesFinishedTasks() ? List.of(Timing.AFTER) : List.of(Timing.DURING, Timing.AFTER);
        }
        return List.of(Timing.values());
    }

    private Shape randomShape(Part part) {
        int recordBytes = List.of(200, 5_000, 100_000).get(random.nextInt(3));
        Shape.Exchange[] exchanges = Shape.Exchange.values();
        return new Shape(
                random.nextInt(2, 7),
                random.nextBoolean() ? random.nextInt(2, 5) : 0,
                random.nextInt(2, 6),
                random.nextInt(1_000_000, 12_000_000) * (part.hasBackup() ? OVERFLOW_FACTOR : 1L) / recordBytes,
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
