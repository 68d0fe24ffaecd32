package io.dovetail.api.client;

import io.dovetail.api.block.Block;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Keeps frames until every replica has stored them, then frees them. Confined to the loop, except as noted. */
final class UnackedFrames {
    /** Each frame counts as at least this many bytes, which also bounds the number of tiny frames. */
    private static final int MIN_RESERVED_BYTES = 16 * 1024;

    private final MemoryBudget memory;
    private final AtomicLong borrowed = new AtomicLong();
    private final Deque<Entry> entries = new ArrayDeque<>();
    private volatile long roundTripMillis;
    private int start;
    private int end;
    private long bytesBeforeStart;
    private long bytes;

    /** Whole blocks of one partition, up to but not including block {@code end}. */
    record Frame(ByteBuf bytes, int end) {
        static Frame of(ByteBuf blocks) {
            int last = blocks.readerIndex();
            for (int at = last; at < blocks.writerIndex(); at += Block.length(blocks, at)) {
                last = at;
            }
            return new Frame(blocks, Block.number(blocks, last) + 1);
        }
    }

    /** A frame, with a future that lets the producer continue once the frame's memory is reserved or freed. */
    static final class Entry {
        final Frame frame;
        final CompletableFuture<Void> writable = new CompletableFuture<>();
        private final int reservedBytes;
        private boolean reserved;

        private Entry(Frame frame) {
            this.frame = frame;
            this.reservedBytes = Math.max(MIN_RESERVED_BYTES, frame.bytes().capacity());
        }
    }

    UnackedFrames(MemoryBudget memory) {
        this.memory = memory;
    }

    /** Runs on the producer's thread. The entry must then be passed to {@link #add} or {@link #discard}. */
    Entry prepare(ByteBuf blocks) {
        Entry entry = new Entry(Frame.of(blocks));
        tryReserve(entry);
        return entry;
    }

    private void tryReserve(Entry entry) {
        long held = borrowed.get();
        boolean fits = held + entry.reservedBytes <= memory.limitFor(held, roundTripMillis);
        if (!entry.reserved && fits && memory.tryBorrow(entry.reservedBytes)) {
            borrowed.addAndGet(entry.reservedBytes);
            entry.reserved = true;
            entry.writable.complete(null);
        }
    }

    /** The longest round trip to a replica decides how many frames may be in flight. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the loop writes it.
    void onRoundTrip(long millis) {
        roundTripMillis = Math.max(roundTripMillis, millis);
    }

    void add(Entry entry) {
        entries.add(entry);
        bytes += entry.frame.bytes().readableBytes();
        end = entry.frame.end();
    }

    /** Returns the first block that is still held. A replica that lacks earlier ones must catch up from another. */
    int start() {
        return start;
    }

    int end() {
        return end;
    }

    /** Counts all frames so far, including the freed ones. */
    long bytes() {
        return bytes;
    }

    long bytesBeforeStart() {
        return bytesBeforeStart;
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    /** Whether the producer is waiting for memory. */
    boolean isFull() {
        return !entries.isEmpty() && !entries.getLast().reserved;
    }

    /** Returns the first frame that holds this block or a later one. */
    @Nullable
    Frame frameFrom(int block) {
        for (Entry entry : entries) {
            if (entry.frame.end() > block) {
                return entry.frame;
            }
        }
        return null;
    }

    void dropBefore(int block) {
        while (!entries.isEmpty() && entries.getFirst().frame.end() <= block) {
            Entry entry = entries.removeFirst();
            start = entry.frame.end();
            bytesBeforeStart += entry.frame.bytes().readableBytes();
            free(entry);
            entry.writable.complete(null);
        }
        if (!entries.isEmpty()) {
            tryReserve(entries.getLast());
        }
    }

    void discardAll(Throwable cause) {
        while (!entries.isEmpty()) {
            discard(entries.removeFirst(), cause);
        }
    }

    void discard(Entry entry, Throwable cause) {
        free(entry);
        entry.writable.completeExceptionally(cause);
    }

    private void free(Entry entry) {
        entry.frame.bytes().release();
        if (entry.reserved) {
            borrowed.addAndGet(-entry.reservedBytes);
            memory.giveBack(entry.reservedBytes);
        }
    }
}
