package io.dovetail.worker.store;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;

import io.dovetail.api.wire.Protocol;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Grants a fixed number of bytes in the order of the requests, without blocking. Thread-safe. */
public final class MemoryPool {
    private record Request(int bytes, Runnable onGranted) {}

    private final long size;

    /** A linked queue shrinks again, which matters because every connection has pools. */
    private final Queue<Request> waiting = new ConcurrentLinkedQueue<>();

    private long free;

    /** The pool is never smaller than the largest frame, so every request can be met. */
    public MemoryPool(long bytes) {
        size = Math.max(bytes, Protocol.MAX_BLOCKS_BYTES);
        free = size;
    }

    /** {@code onGranted} runs on any thread, possibly inside this call. The caller must always release the bytes. */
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
