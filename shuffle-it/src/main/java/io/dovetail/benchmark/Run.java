package io.dovetail.benchmark;

import com.google.errorprone.annotations.FormatMethod;
import io.dovetail.testing.ProcessCluster;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** What one workload is given: the options, the shared clusters, and where its figures go. */
record Run(
        String name,
        Path scratch,
        int rounds,
        double scale,
        List<Integer> queries,
        Contenders contenders,
        Ratios ratios,
        PrintWriter out) {
    /** Where a temporary cluster or worker may keep its files. */
    Path newFolder() throws IOException {
        return Files.createTempDirectory(scratch, name);
    }

    /** One worker with the launcher's own memory limits. */
    ProcessCluster startWorker() throws IOException {
        return ProcessCluster.in(newFolder())
                .fullSpeed()
                .withoutFlink()
                .workers(1)
                .workerJvmFlags(Processes.LOG_COLLECTIONS)
                .start();
    }

    int scaled(int count) {
        return Math.toIntExact(Math.max(1, Math.round(count * scale)));
    }

    /** One side of a square exchange, so that its slices grow as the scale does. */
    int scaledSide(int tasks) {
        return (int) Math.max(2, Math.round(tasks * Math.sqrt(scale)));
    }

    @FormatMethod
    void print(String format, Object... values) {
        out.println(String.format(Locale.ROOT, format, values));
        out.flush();
    }
}
