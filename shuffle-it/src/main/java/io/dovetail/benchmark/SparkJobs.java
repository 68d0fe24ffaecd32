package io.dovetail.benchmark;

import com.google.common.base.Verify;
import com.google.common.collect.Lists;
import io.dovetail.it.tpch.TpchQueries;
import io.dovetail.it.tpch.TpchTables;
import io.dovetail.testing.ProcessCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The workloads that run on Spark, against its own shuffle. Both applications stay up, and take turns. */
final class SparkJobs {
    private static final int RECORD_BYTES = 100;
    private static final int FILES_PER_TABLE = 8;

    private record Times(Samples spark, Samples dovetail) {
        @Override
        public String toString() {
            return "spark " + spark + " s, dovetail " + dovetail + " s, ratio " + dovetail.over(spark);
        }
    }

    private SparkJobs() {}

    static void bulk(Run run) throws IOException {
        SparkOrder order = SparkOrder.shuffle(16, run.scaled(1_250_000), RECORD_BYTES);
        compare(run, List.of(order), Map.of("Job time", order));
    }

    static void wide(Run run) throws IOException {
        int tasks = run.scaledSide(1_000);
        SparkOrder order = SparkOrder.shuffle(tasks, 2 * tasks, RECORD_BYTES);
        compare(run, List.of(order), Map.of("Job time", order));
    }

    static void tpch(Run run) throws IOException {
        Path data = run.newFolder();
        TpchTables.generate(data, run.scale(), FILES_PER_TABLE);
        Map<String, SparkOrder> queries = new LinkedHashMap<>();
        for (int number : run.queries()) {
            queries.put("Query " + number, query(data, number));
        }
        compare(run, List.of(query(data, 3), query(data, 9), query(data, 13)), queries);
    }

    private static SparkOrder query(Path data, int number) throws IOException {
        List<String> statements = new ArrayList<>(TpchTables.sparkDeclarations(data));
        statements.add(TpchQueries.query(number));
        return SparkOrder.sql(statements);
    }

    private static void compare(Run run, List<SparkOrder> warmUp, Map<String, SparkOrder> jobs) throws IOException {
        try (ProcessCluster worker = run.startWorker();
                SparkContender spark = new SparkContender(run.newFolder(), List.of());
                SparkContender dovetail = new SparkContender(run.newFolder(), worker.workers())) {
            for (SparkOrder order : warmUp) {
                spark.run(order);
                dovetail.run(order);
            }
            List<Times> all = new ArrayList<>();
            for (Map.Entry<String, SparkOrder> job : jobs.entrySet()) {
                all.add(alternate(run, job.getValue(), spark, dovetail, all.size()));
                run.print("  %s: %s", job.getKey(), all.get(all.size() - 1));
            }
            if (all.size() > 1) {
                run.print(
                        "  All %d: %s",
                        all.size(),
                        new Times(
                                Samples.sum(Lists.transform(all, Times::spark)),
                                Samples.sum(Lists.transform(all, Times::dovetail))));
            }
        }
    }

    private static Times alternate(
            Run run, SparkOrder order, SparkContender spark, SparkContender dovetail, int firstTurn)
            throws IOException {
        Times times = new Times(new Samples(), new Samples());
        Set<String> answers = new HashSet<>();
        for (int turn = firstTurn; turn < firstTurn + run.rounds(); turn++) {
            for (SparkContender contender : turn % 2 == 0 ? List.of(spark, dovetail) : List.of(dovetail, spark)) {
                SparkOrder.Result result = contender.run(order);
                (contender.equals(spark) ? times.spark : times.dovetail).add(result.seconds());
                answers.add(result.answer());
            }
        }
        Verify.verify(answers.size() == 1, "The answers differ");
        Verify.verify(!answers.contains(""), "The answer is empty; raise --scale");
        return times;
    }
}
