package io.dovetail.testing.internal;

import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.internal.JobFiles.Event;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One run of a batch job whose answer is known, seen from outside: it holds tasks, counts their attempts and checks
 * every byte. {@link SelfCheckingPipeline} is the part that runs in Flink.
 */
public final class SelfCheckingJob {
    private final Shape shape;
    private final JobFiles jobFiles;

    /** Keeps its files in a new directory below the given one. */
    public SelfCheckingJob(Path parentFolder, Shape shape) {
        this.shape = shape;
        try {
            this.jobFiles = new JobFiles(Files.createTempDirectory(parentFolder.toAbsolutePath(), "job-")
                    .toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public FlinkJob submitTo(ProcessCluster cluster) {
        return submitTo(cluster, Map.of());
    }

    public FlinkJob submitTo(ProcessCluster cluster, Map<String, String> jobSettings) {
        List<String> arguments = new ArrayList<>(List.of(jobFiles.folder().getPath()));
        arguments.addAll(shape.toArguments());
        return cluster.submit(SelfCheckingPipeline.Main.class, jobSettings, arguments);
    }

    /** From now on, stops the tasks of a stage at the point that {@link Stage} names. */
    public void hold(Stage stage) {
        jobFiles.setHold(stage, true);
    }

    public void release(Stage stage) {
        jobFiles.setHold(stage, false);
    }

    /** Returns how many attempts have been held so far, whether or not they still are. */
    public int held(Stage stage) {
        return jobFiles.reports(Event.HELD, stage).size();
    }

    public int attempts(Stage stage) {
        return jobFiles.reports(Event.STARTED, stage).size();
    }

    /** Returns the attempts beyond each task's first. */
    public int reruns(Stage stage) {
        List<Integer> started = jobFiles.reports(Event.STARTED, stage);
        return started.size() - Set.copyOf(started).size();
    }

    /** Returns how many producers or consumers have seen their last record. Flink marks them finished soon after. */
    public int finished(Stage stage) {
        return Set.copyOf(jobFiles.reports(Event.FINISHED, stage)).size();
    }

    /** Throws an {@link AssertionError} unless the consumers received every record once and intact. */
    public void verify() {
        List<Tally> tallies = jobFiles.tallies();
        if (tallies.isEmpty() || (shape.consumers() > 0 && tallies.size() != shape.consumers())) {
            throw new AssertionError(tallies.size() + " consumers finished in " + shape);
        }
        Tally expected = Tally.ofFirst(shape.records());
        List<Tally> wholes = shape.exchange() == Shape.Exchange.BROADCAST
                ? tallies
                : List.of(tallies.stream().reduce(Tally.NOTHING, Tally::plus));
        for (Tally received : wholes) {
            if (!received.equals(expected)) {
                throw new AssertionError("Wrong answer: received " + received + " instead of " + expected);
            }
        }
    }

    Shape shape() {
        return shape;
    }

    JobFiles jobFiles() {
        return jobFiles;
    }
}
