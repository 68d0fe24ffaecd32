package io.dovetail.worker.store;

import java.util.ArrayList;
import java.util.List;

/** The segments of an epoch that have room for another partition. Guarded by the epoch's lock. */
final class SegmentPool {
    private final List<Segment> spare = new ArrayList<>();
    /** Returns a segment for one writer, who counts as its user. */
    Segment take(EpochDirectory directory, long result) {
        Segment segment = spare.stream()
                .filter(each -> each.result == result && each.disk.equals(directory.disk))
                .findFirst()
                .orElseGet(() -> directory.newSegment(result));
        spare.remove(segment);
        segment.users++;
        return segment;
    }

    /** Moves the end of the partition's segment, and offers that to the next writer while it is small. */
    void onCommitted(StoredPartition partition) {
        Segment segment = partition.segment;
        segment.dataEnd += partition.bytes();
        segment.indexEnd = partition.entry.sizesStart() + partition.entry.sizesBytes();
        if (segment.dataEnd < Segment.SHARED_BELOW_BYTES) {
            spare.add(segment);
        }
    }

    /** Keeps further writers out of a segment that has failed. */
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
