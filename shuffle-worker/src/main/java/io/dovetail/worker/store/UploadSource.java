package io.dovetail.worker.store;

import io.dovetail.api.Encoders;
import io.dovetail.api.Failures;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Blocks on a disk that can be uploaded: a committed partition, or a part that a writer has sealed.
 *
 * @param firstBlock the number of the first block of {@code blocks} in its partition
 * @param commit the commit, if this is a writer's last part
 */
record UploadSource(
        StoredPartition blocks,
        int firstBlock,
        @Nullable Commit commit,
        @Nullable PartitionFileWriter writer) {
    static UploadSource of(StoredPartition committed) {
        return new UploadSource(committed, 0, null, null);
    }

    int number() {
        return blocks.number();
    }

    int endBlock() {
        return firstBlock + blocks.blocks();
    }

    boolean endsPartition() {
        return writer == null || commit != null;
    }

    boolean isIn(BucketCatalog bucket) {
        return endsPartition() ? bucket.isComplete(number()) : bucket.coveredBlocks(number()) >= endBlock();
    }

    int endMark() {
        return commit == null ? blocks.endMark() : commit.endMark();
    }

    /** May block. */
    byte[] readPackedSizes() throws IOException {
        if (commit == null) {
            return blocks.readPackedSizes();
        }
        ByteBuf packed = Unpooled.buffer();
        Encoders.writeSizes(packed, commit.sizes());
        return Encoders.readBytes(packed);
    }

    void onReadFailed(PartitionStore store, IOException cause) {
        if (writer == null) {
            store.onReadFailed(blocks, cause);
        } else if (cause instanceof DamagedFileException && writer.sealed.list().contains(this)) {
            // A part is rightly cut off its segment once another worker has uploaded the same blocks.
            writer.epoch.evict(writer, new RefusedException(Reason.UNAVAILABLE, Failures.describe(cause)));
        }
    }
}
