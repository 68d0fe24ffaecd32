package io.dovetail.worker.server;

import io.dovetail.api.net.Loop;
import io.dovetail.worker.store.MemoryPool;

/** A connection's way into a disk's memory. It has a limit of its own, so that one stalled client cannot take all. */
final class Allowance {
    private final Loop loop;
    private final MemoryPool own;
    private final MemoryPool shared;

    Allowance(Loop loop, long limitBytes, MemoryPool shared) {
        this.loop = loop;
        this.own = new MemoryPool(limitBytes);
        this.shared = shared;
    }

    /** {@code onGranted} runs on the loop, from a later task. */
    void acquire(int bytes, Runnable onGranted) {
        own.acquire(bytes, () -> shared.acquire(bytes, () -> loop.execute(onGranted)));
    }

    void release(int bytes) {
        shared.release(bytes);
        own.release(bytes);
    }
}
