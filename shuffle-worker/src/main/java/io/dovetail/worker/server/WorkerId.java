package io.dovetail.worker.server;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/** A worker's id, which changes only if another running worker turns out to have the same one. Thread-safe. */
public final class WorkerId {
    final long incarnation;
    private final LongConsumer record;
    private final AtomicLong value;

    /**
     * Starts with the id that the data directories hold. {@code incarnation} is random for each start of the worker,
     * and is also the id to change to. {@code record} writes a new id to the directories, and must not block.
     */
    public WorkerId(long id, long incarnation, LongConsumer record) {
        this.value = new AtomicLong(id);
        this.incarnation = incarnation;
        this.record = record;
    }

    long value() {
        return value.get();
    }

    /** Returns whether the id changed, which happens at most once. */
    boolean changeFrom(long shared) {
        boolean changes = shared != incarnation && value.compareAndSet(shared, incarnation);
        if (changes) {
            record.accept(incarnation);
        }
        return changes;
    }
}
