package io.dovetail.api.block;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Appends the blocks of one partition to its frames, in order, and encodes the large ones on {@link CodecThreads}. It
 * copies those to the heap, so no thread can touch memory that the task has freed. For the task's thread only.
 */
public final class ParallelEncoder {
    /** Each takes 130 KB of heap. */
    private static final int MAX_PENDING_BLOCKS = 8;

    public interface Frames {
        /** Returns the frame that takes the next block, with space for this much content. */
        ByteBuf nextFor(int contentLength) throws IOException;
    }

    private record Slot(BlockEncoder encoder, ByteBuffer content, ByteBuf block) {}

    private final BlockEncoder encoder;
    private final CodecThreads threads;
    private final Frames frames;
    private final WorkAhead<Slot> pending;
    private final Deque<Slot> free = new ArrayDeque<>();

    public ParallelEncoder(BlockEncoder encoder, CodecThreads threads, Frames frames) {
        this.encoder = encoder;
        this.frames = frames;
        this.threads = threads;
        this.pending = new WorkAhead<>(threads);
    }

    /** The caller may reuse the content at once. The block is in a frame after {@link #flush} at the latest. */
    public void append(int subpartition, boolean event, ByteBuffer content) throws IOException {
        // The small last block of a subpartition should not make the task wait for all pending ones.
        boolean isWorthIt = encoder.isSlow(content.remaining()) || hasPending();
        if (isWorthIt && threads.areAvailable()) {
            submit(subpartition, event, content);
            if (pending.size() >= MAX_PENDING_BLOCKS) {
                appendOldest();
            }
        } else {
            flush();
            encoder.append(frames.nextFor(content.remaining()), subpartition, event, content);
        }
    }

    public void flush() throws IOException {
        while (hasPending()) {
            appendOldest();
        }
    }

    private void submit(int subpartition, boolean event, ByteBuffer content) {
        Slot slot = free.isEmpty() ? newSlot() : free.pop();
        slot.content.clear().put(content.duplicate()).flip();
        int number = encoder.takeNumber();
        pending.submit(() -> {
            slot.encoder.append(slot.block.clear(), number, subpartition, event, slot.content);
            return slot;
        });
    }

    private Slot newSlot() {
        byte[] block = new byte[BlockEncoder.capacityFor(Block.MAX_CONTENT_BYTES)];
        return new Slot(
                encoder.newSibling(), ByteBuffer.allocate(Block.MAX_CONTENT_BYTES), Unpooled.wrappedBuffer(block));
    }

    boolean hasPending() {
        return pending.size() > 0;
    }

    private void appendOldest() throws IOException {
        Slot slot = pending.take();
        frames.nextFor(Block.contentLength(slot.block, 0)).writeBytes(slot.block);
        free.push(slot);
    }
}
