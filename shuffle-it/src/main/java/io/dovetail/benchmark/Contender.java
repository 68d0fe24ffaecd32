package io.dovetail.benchmark;

import com.google.common.base.Verify;
import io.dovetail.it.poll.Poll;
import io.dovetail.testing.ChildProcess;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.WorkerProcess;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** A running cluster that takes one job at a time, and measures it. */
final class Contender implements AutoCloseable {
    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration JOB_LIMIT = Duration.ofHours(2);

    /** What a worker may keep on its disk between jobs. */
    private static final long IDLE_BYTES = 16 << 20;

    /** Memory is the peak resident size of one process of the kind; CPU time is that of all its processes. */
    record Result(
            double seconds,
            double taskManagerCpuSeconds,
            double workerCpuSeconds,
            double storedMegabytes,
            double taskManagerMegabytes,
            double workerMegabytes,
            String answer) {}

    private final String name;
    private final Path folder;
    private final ProcessCluster cluster;
    private final FlinkJob submitter;
    private int orders;

    Contender(String name, Path folder, ProcessCluster cluster) {
        this.name = name;
        this.folder = folder;
        this.cluster = cluster;
        this.submitter = cluster.submit(
                Submitter.class, Map.of(), List.of(folder.toAbsolutePath().toString()));
    }

    String name() {
        return name;
    }

    ProcessCluster cluster() {
        return cluster;
    }

    Result run(Load load) throws IOException {
        return run(load, () -> {});
    }

    /** Calls {@code atJobEnd} within a tenth of a second of the job's end, without waiting for its data to go. */
    Result run(Load load, Runnable atJobEnd) throws IOException {
        Result result = run(Submitter.LOAD, load.words(), atJobEnd);
        verifySum(load, result.answer());
        return result;
    }

    /** Calls {@code disturb} ten times a second until the job has finished, and returns the job's seconds. */
    double runDisturbed(Load load, Runnable disturb) throws IOException {
        Path receipt = submit(Submitter.LOAD, load.words());
        watchUntil(() -> Files.exists(receipt));
        String job = "/jobs/" + Submitter.read(receipt).get(0);
        watchUntil(() -> {
            if (hasFinished(job)) {
                return true;
            }
            disturb.run();
            return false;
        });
        verifySum(load, sumOf(job));
        return secondsOf(job);
    }

    private void verifySum(Load load, String sum) {
        Verify.verify(sum.equals("" + load.expectedSum()), "%s lost or doubled records of %s", name, load);
    }

    Result query(List<String> statements) throws IOException {
        return run(Submitter.SQL, statements, () -> {});
    }

    private Result run(String kind, List<String> words, Runnable atJobEnd) throws IOException {
        List<ChildProcess> all = new ArrayList<>(cluster.taskManagers());
        all.addAll(cluster.workers());

        for (ChildProcess process : all) {
            Processes.forgetPeak(process);
        }
        double taskManagerCpuBefore = Processes.cpuSeconds(cluster.taskManagers());
        double workerCpuBefore = Processes.cpuSeconds(cluster.workers());
        long writtenBefore = writtenByWorkers();

        Path receipt = submit(kind, words);
        long stored = watchUntil(() -> Files.exists(receipt));
        List<String> lines = Submitter.read(receipt);
        String job = "/jobs/" + lines.get(0);
        stored = Math.max(stored, watchUntil(() -> hasFinished(job)));
        atJobEnd.run();
        // Deleting is part of this job's cost, and must not slow the next.
        watchUntil(() -> storedBytes() < IDLE_BYTES);

        Verify.verify(cluster.workers().isEmpty() || writtenByWorkers() > writtenBefore, "The workers got nothing");
        return new Result(
                secondsOf(job),
                Processes.cpuSeconds(cluster.taskManagers()) - taskManagerCpuBefore,
                Processes.cpuSeconds(cluster.workers()) - workerCpuBefore,
                stored / 1e6,
                Processes.peakMegabytes(cluster.taskManagers()),
                Processes.peakMegabytes(cluster.workers()),
                kind.equals(Submitter.SQL) ? String.join("\n", lines.subList(1, lines.size())) : sumOf(job));
    }

    /** Returns where the receipt will appear. */
    private Path submit(String kind, List<String> words) throws IOException {
        Submitter.write(
                Submitter.order(folder, orders),
                Stream.concat(Stream.of(kind), words.stream()).toList());
        return Submitter.receipt(folder, orders++);
    }

    private double secondsOf(String job) {
        return cluster.rest(job).required("duration").asLong() / 1e3;
    }

    /** Returns the most bytes seen stored. Looking takes at most a hundredth of the time, however many files. */
    private long watchUntil(BooleanSupplier done) {
        long start = System.nanoTime();
        long nextLook = start;
        long most = 0;
        while (!done.getAsBoolean()) {
            Verify.verify(submitter.isRunning(), "The client of %s failed; see its log in %s", name, folder);
            long now = System.nanoTime();
            Verify.verify(now - start < JOB_LIMIT.toNanos(), "A job on %s is stuck", name);
            if (now - nextLook >= 0) {
                most = Math.max(most, storedBytes());
                nextLook = now + Math.min(100 * (System.nanoTime() - now), 10 * POLL.toNanos());
            }
            LockSupport.parkNanos(POLL.toNanos());
        }
        return most;
    }

    private boolean hasFinished(String job) {
        String status = cluster.rest(job + "/status").required("status").asText();
        if (status.equals("FAILED") || status.equals("CANCELED")) {
            throw new IllegalStateException("A job failed on " + name + ": "
                    + cluster.rest(job + "/exceptions").findPath("stacktrace").asText());
        }
        return status.equals("FINISHED");
    }

    private String sumOf(String job) {
        // Flink may answer from a view of the job that it cached before the end.
        Poll.until(() -> cluster.rest(job).path("state").asText().equals("FINISHED"), Duration.ofMinutes(1), () -> job);
        return cluster.rest(job + "/accumulators")
                .required("user-task-accumulators")
                .required(0)
                .required("value")
                .asText();
    }

    private long writtenByWorkers() {
        return cluster.workers().stream()
                .mapToLong(worker -> Processes.counter(worker.pid(), "io", "wchar"))
                .sum();
    }

    private long storedBytes() {
        long local = children(folder.resolve("tmp").toFile())
                .filter(each -> each.getName().startsWith("flink-netty-shuffle-"))
                .flatMap(Contender::children)
                .mapToLong(File::length)
                .sum();
        return local
                + cluster.workers().stream()
                        .mapToLong(WorkerProcess::bytesOnDisk)
                        .sum();
    }

    private static Stream<File> children(File parent) {
        return Stream.ofNullable(parent.listFiles()).flatMap(Arrays::stream);
    }

    @Override
    public void close() {
        cluster.close();
    }
}
