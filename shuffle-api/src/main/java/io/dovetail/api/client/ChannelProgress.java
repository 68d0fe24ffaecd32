package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.block.Block;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A channel's read position, which is valid on every replica, and its failures. Confined to the client's loop. */
final class ChannelProgress {
    static final long NOT_SEARCHING = Long.MAX_VALUE;

    /** At least ten minutes of retries. A limit is needed, as the task's own paused input may hold the memory. */
    private static final int MAX_BUSY_ANSWERS = 2_400;

    final SubpartitionRange range;

    /** Every block of this channel before this number has been delivered. */
    int nextBlock;

    /** Time without progress, excluding any in which the consumer granted no credit. */
    long retryMillis;

    /** Time spent waiting for a restarting worker, which is not counted in {@link #retryMillis}. */
    long restartWaitMillis;

    /** When the current search for a worker began. Answers to earlier lookups do not prove a loss. */
    long searchingSince = NOT_SEARCHING;

    /** Null if the reader has contacted no worker yet, because all were known to be failing. */
    @Nullable
    Endpoint lastWorker;

    /** The failure at {@link #lastWorker}. */
    String lastProblem = "";

    /** While the producer may still run, its partition is rightly missing, and no time counts against any limit. */
    boolean awaitsProducer;

    private Map<Endpoint, Long> failedAt = Map.of();
    private int busyAnswers;

    ChannelProgress(SubpartitionRange range, boolean awaitsProducer) {
        this.range = range;
        this.awaitsProducer = awaitsProducer;
    }

    void onProducerEnded() {
        if (awaitsProducer) {
            awaitsProducer = false;
            retryMillis = 0;
            restartWaitMillis = 0;
        }
    }

    /** Forgets earlier failures, since a worker that failed may be the only one left next time. */
    void onProgress() {
        awaitsProducer = false;
        retryMillis = 0;
        restartWaitMillis = 0;
        busyAnswers = 0;
        failedAt = Map.of();
    }

    /** Resets the retry time: a busy worker still has the partition, and recomputing it would add to the load. */
    void onBusy() {
        if (++busyAnswers <= MAX_BUSY_ANSWERS) {
            retryMillis = 0;
        }
    }

    /** Adds a stall to the retry time, at first only up to the job's wait, so that another replica is still tried. */
    void onStalled(long millis) {
        long wait = range.job().waitMillis();
        retryMillis = retryMillis < wait ? Math.min(wait, retryMillis + millis) : retryMillis + millis;
    }

    void onFailure(Endpoint worker, long now, String problem) {
        if (failedAt.isEmpty()) {
            failedAt = new HashMap<>();
        }
        failedAt.put(worker, now);
        lastWorker = worker;
        lastProblem = problem;
    }

    /** Whether to report the partition to the master as missed. The master itself allows for restarting workers. */
    boolean isOverdue() {
        return !awaitsProducer && retryMillis + restartWaitMillis >= range.job().waitMillis();
    }

    boolean hasFailedAt(Endpoint worker) {
        return failedAt.containsKey(worker);
    }

    boolean hasFailedSince(Endpoint worker, long time) {
        return failedAt.getOrDefault(worker, Long.MIN_VALUE) >= time;
    }

    /** Whether a valid block belongs to this channel and has not been delivered yet. */
    boolean accepts(int subpartition, int number) {
        return number >= nextBlock
                && (subpartition == Block.BROADCAST || (subpartition >= range.first() && subpartition <= range.last()));
    }
}
