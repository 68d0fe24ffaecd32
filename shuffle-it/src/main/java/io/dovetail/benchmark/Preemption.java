package io.dovetail.benchmark;

import com.google.common.base.Stopwatch;
import com.google.common.base.Verify;
import io.dovetail.benchmark.Load.Routing;
import io.dovetail.testing.ProcessCluster;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/**
 * Runs a job of four stages while TaskManagers are killed and replaced at once. The times and the victims come from a
 * seed, and are the same for both shuffles. Every job gets a new cluster, so none inherits killed processes' files.
 */
final class Preemption {
    private static final int STAGES = 4;
    private static final Load LOAD = new Load(Routing.HASH, 16, 30_000_000, 100, STAGES - 1);
    private static final List<Double> KILLS_PER_STAGE = List.of(0.25, 0.5, 1.0);

    /** Flink's own shuffle may lose work faster than it redoes it, so kills end after this many undisturbed times. */
    private static final int MAX_SLOWDOWN = 4;

    private static final Pattern TASK_STARTED = Pattern.compile("switched from INITIALIZING to RUNNING");

    record Kill(double second, int taskManager) {}

    private record Outcome(double seconds, int kills, long tasksRerun, boolean outlastedKills) {}

    private Preemption() {}

    static void measure(Run run) throws IOException {
        double undisturbed = compare(run, "no kills", round -> List.of()).base().median();
        Samples ratio = new Samples();
        for (double rate : KILLS_PER_STAGE) {
            double gap = undisturbed / STAGES / rate;
            String label = String.format(Locale.ROOT, "%s kills a stage, or one in %.1f s", rate, gap);
            ratio = compare(run, label, round -> schedule(round, gap, MAX_SLOWDOWN * undisturbed))
                    .ratio();
        }
        run.ratios().put(run.name(), ratio);
    }

    /** Each gap is between a half and one and a half of the mean. The first is half as long, so every job is hit. */
    static List<Kill> schedule(long seed, double meanGap, double endSecond) {
        SplittableRandom random = new SplittableRandom(seed);
        List<Kill> kills = new ArrayList<>();
        for (double at = meanGap * random.nextDouble(0.25, 0.75);
                at < endSecond;
                at += meanGap * random.nextDouble(0.5, 1.5)) {
            kills.add(new Kill(at, random.nextInt(2)));
        }
        return kills;
    }

    private static Jobs.Times compare(Run run, String label, IntFunction<List<Kill>> killsOfRound) throws IOException {
        List<Outcome> flink = new ArrayList<>();
        List<Outcome> dovetail = new ArrayList<>();
        for (int round = 0; round < run.rounds(); round++) {
            List<Kill> kills = killsOfRound.apply(round);
            flink.add(runOnce(run, "flink", ProcessCluster.Builder::withoutDovetail, kills));
            dovetail.add(runOnce(run, "dovetail", plan -> plan, kills));
        }
        run.print("  With %s", label);
        Jobs.Times times = new Jobs.Times(report(run, "flink", flink), report(run, "dovetail", dovetail));
        run.print("  dovetail to flink: job time %s", times.ratio());
        return times;
    }

    private static Outcome runOnce(
            Run run, String name, UnaryOperator<ProcessCluster.Builder> changes, List<Kill> kills) throws IOException {
        Load load = LOAD.scaled(run.scale());
        // Flink notices a dead TaskManager after two failed heartbeats.
        try (Contender contender = run.contenders()
                .start(
                        name,
                        plan -> changes.apply(plan)
                                .set("heartbeat.interval", 1_000)
                                .set("restart-strategy.type", "fixed-delay")
                                .set("restart-strategy.fixed-delay.attempts", Integer.MAX_VALUE))) {
            contender.run(load.warmUp());
            ProcessCluster cluster = contender.cluster();
            long startedBefore = tasksStarted(cluster);
            Deque<Kill> left = new ArrayDeque<>(kills);
            Stopwatch watch = Stopwatch.createStarted();
            double seconds = contender.runDisturbed(load, () -> {
                if (!left.isEmpty() && left.getFirst().second <= Samples.seconds(watch)) {
                    cluster.taskManagers().get(left.removeFirst().taskManager).restart();
                }
            });
            long rerun = tasksStarted(cluster) - startedBefore - (long) STAGES * load.tasks();
            Verify.verify(rerun >= 0, "The JobManager's log does not show every task's start");
            return new Outcome(seconds, kills.size() - left.size(), rerun, !kills.isEmpty() && left.isEmpty());
        }
    }

    private static long tasksStarted(ProcessCluster cluster) {
        return TASK_STARTED.matcher(cluster.jobManager().log()).results().count();
    }

    private static Samples report(Run run, String label, List<Outcome> outcomes) {
        Samples seconds = Samples.of(outcomes, Outcome::seconds);
        long outlasted = outcomes.stream().filter(Outcome::outlastedKills).count();
        run.print(
                "  %-10s %s s, kills %s, tasks rerun %s%s",
                label,
                seconds,
                Samples.of(outcomes, Outcome::kills),
                Samples.of(outcomes, Outcome::tasksRerun),
                outlasted == 0 ? "" : "; in " + outlasted + " rounds it finished only after the kills had ended");
        return seconds;
    }
}
