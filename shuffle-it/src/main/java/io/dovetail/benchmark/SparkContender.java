package io.dovetail.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Verify;
import io.dovetail.testing.WorkerProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A running Spark application of two one-core executors, which takes one job at a time. */
final class SparkContender implements AutoCloseable {
    private final Path log;
    private final List<WorkerProcess> workers;
    private final Process driver;

    /** Without workers it uses Spark's own shuffle. The driver ends with its input, and so with this JVM. */
    SparkContender(Path folder, List<WorkerProcess> workers) throws IOException {
        this.log = folder.resolve("driver.log");
        this.workers = workers;
        String launcher = requireNonNull(System.getProperty("dovetail.benchmark.spark"), "Start this with ./benchmark");
        List<String> words = new ArrayList<>(List.of(launcher, "BenchmarkDriver", folder.toString()));
        workers.forEach(worker -> words.add(worker.address()));
        this.driver = new ProcessBuilder(words).redirectError(log.toFile()).start();
    }

    SparkOrder.Result run(SparkOrder order) throws IOException {
        long writtenBefore = writtenByWorkers();
        driver.outputWriter(UTF_8).append(order.toLine()).append('\n').flush();
        String line = driver.inputReader(UTF_8).readLine();
        Verify.verify(line != null, "The driver failed; see %s", log);
        Verify.verify(workers.isEmpty() || writtenByWorkers() > writtenBefore, "The workers got nothing");
        return SparkOrder.Result.parse(line);
    }

    private long writtenByWorkers() throws IOException {
        long bytes = 0;
        for (WorkerProcess worker : workers) {
            bytes += new ObjectMapper()
                    .readTree(worker.http("GET", "/workers"))
                    .findPath("bytes-written")
                    .asLong();
        }
        return bytes;
    }

    @Override
    public void close() throws IOException {
        driver.getOutputStream().close();
        driver.onExit().join();
    }
}
