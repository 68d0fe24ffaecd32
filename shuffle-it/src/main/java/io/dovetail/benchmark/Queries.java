package io.dovetail.benchmark;

import com.google.common.base.Verify;
import com.google.common.collect.Lists;
import io.dovetail.benchmark.Jobs.Job;
import io.dovetail.benchmark.Jobs.Times;
import io.dovetail.it.tpch.TpchQueries;
import io.dovetail.it.tpch.TpchTables;
import io.dovetail.testing.FlinkRuntime;
import io.dovetail.testing.ProcessCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;

/** The workloads that run Flink SQL. Both shuffles must give the same rows. */
final class Queries {
    private static final int TASKS = 8;
    private static final int JOIN_ROWS = 8_000_000;

    private Queries() {}

    static void tpch(Run run) throws IOException {
        Path data = run.newFolder();
        Path warmUpData = run.newFolder();
        TpchTables.generate(data, run.scale(), TASKS);
        TpchTables.generate(warmUpData, Math.max(0.01, run.scale() / 10), TASKS);
        try (Contender flink = start(run, "flink", ProcessCluster.Builder::withoutDovetail);
                Contender dovetail = start(run, "dovetail", plan -> plan)) {
            for (int number : List.of(3, 9, 13)) {
                tpchQuery(warmUpData, number).runOn(flink);
                tpchQuery(warmUpData, number).runOn(dovetail);
            }
            List<Times> all = new ArrayList<>();
            for (int number : run.queries()) {
                run.print("  Query %d", number);
                all.add(Jobs.alternate(run, tpchQuery(data, number), flink, dovetail));
            }
            Times total = new Times(
                    Samples.sum(Lists.transform(all, Times::base)), Samples.sum(Lists.transform(all, Times::last)));
            run.print(
                    "  All %d queries: flink %s s, dovetail %s s, ratio %s",
                    all.size(), total.base(), total.last(), total.ratio());
            run.ratios().put(run.name(), total.ratio());
        }
    }

    private static Job tpchQuery(Path data, int number) throws IOException {
        List<String> statements = new ArrayList<>(TpchTables.declarations(data));
        statements.add(TpchQueries.query(number));
        return contender -> contender.query(statements);
    }

    /** One key has half of the rows of the join. */
    static void skewedJoin(Run run) throws IOException {
        int rows = run.scaled(JOIN_ROWS);
        int keys = Math.max(1, rows / 10);
        List<String> statements =
                List.of(sequence(run, "sales", rows), sequence(run, "items", keys), """
                SELECT SUM(sold), SUM(revenue) FROM (
                  SELECT COUNT(*) sold, SUM(3 * items.id + 1) revenue
                  FROM sales JOIN items ON IF(MOD(sales.id, 2) = 0, 0, MOD(sales.id, %d)) = items.id
                  GROUP BY MOD(sales.id, 1000))""".formatted(keys));
        long revenue = LongStream.range(0, rows)
                .map(sale -> 3 * (sale % 2 == 0 ? 0 : sale % keys) + 1)
                .sum();
        String expected = "+I[" + rows + ", " + revenue + "]";
        Job job = contender -> {
            Contender.Result result = contender.query(statements);
            Verify.verify(result.answer().equals(expected), "The answer is %s, not %s", result.answer(), expected);
            return result;
        };
        try (Contender flink = start(run, "flink", ProcessCluster.Builder::withoutDovetail);
                Contender dovetail = start(run, "dovetail", plan -> plan)) {
            job.runOn(flink);
            job.runOn(dovetail);
            run.ratios()
                    .put(run.name(), Jobs.alternate(run, job, flink, dovetail).ratio());
        }
    }

    /** Writes a table of the numbers below {@code rows}, and returns the statement that declares it. */
    private static String sequence(Run run, String table, int rows) throws IOException {
        Path folder = run.newFolder();
        for (int part = 0; part < TASKS; part++) {
            LongStream numbers = LongStream.range((long) rows * part / TASKS, (long) rows * (part + 1) / TASKS);
            Files.write(
                    folder.resolve(part + ".csv"),
                    numbers.mapToObj(Long::toString).toList());
        }
        return TpchTables.csvTable(table, "id BIGINT", folder);
    }

    private static Contender start(Run run, String name, UnaryOperator<ProcessCluster.Builder> changes)
            throws IOException {
        FlinkRuntime runtime = FlinkRuntime.fromClassPathFile(Path.of(System.getProperty("dovetail.benchmark.sql")));
        return run.contenders()
                .start(name, plan -> changes.apply(plan.flink(runtime).set("parallelism.default", TASKS)));
    }
}
