package io.dovetail.worker.store;

import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Iterates in write order over the file ranges of some subpartitions. One disk thread at a time uses it. */
final class PartitionScan {
    final Disk disk;
    private final PartitionStore store;
    private final StoredPartition partition;
    private final @Nullable MergedSegment merge;
    private final Selection selection;
    private final int first;
    private final int last;
    private int nextBlock;

    /** Where the last call to {@link #next} began. */
    private int attemptedBlock;

    /** If {@code merge} is not null, {@code partition} is its merged content. */
    PartitionScan(
            PartitionStore store, StoredPartition partition, @Nullable MergedSegment merge, Selection range, int from) {
        this.disk = partition.disk();
        this.store = store;
        this.partition = partition;
        this.merge = merge;
        this.first = range.first();
        this.last = range.last();
        this.nextBlock = from;
        this.selection = range;
    }

    /** Returns the partitions that are finished when this scan ends. */
    List<StoredPartition> partitions() {
        return merge == null ? List.of(partition) : merge.members;
    }

    /** Returns what a failed scan has left to read, or null for a merged segment, which has no position in a partition. */
    BucketRead.@Nullable Request rest() {
        return merge == null ? new BucketRead.Request(partition.number(), selection, attemptedBlock, -1) : null;
    }

    void onFailure(IOException cause) {
        if (merge == null) {
            store.onReadFailed(partition, cause);
        } else {
            // The members' own files may be intact, and serve the reader's next request.
            store.invalidate(merge);
        }
    }

    /** Returns the next adjacent blocks, up to the first that reaches {@code bytes}. Returns null at the end. */
    @Nullable
    FileRange next(int bytes) throws IOException {
        attemptedBlock = nextBlock;
        if (last >= partition.spec().subpartitions()) {
            throw new RefusedException(Reason.INVALID, partition + " has no subpartition " + last);
        }
        while (nextBlock < partition.blocks()) {
            int pageStart = nextBlock - nextBlock % IndexPage.BLOCKS;
            IndexPage page = store.indexes.page(partition, nextBlock / IndexPage.BLOCKS);
            int from = page.nextMatch(nextBlock - pageStart, first, last);
            int to = from;
            while (to < page.size() && page.matches(to, first, last) && page.offset(to) - page.offset(from) < bytes) {
                to++;
            }
            nextBlock = pageStart + (to == from ? to : page.nextMatch(to, first, last));
            if (to > from) {
                long position = partition.entry.dataStart() + page.offset(from);
                return new FileRange(partition.segment.data, position, (int) (page.offset(to) - page.offset(from)));
            }
        }
        return null;
    }
}
