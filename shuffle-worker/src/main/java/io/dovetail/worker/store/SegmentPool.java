package io.dovetail.worker.store;

import java.util.ArrayList;
import java.util.List;

/** Holds the segments of an epoch that can take another partition. Guarded by the epoch's lock. */
final class SegmentPool {
    private final List<Segment> spare = new ArrayList<>();
    /** Returns a segment for one writer, which counts as a user of it. */
    Segment take(EpochDirectory directory, long result) {
        Segment segment = spare.stream()
                .filter(each -> each.result == result && each.disk.equals(directory.disk))
                .findFirst()
                .orElseGet(() -> directory.newSegment(result));
        spare.remove(segment);
        segment.users++;
        return segment;
    }

    /** Advances the end of the partition's segment, and offers the segment to the next writer if it is still small. */
    void onCommitted(StoredPartition partition) {
        Segment segment = partition.segment;
        segment.dataEnd += partition.bytes();
        segment.indexEnd = partition.entry.sizesStart() + partition.entry.sizesBytes();
        // A segment moves to the bucket only as a whole, so on a small disk it stays small.
        DiskSpace space = segment.disk.space;
        long limit = space.hasBucket
                ? Math.min(Segment.SHARED_BELOW_BYTES, space.totalBytes() / 32)
                : Segment.SHARED_BELOW_BYTES;
        if (segment.dataEnd < limit) {
            spare.add(segment);
        }
    }

    /** Stops offering a segment that had an error. */
    void retire(Segment segment) {
        spare.remove(segment);
    }

    /** Deletes the segment's files once its last user has released it. */
    void release(Segment segment) {
        if (--segment.users == 0) {
            spare.remove(segment);
            segment.disk.io.execute(segment::delete);
        }
    }
}
