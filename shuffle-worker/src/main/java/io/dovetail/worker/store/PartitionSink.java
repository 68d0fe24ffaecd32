package io.dovetail.worker.store;

import io.dovetail.api.wire.WriteMessages.Commit;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;

/**
 * The store's side of a write stream. The stream calls {@link #stored}, {@link #append} for each frame, {@link #commit}
 * and always {@link #detach}. Calls never block, and take effect in order. Several streams may feed one sink: all send
 * the same blocks, and repeated blocks are skipped.
 */
public interface PartitionSink {
    /** Returns the pool that frames count against on their way to this sink. */
    MemoryPool memory();

    /**
     * Completes once the disk has space for a frame. The stream then calls {@link #releaseSpace} when the frame is stored
     * or will not come, unless it has cancelled the future.
     */
    default CompletableFuture<Void> reserveSpace(int bytes) {
        return CompletableFuture.completedFuture(null);
    }

    default void releaseSpace(long bytes) {}

    /** Returns whether the commit waits for an upload. */
    default boolean commitsThroughBucket() {
        return false;
    }

    /** Completes with the number of blocks stored. */
    CompletableFuture<Integer> stored();

    /** Takes ownership of the buffer, whose blocks the caller has verified. Completes like {@link #stored}. */
    CompletableFuture<Integer> append(ByteBuf blocks);

    /** Completes once the whole partition is readable and would survive a restart of the worker. */
    CompletableFuture<Integer> commit(Commit commit);

    /** Returns whether the disk is so full that the write should move to another worker. */
    default boolean isLowOnSpace() {
        return false;
    }

    /** Ends the stream's use. An unfinished partition with no stream can be resumed for a minute. */
    void detach();

    /** Returns the sink for a writer that missed the response to its commit. */
    static PartitionSink ofCommitted(MemoryPool memory, int committedBlocks) {
        return new PartitionSink() {
            @Override
            public MemoryPool memory() {
                return memory;
            }

            @Override
            public CompletableFuture<Integer> stored() {
                return CompletableFuture.completedFuture(committedBlocks);
            }

            @Override
            public CompletableFuture<Integer> append(ByteBuf blocks) {
                blocks.release();
                return stored();
            }

            @Override
            public CompletableFuture<Integer> commit(Commit commit) {
                return commit.blocks() == committedBlocks
                        ? stored()
                        : CompletableFuture.failedFuture(PartitionFileWriter.wrongCount(commit, committedBlocks));
            }

            @Override
            public void detach() {}
        };
    }
}
