package io.dovetail.spark.driver;

import io.dovetail.api.history.JobState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Works out how an application ended. Spark seldom knows that, so the end of its last jobs decides. For one thread.
 */
final class EndState {
    private int latestJob = -1;
    private boolean hasLatestJobSucceeded = true;

    /** The latest job when the last failure came. Only a job that started after it shows that the application went on. */
    private int latestJobAtFailure;

    private @Nullable String failure;

    void onJobStart(int jobId) {
        latestJob = jobId;
        hasLatestJobSucceeded = false;
    }

    void onJobSucceeded(int jobId) {
        hasLatestJobSucceeded |= jobId == latestJob;
        failure = jobId > latestJobAtFailure ? null : failure;
    }

    /** A job that was cancelled does not count as failed. */
    void onJobFailed(String cause) {
        failure = cause;
        latestJobAtFailure = latestJob;
    }

    void onExit(int code) {
        if (code != 0 && failure == null) {
            failure = "The driver exited with status " + code;
        }
    }

    Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    JobState state() {
        if (failure != null) {
            return JobState.FAILED;
        }
        return hasLatestJobSucceeded ? JobState.FINISHED : JobState.CANCELED;
    }
}
