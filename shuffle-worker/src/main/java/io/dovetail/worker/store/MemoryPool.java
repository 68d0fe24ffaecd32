package io.dovetail.worker.store;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;

import io.dovetail.api.wire.Protocol;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Hands out a fixed number of bytes, first come first served, without blocking. Safe for all threads. */
public final class MemoryPool {
    private record Request(int bytes, Runnable onGranted) {}

    private final long size;

    /** Linked, so that a connection's pool keeps no room for the longest queue that it ever had. */
    private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();

    private long free;

    /** The pool is never smaller than the largest frame, so every request can be met. */
    public MemoryPool(long bytes) {
        size = Math.max(bytes, Protocol.MAX_BLOCKS_BYTES);
        free = size;
    }

    /**
     * {@code onGranted} runs on any thread, maybe inside this call. Whoever no longer wants the bytes releases them.
     */
    public void acquire(int bytes, Runnable onGranted) {
        checkArgument(bytes <= size, "%s bytes are more than the pool has", bytes);
        synchronized (this) {
            waiting.add(new Request(bytes, onGranted));
        }
        release(0);
    }

    public void release(int bytes) {
        List<Runnable> granted = new ArrayList<>();
        synchronized (this) {
            free += bytes;
            checkState(free <= size, "more was released than acquired");
            while (!waiting.isEmpty() && waiting.element().bytes <= free) {
                free -= waiting.element().bytes;
                granted.add(waiting.remove().onGranted);
            }
        }
        granted.forEach(Runnable::run);
    }

    public long size() {
        return size;
    }

    public synchronized boolean hasWaiters() {
        return !waiting.isEmpty();
    }

    public synchronized long usedBytes() {
        return size - free;
    }
}
