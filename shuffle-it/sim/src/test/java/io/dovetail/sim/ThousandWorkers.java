package io.dovetail.sim;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.ref.Reference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Writes the simulated figures of docs/sizing.md to {@code target/scale-MODE.txt}. It runs only when named. */
class ThousandWorkers {
    @ParameterizedTest
    @EnumSource
    void withFiveHundredJobs(ScaleRun.Mode mode) throws IOException {
        ScaleRun run = new ScaleRun(mode, 1_000, 500, 20_000);

        List<String> lines = new ArrayList<>();
        run.figures.forEach((figure, value) -> lines.add(line(figure.name(), value)));
        run.halt();
        long withAll = heapInUse();
        run.dropJobManager();
        long withOthers = heapInUse();
        lines.add(line("heap KB of the widest job's master", (withAll - withOthers) / 1024.0));
        int others = run.jobManagers();
        if (others > 0) {
            IntStream.range(0, others).forEach(i -> run.dropJobManager());
            lines.add(line("heap KB of each other master", (withOthers - heapInUse()) / 1024.0 / others));
        }
        Reference.reachabilityFence(run);
        Files.write(Path.of("target", "scale-" + mode.name().toLowerCase(Locale.ROOT) + ".txt"), lines);
    }

    private static String line(String name, double value) {
        return String.format(
                Locale.ROOT, "%-45s %,14.2f", name.toLowerCase(Locale.ROOT).replace('_', ' '), value);
    }

    private static long heapInUse() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
