package io.dovetail.api.client;

import io.dovetail.api.block.Block;
import java.util.Collection;

/**
 * Divides a reader's memory among its fetches as credit. One block needs no budget, so every reader can always advance;
 * the window doubles as the consumer recycles blocks. Confined to the client's loop.
 */
final class ReadWindow {
    private static final long MIN_WINDOW_BYTES = Block.MAX_BYTES;
    private static final long INITIAL_BORROW_BYTES = 512 * 1024;
    private static final long MIN_BYTES_PER_FETCH = 128 * 1024;
    private static final int MAX_FETCHES = 8;

    /** A step of this size is granted at once, since holding back more credit would leave the link idle. */
    private static final long LARGE_STEP_BYTES = 768 * 1024;

    private final MemoryBudget memory;
    private long borrowed;
    private long queued;
    private long roundTripMillis;

    ReadWindow(MemoryBudget memory) {
        this.memory = memory;
    }

    void grow() {
        long extra = Math.min(
                Math.max(INITIAL_BORROW_BYTES, borrowed), memory.limitFor(borrowed, roundTripMillis) - borrowed);
        if (extra > 0 && memory.tryBorrow(extra)) {
            borrowed += extra;
        }
    }

    /** The longest round trip to a worker decides how far the window may grow. */
    void onRoundTrip(long millis) {
        roundTripMillis = Math.max(roundTripMillis, millis);
    }

    int maxFetches() {
        return (int) Math.max(1, Math.min(MAX_FETCHES, borrowed / MIN_BYTES_PER_FETCH));
    }

    void onQueued(int bytes) {
        queued += bytes;
    }

    void onConsumed(int bytes) {
        queued -= bytes;
        // The limit falls when other tasks start. Only consumed bytes are sure to be unused.
        long excess = Math.min(bytes, borrowed - memory.limitFor(borrowed, roundTripMillis));
        if (excess > 0) {
            borrowed -= excess;
            memory.giveBack(excess);
        } else {
            grow();
        }
    }

    /** Tops up each fetch to an equal share, in steps large enough to be worth a message. */
    void grant(Collection<FetchRequest> fetches) {
        long size = MIN_WINDOW_BYTES + borrowed;
        long share = size / Math.max(1, fetches.size());
        // Without a measurable round trip, half of the window lasts until the worker has answered.
        long minStep = roundTripMillis == 0 ? share / 2 : Math.min(share / 4, LARGE_STEP_BYTES);
        long free = size - queued;
        for (FetchRequest fetch : fetches) {
            free -= Math.max(0, fetch.credit());
        }
        for (FetchRequest fetch : fetches) {
            long step = Math.min(free, share - Math.max(0, fetch.credit()));
            boolean isDue = step >= minStep || (fetch.credit() <= 0 && queued == 0);
            if (fetch.isOpen() && step > 0 && isDue) {
                free -= step;
                fetch.grant(Math.toIntExact(step - Math.min(0, fetch.credit())));
            }
        }
    }

    void close() {
        memory.giveBack(borrowed);
        borrowed = 0;
    }
}
