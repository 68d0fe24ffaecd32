package io.dovetail.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.benchmark.Load.Routing;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

@EnabledOnOs(OS.LINUX)
class BenchmarkIT {
    private final StringWriter output = new StringWriter();

    @TempDir
    Path directory;

    @Test
    void measuresRealWorkersAndLeavesNoFiles() {
        int status = benchmark("slices", "recovery", "--scale", "0.0001", "--rounds", "1");

        assertThat(output.toString())
                .contains("400 slices", "getPartitionWithMetrics, 20 x 20")
                .containsPattern("read .* [1-9][\\d,]* disk reads");
        assertThat(status).as("%s", output).isZero();
        assertThat(directory).isEmptyDirectory();
    }

    @ParameterizedTest
    @EnumSource
    void theJobGivesTheExpectedSum(Routing routing) throws Exception {
        Load load = Load.parse(new Load(routing, 3, 1_000, 30, routing == Routing.HASH ? 3 : 1).words());
        StreamExecutionEnvironment environment = StreamExecutionEnvironment.createLocalEnvironment(1);
        environment.setRuntimeMode(RuntimeExecutionMode.BATCH);
        LoadPipeline.addTo(environment, load);

        assertThat(environment.execute().<Long>getAccumulatorResult(LoadPipeline.SUM))
                .isEqualTo(load.expectedSum())
                .isNotEqualTo(new Load(routing, 3, 999, 30).expectedSum());
    }

    @Test
    void killsFollowFromTheSeedAtTheirRate() {
        List<Preemption.Kill> kills = Preemption.schedule(1, 10, 1_000);
        assertThat(kills)
                .isEqualTo(Preemption.schedule(1, 10, 1_000))
                .isNotEqualTo(Preemption.schedule(2, 10, 1_000))
                .hasSizeBetween(90, 110);
        assertThat(kills).extracting(Preemption.Kill::taskManager).containsOnly(0, 1);
    }

    @Test
    void noticesAChangedByte() {
        byte[] record = new byte[100];
        TableData.fill(record, 8, 42);
        assertThat(TableData.matches(record, 8, 42)).isTrue();
        record[99]++;
        assertThat(TableData.matches(record, 8, 42)).isFalse();
    }

    @Test
    void drawsTheLatestRatiosOfEarlierRuns() throws Exception {
        Path results = directory.resolve("results.tsv");
        Path chart = directory.resolve("chart.svg");
        new Ratios(results).put("bulk", samples(3));
        new Ratios(results).put("a <b> & c", samples(2));
        new Ratios(results).put("bulk", samples(0.4, 0.5, 0.9));

        assertThat(benchmark("--results", results.toString(), "--chart", chart.toString()))
                .isZero();

        NodeList bars = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(chart.toFile())
                .getElementsByTagName("rect");
        assertThat(((Element) bars.item(1)).getAttribute("width")).isEqualTo("125.0");
        assertThat(((Element) bars.item(2)).getAttribute("width")).isEqualTo("500.0");
    }

    @Test
    void aSavedRatioIsDrawnAsItWasPrinted() throws IOException {
        Path results = directory.resolve("results.tsv");
        Samples ratio = samples(0.8547);
        new Ratios(results).put("thin", ratio);

        assertThat(ratio.toString()).startsWith("0.85 ");
        assertThat(RatioChart.draw(new Ratios(results).all())).contains(">0.85</text>");
    }

    @Test
    void doesNotOverwriteAFileThatHoldsSomethingElse() throws IOException {
        Path notes = Files.writeString(directory.resolve("notes.txt"), "mine");

        assertThat(benchmark("small", "--results", notes.toString())).isNotZero();
        assertThat(output.toString()).contains("is not a file of benchmark results");
        assertThat(notes).hasContent("mine");
    }

    @ParameterizedTest
    @CsvSource({"blk, blk", "--scale=0, --scale must", "--rounds=0, --rounds must", "--queries=23, --queries must"})
    void refusesABadArgument(String argument, String message) {
        assertThat(benchmark("small", argument)).isEqualTo(2);
        assertThat(output.toString()).contains(message);
    }

    private int benchmark(String... arguments) {
        PrintWriter printer = new PrintWriter(output, true);
        return Benchmark.commandLine()
                .setOut(printer)
                .setErr(printer)
                .execute(Stream.concat(Stream.of("--dir", directory.toString()), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    private static Samples samples(double... values) {
        Samples samples = new Samples();
        for (double value : values) {
            samples.add(value);
        }
        return samples;
    }
}
