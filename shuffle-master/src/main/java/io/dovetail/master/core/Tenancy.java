package io.dovetail.master.core;

import org.roaringbitmap.RoaringBitmap;

/** What one worker has of one epoch, as of its last report. */
final class Tenancy {
    RoaringBitmap committed = new RoaringBitmap();
    RoaringBitmap writing = new RoaringBitmap();

    /** Placed here, and not yet reported by any worker. */
    final RoaringBitmap planned = new RoaringBitmap();

    /** When the lease that the last report answered was sent. */
    long reportedAt = Long.MIN_VALUE;

    long confirmedVersion = -1;

    boolean mayHold(int partition) {
        return committed.contains(partition) || writing.contains(partition) || planned.contains(partition);
    }
}
