package io.dovetail.testing;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.it.poll.Poll;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One run of a main class through {@code flink run}. Unless given a limit, it waits up to two minutes. */
public final class FlinkJob {
    private static final Pattern SUBMITTED = Pattern.compile("Job has been submitted with JobID (\\p{XDigit}{32})");

    private final ProcessCluster cluster;
    private final ChildProcess client;

    FlinkJob(ProcessCluster cluster, ChildProcess client) {
        this.cluster = cluster;
        this.client = client;
    }

    /** Waits until the main class has submitted a job, and returns the id of the first. */
    public String id() {
        await("a job to be submitted", () -> SUBMITTED.matcher(output()).find());
        Matcher submitted = SUBMITTED.matcher(output());
        return submitted.results().findFirst().orElseThrow().group(1);
    }

    /** Tells whether the main class is still running. */
    public boolean isRunning() {
        return client.isAlive();
    }

    /** Waits for a condition, and fails at once, with the cause, if the job ends without it. */
    public void await(String awaited, BooleanSupplier condition) {
        Poll.until(
                () -> {
                    boolean ended = !isRunning();
                    boolean holds = condition.getAsBoolean();
                    if (ended && !holds) {
                        throw new AssertionError(
                                "The job ended during the wait for " + awaited + "; see " + client.withLogTail());
                    }
                    return holds;
                },
                ChildProcess.TIMEOUT,
                () -> awaited + "; see " + client.withLogTail());
    }

    public void awaitSuccess() {
        awaitSuccess(ChildProcess.TIMEOUT);
    }

    public void awaitSuccess(Duration limit) {
        if (client.awaitExit(limit) != 0) {
            throw new AssertionError("The job failed; see " + client.withLogTail());
        }
    }

    /** Waits for the job to fail or be cancelled, and returns the client's output, which has the cause. */
    public String awaitFailure() {
        if (client.awaitExit() == 0) {
            throw new AssertionError("The job succeeded; see " + client.withLogTail());
        }
        return output();
    }

    /** Asks Flink to cancel the job, and does not wait. */
    public void cancel() {
        rest("/yarn-cancel");
    }

    /** Returns how many failures the current JobManager has handled for the job. Flink keeps the last 16. */
    public int failovers() {
        return rest("/exceptions").path("exceptionHistory").path("entries").size();
    }

    /** Gets {@code /jobs/ID} and then the path, which may be empty, from Flink's REST API. */
    public JsonNode rest(String path) {
        return cluster.rest("/jobs/" + id() + path);
    }

    /** Returns what the main class and Flink's client have printed. */
    public String output() {
        return client.log();
    }
}
