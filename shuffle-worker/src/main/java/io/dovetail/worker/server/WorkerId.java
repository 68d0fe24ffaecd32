package io.dovetail.worker.server;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

/** A worker's id, which changes only if another running worker turns out to have it too. Safe for all threads. */
public final class WorkerId {
    final long incarnation;
    private final LongConsumer record;
    private final AtomicLong value;

    /**
     * Starts with the id of the worker's folders.
     *
     * @param incarnation a random number for this start, which is also the id to change to
     * @param record writes a new id to the folders, and must not block
     */
    public WorkerId(long id, long incarnation, LongConsumer record) {
        this.value = new AtomicLong(id);
        this.incarnation = incarnation;
        this.record = record;
    }

    long value() {
        return value.get();
    }

    /** Returns whether the id changed, which it does once at most. */
    boolean changeFrom(long shared) {
        boolean changes = shared != incarnation && value.compareAndSet(shared, incarnation);
        if (changes) {
            record.accept(incarnation);
        }
        return changes;
    }
}
