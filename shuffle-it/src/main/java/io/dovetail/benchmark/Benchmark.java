package io.dovetail.benchmark;

import com.google.common.base.Stopwatch;
import com.google.common.base.Throwables;
import com.google.common.io.MoreFiles;
import io.dovetail.it.tpch.TpchQueries;
import io.dovetail.testing.Minio;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** The command behind {@code ./benchmark}. It reads Linux's {@code /proc}. */
@Command(
        name = "benchmark",
        sortOptions = false,
        description = "Measures Dovetail on this machine, which should be idle.")
@SuppressWarnings("FieldCanBeFinal") // picocli sets them.
public final class Benchmark implements Callable<Integer> {
    @Spec
    @SuppressWarnings("NullAway.Init")
    private CommandSpec spec;

    @Parameters(paramLabel = "WORKLOAD", description = "Any of those below, run in the order given.")
    private List<Workload> workloads = List.of();

    @Option(names = "--rounds", paramLabel = "N", description = "Measured rounds. Default: each workload's own.")
    private @Nullable Integer rounds;

    @Option(
            names = "--scale",
            paramLabel = "X",
            description = "Multiplies the data; below 1, it thins out wide exchanges too. Default: 1.")
    private double scale = 1;

    @Option(names = "--queries", paramLabel = "N", split = ",", description = "For tpch and spark-tpch. Default: all.")
    private List<Integer> queries =
            IntStream.rangeClosed(1, TpchQueries.COUNT).boxed().toList();

    @Option(names = "--dir", paramLabel = "FOLDER", description = "Where the data goes. Default: the temporary folder.")
    private Path dir = Path.of(System.getProperty("java.io.tmpdir"));

    @Option(
            names = "--results",
            paramLabel = "FILE",
            description = "Keeps each job's latest ratio to Flink's own shuffle across runs.")
    private @Nullable Path results;

    @Option(names = "--chart", paramLabel = "FILE", description = "Draws those ratios as an SVG.")
    private @Nullable Path chart;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Prints this.")
    @SuppressWarnings("UnusedVariable")
    private boolean help;

    public static void main(String[] arguments) {
        System.exit(commandLine().execute(arguments));
    }

    static CommandLine commandLine() {
        CommandLine command = new CommandLine(new Benchmark()).registerConverter(Workload.class, Workload::named);
        command.getCommandSpec()
                .usageMessage()
                .width(120)
                .footerHeading("%nWorkloads:%n")
                .footer(Workload.help());
        return command;
    }

    @Override
    public Integer call() throws Exception {
        require(
                !workloads.isEmpty() || (results != null && chart != null),
                "Name a workload, or give both --results and --chart");
        require(rounds == null || rounds >= 1, "--rounds must be 1 or more");
        require(scale > 0 && scale <= 1_000, "--scale must be above 0, and 1000 at most");
        require(
                queries.stream().allMatch(query -> query >= 1 && query <= TpchQueries.COUNT),
                "--queries must be from 1 to " + TpchQueries.COUNT);
        require(Files.isDirectory(dir), "--dir must be an existing folder");
        require(Files.isDirectory(Path.of("/proc/self")), "The benchmarks need Linux");
        require(
                workloads.stream().noneMatch(Workload::needsMinio) || Minio.isInstalled(),
                "The workloads backup and overflow need minio on the PATH; conda-forge has it as minio-server");

        Ratios ratios = new Ratios(results);
        Path scratch = Files.createTempDirectory(dir, "dovetail-benchmark");
        int failures = runAll(scratch, ratios);
        if (chart != null) {
            Files.writeString(chart, RatioChart.draw(ratios.all()));
        }
        if (failures > 0) {
            spec.commandLine().getErr().println("Not all workloads passed. Their files and logs are in " + scratch);
            return 1;
        }
        MoreFiles.deleteRecursively(scratch);
        return 0;
    }

    private int runAll(Path scratch, Ratios ratios) {
        PrintWriter out = spec.commandLine().getOut();
        out.printf(
                Locale.ROOT,
                "%d cores, Java %s, scale %s. Figures are medians, with (least to most).%n",
                Runtime.getRuntime().availableProcessors(),
                Runtime.version(),
                scale);
        int failures = 0;
        try (Contenders contenders = new Contenders(scratch)) {
            for (Workload workload : workloads) {
                Run run = new Run(
                        workload.label(),
                        scratch,
                        rounds != null ? rounds : workload.rounds(),
                        scale,
                        queries,
                        contenders,
                        ratios,
                        out);
                run.print("%n%s: %s", workload.label(), workload.summary());
                Stopwatch watch = Stopwatch.createStarted();
                try {
                    workload.measure(run);
                    run.print(
                            "  Every answer was right. This took %d s.",
                            watch.elapsed().toSeconds());
                } catch (Exception | AssertionError e) {
                    failures++;
                    run.print("  FAILED: %s", Throwables.getStackTraceAsString(e));
                    contenders.stopAll();
                }
            }
        }
        return failures;
    }

    private void require(boolean condition, String message) {
        if (!condition) {
            throw new ParameterException(spec.commandLine(), message);
        }
    }
}
