package io.dovetail.api.client;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The direct memory that the writers and readers of a process share. None of them ever waits for it: each can proceed
 * with one frame that is not counted here, and borrowing only makes it faster. Thread-safe.
 */
public final class MemoryBudget {
    /** What one stream may have in flight on a short link. */
    private static final long MAX_SHARE = 4 << 20;

    /** Added to the share. It is twice what 10 Gbit/s carries, since frames also wait behind each other. */
    private static final long BYTES_PER_ROUND_TRIP_MILLI = 2_500_000;

    /** What one writer or reader may borrow on any link. */
    final long share;

    private final long size;
    private final long bytesPerTask;

    private final AtomicLong free;

    /** {@code tasks} is the expected number of concurrent tasks. */
    public MemoryBudget(long bytes, int tasks) {
        this.free = new AtomicLong(bytes);
        this.size = bytes;
        this.bytesPerTask = bytes / Math.max(1, tasks);
        this.share = Math.min(MAX_SHARE, bytesPerTask);
    }

    public long freeBytes() {
        return free.get();
    }

    /**
     * Returns how much one stream may borrow in all. A long link needs more than the share. A stream then also gets
     * what other tasks do not use, but leaves them a quarter of the budget.
     */
    long limitFor(long borrowed, long roundTripMillis) {
        long available = Math.max(bytesPerTask, borrowed + free.get() - size / 4);
        return Math.max(share, Math.min(available, share + roundTripMillis * BYTES_PER_ROUND_TRIP_MILLI));
    }

    boolean tryBorrow(long bytes) {
        return free.getAndUpdate(left -> left >= bytes ? left - bytes : left) >= bytes;
    }

    void giveBack(long bytes) {
        free.addAndGet(bytes);
    }
}
