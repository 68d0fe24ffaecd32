package io.dovetail.worker.store;

import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A range of subpartitions of all members of a bundle. */
record MergedSegmentScan(MergedSegment segment, PartitionScan merged) implements Scan {
    @Override
    public Disk disk() {
        return merged.disk();
    }

    @Override
    public List<StoredPartition> partitions() {
        return segment.members();
    }

    @Override
    public @Nullable Span next(int bytes) throws IOException {
        return merged.next(bytes);
    }

    /** The members' own files may well be sound, and the reader goes on from those when it asks again. */
    @Override
    public void onFailure(PartitionStore store, IOException cause) {
        store.invalidate(segment);
    }
}
