package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.block.Block;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How far a channel has been read, and what has gone wrong with it. It means the same on every copy. */
final class ChannelProgress {
    static final long NOT_SEARCHING = Long.MAX_VALUE;

    /** Ten minutes of retries or more. The wait needs an end, as a task's paused input may hold what it waits for. */
    private static final int MAX_BUSY_ANSWERS = 2_400;

    final SubpartitionRange range;

    /** Every block of this channel before this number has been delivered. */
    int nextBlock;

    /** Time spent on this channel without progress. Time in which the consumer wanted nothing does not count. */
    long retryMillis;

    /** Time for which a worker that restarts was waited for, which is no trouble. */
    long restartWaitMillis;

    /** When the current search for a worker began. What workers said before that proves no loss. */
    long searchingSince = NOT_SEARCHING;

    /** Null if this reader has asked no worker yet, since all were known to be failing. */
    @Nullable
    String lastProblem;

    private Map<Endpoint, Long> failedAt = Map.of();
    private int busyAnswers;

    ChannelProgress(SubpartitionRange range) {
        this.range = range;
    }

    /** Earlier failures no longer count, since the worker that failed may be the only one left next time. */
    void onProgress() {
        retryMillis = 0;
        restartWaitMillis = 0;
        busyAnswers = 0;
        failedAt = Map.of();
    }

    /** A worker that is only busy has not lost the partition, and making it again would add to its load. */
    void onBusy() {
        if (++busyAnswers <= MAX_BUSY_ANSWERS) {
            retryMillis = 0;
        }
    }

    /** A stall can outlast the whole wait, so the first one leaves the time to look for another copy. */
    void onStalled(long millis) {
        long wait = range.job().waitMillis();
        retryMillis = retryMillis < wait ? Math.min(wait, retryMillis + millis) : retryMillis + millis;
    }

    void onFailure(Endpoint worker, long now, String problem) {
        if (failedAt.isEmpty()) {
            failedAt = new HashMap<>();
        }
        failedAt.put(worker, now);
        lastProblem = "worker " + worker + ": " + problem;
    }

    /** Whether the master should hear that this reader cannot get the partition. It knows which workers restart. */
    boolean isOverdue() {
        return retryMillis + restartWaitMillis >= range.job().waitMillis();
    }

    boolean hasFailedAt(Endpoint worker) {
        return failedAt.containsKey(worker);
    }

    boolean hasFailedSince(Endpoint worker, long time) {
        Long at = failedAt.get(worker);
        return at != null && at >= time;
    }

    /** Whether a sound block is one that this channel should get next. */
    boolean accepts(int subpartition, int number) {
        return number >= nextBlock
                && (subpartition == Block.BROADCAST || (subpartition >= range.first() && subpartition <= range.last()));
    }
}
