package io.dovetail.spark.task;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;

import com.google.common.primitives.Longs;
import io.dovetail.api.Failures;
import io.dovetail.api.block.Block;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.memory.TaskMemoryManager;
import org.jspecify.annotations.Nullable;

/**
 * Groups serialized records by reducer without sorting them, and spills them in the reducers' order when memory is
 * full. Each future block is a chain of pages, so adding a record is one copy. For the task's thread.
 */
final class ReducerBuffers implements AutoCloseable {
    /** With this much for each reducer, its reads are large enough for any disk. */
    private static final long BYTES_PER_REDUCER = 512 * 1024;

    private static final long MIN_BYTES = 4 << 20;
    private static final long MAX_BYTES = 64 << 20;

    interface Sink {
        interface Blocks {
            void forEach(BlockConsumer consumer) throws IOException;
        }

        interface BlockConsumer {
            /** The content is valid only during the call. */
            void accept(int reducer, ByteBuffer content) throws IOException;
        }

        void spill(long expectedBytes, Blocks blocks) throws IOException;
    }

    private record FullBlock(int reducer, int firstPage, int length, byte header) {}

    private final Thread taskThread = Thread.currentThread();
    private final Sink sink;
    private final PageMemory memory;
    private final List<FullBlock> full = new ArrayList<>();
    private final ByteBuffer content = ByteBuffer.allocate(Pieces.HEADER_BYTES + Pieces.MAX_BYTES);

    // Of each reducer's open block.
    private final int[] firstPages;
    private final int[] tails;
    private final int[] lengths;

    private long peakBytes;

    /** Set during calls that may come back for a spill, and for good after one of them has failed. */
    private boolean isBusy;

    /** Spark's memory manager wraps the failure of a spill that it asked for, and some operators then ignore it. */
    private @Nullable Throwable spillFailure;

    ReducerBuffers(TaskMemoryManager manager, int reducers, Sink sink) {
        this.sink = sink;
        long maxBytes = Longs.constrainToRange(reducers * BYTES_PER_REDUCER, MIN_BYTES, MAX_BYTES);
        this.memory = new PageMemory(manager, maxBytes, reducers, this::spillOnRequest);
        this.firstPages = new int[reducers];
        this.tails = new int[reducers];
        this.lengths = new int[reducers];
    }

    /** Adds whole records, which may share a block with others. */
    void addRecords(int reducer, byte[] bytes, int length) throws IOException {
        if (lengths[reducer] + length > Pieces.MAX_BYTES) {
            endBlock(reducer, Pieces.ENDS);
        }
        append(reducer, bytes, length);
    }

    /** Adds a block that has these bytes alone. {@code header} is one of {@link Pieces}. */
    void addBlock(int reducer, byte[] bytes, int length, byte header) throws IOException {
        checkArgument(length > 0, "a block cannot be empty");
        endBlock(reducer, Pieces.ENDS);
        append(reducer, bytes, length);
        endBlock(reducer, header);
    }

    private void append(int reducer, byte[] bytes, int length) throws IOException {
        int missing = length - memory.roomAt(tails[reducer]);
        if (missing > 0 && !reserve(missing)) {
            spill();
            checkState(reserve(length), "an empty buffer has no room for a block");
        }
        if (lengths[reducer] == 0) {
            firstPages[reducer] = memory.nextPage();
        }
        tails[reducer] = memory.append(tails[reducer], bytes, length);
        lengths[reducer] += length;
    }

    private boolean reserve(int bytes) throws IOException {
        checkNoFailure();
        isBusy = true;
        boolean isReserved = memory.tryToReserve(bytes);
        isBusy = false;
        return isReserved;
    }

    private void endBlock(int reducer, byte header) {
        if (lengths[reducer] > 0) {
            full.add(new FullBlock(reducer, firstPages[reducer], lengths[reducer], header));
            tails[reducer] = 0;
            lengths[reducer] = 0;
        }
    }

    /** Sends all that is buffered. */
    void spill() throws IOException {
        checkNoFailure();
        for (int reducer = 0; reducer < lengths.length; reducer++) {
            endBlock(reducer, Pieces.ENDS);
        }
        if (full.isEmpty()) {
            return;
        }
        peakBytes = Math.max(peakBytes, memory.usedBytes());
        // The sort is stable, so each reducer's blocks keep their order.
        full.sort(Comparator.comparingInt(FullBlock::reducer));
        long bytes = full.stream()
                .mapToLong(block -> Block.HEADER_BYTES + Pieces.HEADER_BYTES + block.length)
                .sum();
        isBusy = true;
        try {
            sink.spill(bytes, this::forEachBlock);
        } catch (IOException | RuntimeException | Error e) {
            spillFailure = e;
            throw e;
        }
        isBusy = false;
        full.clear();
        memory.clear();
    }

    private void forEachBlock(Sink.BlockConsumer consumer) throws IOException {
        for (FullBlock block : full) {
            memory.copyChain(block.firstPage, block.length, content.clear().put(block.header));
            consumer.accept(block.reducer, content.flip());
        }
    }

    /** Like Spark's own shuffle writer, this gives nothing to another thread, since it takes no lock for a record. */
    private boolean spillOnRequest() throws IOException {
        if (!Thread.currentThread().equals(taskThread) || isBusy) {
            return false;
        }
        spill();
        return true;
    }

    private void checkNoFailure() throws IOException {
        if (spillFailure != null) {
            throw new IOException("An earlier spill failed: " + Failures.describe(spillFailure), spillFailure);
        }
    }

    long peakBytes() {
        return peakBytes;
    }

    @Override
    public void close() {
        isBusy = true;
        memory.close();
    }
}
