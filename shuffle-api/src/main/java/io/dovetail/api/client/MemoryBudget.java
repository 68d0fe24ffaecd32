package io.dovetail.api.client;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The direct memory that the writers and readers of a process share. None of them ever waits for it: each can proceed
 * with one frame that is not counted here, and borrowing only makes it faster. Thread-safe.
 */
public final class MemoryBudget {
    /** Enough for a link of 800 MB/s with a round trip of 10 ms. */
    private static final long MAX_SHARE = 8 << 20;

    /** The most that one writer or reader should borrow. */
    final long share;

    private final AtomicLong free;

    /** {@code tasks} is the expected number of concurrent tasks. */
    public MemoryBudget(long bytes, int tasks) {
        this.free = new AtomicLong(bytes);
        this.share = Math.min(MAX_SHARE, bytes / Math.max(1, tasks));
    }

    public long freeBytes() {
        return free.get();
    }

    boolean tryBorrow(long bytes) {
        return free.getAndUpdate(left -> left >= bytes ? left - bytes : left) >= bytes;
    }

    void giveBack(long bytes) {
        free.addAndGet(bytes);
    }
}
