package io.dovetail.benchmark;

import com.google.common.base.Verify;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.dovetail.benchmark.Contender.Result;
import io.dovetail.benchmark.Load.Routing;
import io.dovetail.testing.ProcessCluster;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;

/** The workloads that run Flink jobs. Clusters take turns, after a warm-up each. */
final class Jobs {
    static final Load BULK = new Load(Routing.HASH, 16, 20_000_000, 100);

    static final Load HUNDREDS = new Load(Routing.HASH, 200, 10_000_000, 30);

    interface Job {
        Result runOn(Contender contender) throws IOException;
    }

    private Jobs() {}

    static void againstFlink(Run run, Load load) throws IOException {
        run.ratios()
                .put(
                        run.name(),
                        compare(
                                run,
                                load,
                                run.contenders().flink(),
                                run.contenders().dovetail()));
    }

    /** Shows how far two identical clusters differ. Both start anew, so that neither is warmer. */
    static void noise(Run run) throws IOException {
        try (Contender first = run.contenders().start("flink", ProcessCluster.Builder::withoutDovetail);
                Contender second = run.contenders().start("flink-too", ProcessCluster.Builder::withoutDovetail)) {
            compare(run, BULK, first, second);
        }
    }

    /** Like {@link #codecs}, it starts all its clusters anew, since one that earlier workloads warmed would win. */
    static void copies(Run run) throws IOException {
        try (Contender one = run.contenders().start("one-copy", plan -> plan.workers(2));
                Contender two = run.contenders()
                        .start("two-copies", plan -> plan.workers(2).set("dovetail.replicas", 2))) {
            compare(run, BULK, one, two);
        }
    }

    /** Both clusters use full hybrid exchanges. */
    static void hybrid(Run run, Load load, String scheduler) throws IOException {
        UnaryOperator<ProcessCluster.Builder> hybrid =
                plan -> plan.set("execution.batch-shuffle-mode", "ALL_EXCHANGES_HYBRID_FULL")
                        .set("jobmanager.scheduler", scheduler);
        try (Contender flink = run.contenders()
                        .start("flink", plan -> hybrid.apply(plan).withoutDovetail());
                Contender dovetail = run.contenders().start("dovetail", hybrid)) {
            compare(run, load, flink, dovetail);
        }
    }

    static void codecs(Run run) throws IOException {
        try (Contender lz4 = run.contenders().start("lz4", plan -> plan);
                Contender zstd = run.contenders().start("zstd", plan -> plan.set("dovetail.compression", "zstd"));
                Contender none = run.contenders().start("none", plan -> plan.set("dovetail.compression", "none"))) {
            compare(run, BULK, lz4, zstd, none);
        }
    }

    /** On a cluster of its own, with the small jobs first, since a JVM seldom gives memory back. */
    static void growth(Run run) throws IOException {
        Load small = BULK.scaled(run.scale() / 5);
        try (Contender dovetail = run.contenders()
                .start(
                        "dovetail",
                        plan -> plan.flinkJvmFlags(Processes.LOG_COLLECTIONS)
                                .workerJvmFlags(Processes.LOG_COLLECTIONS))) {
            dovetail.run(small);
            dovetail.run(small);
            Samples base = repeat(run, dovetail, "1 x", small);
            Samples grown = repeat(run, dovetail, "10 x", small.scaled(10));
            run.print("  ratio of times, 10 x to 1 x: %s", grown.over(base));
        }
    }

    private static Samples repeat(Run run, Contender contender, String label, Load load) throws IOException {
        List<Result> results = new ArrayList<>();
        for (int round = 0; round < run.rounds(); round++) {
            results.add(contender.run(load));
        }
        Samples seconds = report(run, label, results);
        run.print(
                "  %-10s most heap after a collection so far: TaskManager %d MB, worker %d MB",
                "",
                Processes.heapMegabytes(contender.cluster().taskManagers()),
                Processes.heapMegabytes(contender.cluster().workers()));
        return seconds;
    }

    private static Samples compare(Run run, Load atScaleOne, Contender... contenders) throws IOException {
        Load load = atScaleOne.scaled(run.scale());
        for (Contender contender : contenders) {
            contender.run(load.warmUp());
        }
        return alternate(run, contender -> contender.run(load), contenders).ratio();
    }

    /** The times of the first and of the last contender, round by round. */
    record Times(Samples base, Samples last) {
        Samples ratio() {
            return last.over(base);
        }
    }

    /** Prints each contender's figures, and their ratios to those of the first. */
    static Times alternate(Run run, Job job, Contender... contenders) throws IOException {
        ListMultimap<Contender, Result> results = ArrayListMultimap.create();
        List<Contender> order = new ArrayList<>(List.of(contenders));
        for (int round = 0; round < run.rounds(); round++) {
            for (Contender contender : order) {
                results.put(contender, job.runOn(contender));
            }
            Collections.reverse(order);
        }
        Verify.verify(results.values().stream().map(Result::answer).distinct().count() == 1, "The answers differ");
        Verify.verify(!results.values().iterator().next().answer().isEmpty(), "The answer is empty; raise --scale");
        Samples base = report(run, contenders[0].name(), results.get(contenders[0]));
        Samples baseCpu = Samples.of(results.get(contenders[0]), Result::taskManagerCpuSeconds);
        Samples last = base;
        for (Contender other : List.of(contenders).subList(1, contenders.length)) {
            last = report(run, other.name(), results.get(other));
            Samples cpu = Samples.of(results.get(other), Result::taskManagerCpuSeconds)
                    .over(baseCpu);
            run.print(
                    "  %s to %s: job time %s, TaskManager CPU %s",
                    other.name(), contenders[0].name(), last.over(base), cpu);
        }
        return new Times(base, last);
    }

    private static Samples report(Run run, String label, List<Result> results) {
        Samples seconds = Samples.of(results, Result::seconds);
        run.print(
                "  %-10s %s s, CPU: TaskManagers %.1f s, workers %.1f s, stored %.0f MB,"
                        + " peak memory: TaskManager %.0f MB, worker %.0f MB",
                label,
                seconds,
                Samples.of(results, Result::taskManagerCpuSeconds).median(),
                Samples.of(results, Result::workerCpuSeconds).median(),
                Samples.of(results, Result::storedMegabytes).most(),
                Samples.of(results, Result::taskManagerMegabytes).most(),
                Samples.of(results, Result::workerMegabytes).most());
        return seconds;
    }
}
