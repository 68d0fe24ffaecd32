package io.dovetail.api.block;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Encodes the large blocks of one partition on {@link CodecThreads}, and returns them in order. It copies blocks to the
 * heap, so no thread can touch memory that the task has freed. For the task's thread only.
 */
public final class ParallelEncoder {
    /** Each takes 130 KB of heap. */
    private static final int MAX_PENDING_BLOCKS = 8;

    private record Slot(BlockEncoder encoder, ByteBuffer content, ByteBuf block) {}

    private final BlockEncoder encoder;
    private final CodecThreads threads;
    private final WorkAhead<Slot> pending;
    private final Deque<Slot> free = new ArrayDeque<>();

    public ParallelEncoder(BlockEncoder encoder, CodecThreads threads) {
        this.encoder = encoder;
        this.threads = threads;
        this.pending = new WorkAhead<>(threads);
    }

    /** If this returns false, the caller takes all pending blocks, and then encodes the content itself. */
    public boolean trySubmit(int subpartition, boolean event, ByteBuffer content) {
        // The small last block of a subpartition should not make the task wait for all pending ones.
        boolean isWorthIt = encoder.isSlow(content.remaining()) || hasPending();
        if (!isWorthIt || !threads.areAvailable()) {
            return false;
        }
        Slot slot = free.isEmpty() ? newSlot() : free.pop();
        slot.content.clear().put(content.duplicate()).flip();
        int number = encoder.takeNumber();
        pending.submit(() -> {
            slot.encoder.append(slot.block.clear(), number, subpartition, event, slot.content);
            return slot;
        });
        return true;
    }

    private Slot newSlot() {
        byte[] block = new byte[BlockEncoder.capacityFor(Block.MAX_CONTENT_BYTES)];
        return new Slot(
                encoder.newSibling(), ByteBuffer.allocate(Block.MAX_CONTENT_BYTES), Unpooled.wrappedBuffer(block));
    }

    public boolean hasPending() {
        return pending.size() > 0;
    }

    public boolean isFull() {
        return pending.size() >= MAX_PENDING_BLOCKS;
    }

    /** Returns the oldest pending block. Its buffer needs no release, and is valid until the next submission. */
    public ByteBuf take() throws IOException {
        Slot slot = pending.take();
        free.push(slot);
        return slot.block;
    }
}
