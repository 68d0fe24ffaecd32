package io.dovetail.worker.store;

import io.dovetail.api.wire.WriteMessages.Commit;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;

/**
 * A partition as a writing stream sees it. Every stream of a partition sends the same blocks, so several may feed one
 * upload, and repeats are skipped. Calls never block, and take effect in the order they are made.
 */
public interface PartitionSink {
    /** The pool that frames on their way to this sink count against. */
    MemoryPool memory();

    /** Completes with the number of blocks stored. */
    CompletableFuture<Integer> stored();

    /** Takes over the buffer, whose blocks the caller has checked. Completes with the number of blocks stored. */
    CompletableFuture<Integer> append(ByteBuf blocks);

    /** Completes once all of the partition is readable, and would be after a restart. */
    CompletableFuture<Integer> commit(Commit commit);

    /** Whether the disk is filling up, so that the rest had better go elsewhere. */
    default boolean isLowOnSpace() {
        return false;
    }

    /** The stream is gone. An upload with no stream waits a while to be resumed, and is then discarded. */
    void detach();

    /** For a writer that did not hear that its commit succeeded. */
    static PartitionSink ofCommitted(StoredPartition partition) {
        return new PartitionSink() {
            @Override
            public MemoryPool memory() {
                return partition.disk().writeMemory;
            }

            @Override
            public CompletableFuture<Integer> stored() {
                return CompletableFuture.completedFuture(partition.blocks());
            }

            @Override
            public CompletableFuture<Integer> append(ByteBuf blocks) {
                blocks.release();
                return stored();
            }

            @Override
            public CompletableFuture<Integer> commit(Commit commit) {
                return commit.blocks() == partition.blocks()
                        ? stored()
                        : CompletableFuture.failedFuture(PartitionFileWriter.wrongCount(commit, partition.blocks()));
            }

            @Override
            public void detach() {}
        };
    }
}
