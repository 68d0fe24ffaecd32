package io.dovetail.flink.task;

import com.google.common.math.IntMath;
import io.dovetail.api.block.Block;
import io.dovetail.api.block.CodecThreads;
import io.dovetail.api.block.WorkAhead;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.runtime.io.network.buffer.BufferRecycler;
import org.jspecify.annotations.Nullable;

/**
 * Decompresses the blocks of one frame after another, into the heap memory that Flink reads. While {@link CodecThreads}
 * are available, they work a few large blocks ahead of the task. The gate's lock guards all but the recycler.
 */
final class BlockDecompressor {
    /** One block is decompressed in about the time that waking a thread takes. */
    private static final int BLOCKS_PER_STEP = 4;

    private static final int MAX_STEPS_AHEAD = 3;

    /** Flink recycles a buffer before it asks for the next, so few segments serve all blocks. */
    private final BlockingDeque<MemorySegment> spare =
            new LinkedBlockingDeque<>(BLOCKS_PER_STEP * (MAX_STEPS_AHEAD + 1));

    final BufferRecycler recycler = spare::offerFirst;

    private final CodecThreads threads;
    private final WorkAhead<List<Content>> ahead;
    private final Deque<Content> ready = new ArrayDeque<>();

    /** Where the blocks begin that are not yet in {@link #ready} or {@link #ahead}. */
    private int offset;

    /** A failure is kept with its block, so that it is blamed on the right channel. */
    private record Content(MemorySegment memory, @Nullable IOException failure) {}

    BlockDecompressor(CodecThreads threads) {
        this.threads = threads;
        this.ahead = new WorkAhead<>(threads);
    }

    /** Returns the content of the frame's next block. The frame must stay allocated until {@link #endFrame}. */
    MemorySegment next(ByteBuf frame) throws IOException {
        if (ready.isEmpty() && ahead.size() > 0) {
            ready.addAll(ahead.take());
        } else if (ready.isEmpty()) {
            ready.add(decompress(frame, offset));
            offset += Block.length(frame, offset);
        }
        while (ahead.size() < MAX_STEPS_AHEAD
                && offset < frame.writerIndex()
                && Block.contentLength(frame, offset) >= Block.MIN_BYTES_FOR_OTHER_THREAD
                && threads.areAvailable()) {
            submitStep(frame);
        }
        // A failed block stays first, so that no later call takes the next block for it.
        IOException failure = ready.getFirst().failure;
        if (failure != null) {
            throw failure;
        }
        return ready.removeFirst().memory;
    }

    private void submitStep(ByteBuf frame) {
        List<Integer> starts = new ArrayList<>();
        for (; starts.size() < BLOCKS_PER_STEP && offset < frame.writerIndex(); offset += Block.length(frame, offset)) {
            starts.add(offset);
        }
        ahead.submit(() -> starts.stream().map(at -> decompress(frame, at)).toList());
    }

    /** Any thread may call this. */
    private Content decompress(ByteBuf frame, int at) {
        int length = Block.contentLength(frame, at);
        MemorySegment memory = spare.pollFirst();
        if (memory == null || memory.size() < length) {
            memory = MemorySegmentFactory.wrap(new byte[IntMath.ceilingPowerOfTwo(Math.max(1024, length))]);
        }
        try {
            Block.decode(frame, at, memory.getArray());
            return new Content(memory, null);
        } catch (IOException e) {
            return new Content(memory, e);
        }
    }

    /** When this returns, no thread reads the frame any more. */
    void endFrame() {
        ahead.cancel();
        ready.clear();
        offset = 0;
    }
}
