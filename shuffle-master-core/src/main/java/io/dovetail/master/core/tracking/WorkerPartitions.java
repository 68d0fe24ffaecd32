package io.dovetail.master.core.tracking;

import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import org.roaringbitmap.RoaringBitmap;

/** What one worker has of one epoch, as of its last report. */
public final class WorkerPartitions {
    RoaringBitmap committed = new RoaringBitmap();
    RoaringBitmap writing = new RoaringBitmap();

    /** Committed here, and since left out of the reports with no word of damage. */
    final AbsentPartitions absent = new AbsentPartitions();

    /** Placed here, and not yet reported by any worker. */
    final RoaringBitmap planned = new RoaringBitmap();

    /** Ever placed here or reported as committed, and perhaps released since. */
    public final RoaringBitmap seen = new RoaringBitmap();

    /** The version of the roster that the worker has. */
    long workerListVersion;

    /** When the lease that the last report answered was sent. */
    long reportedAt = Long.MIN_VALUE;

    long confirmedVersion = -1;

    /** All that it has or is about to get. */
    RoaringBitmap held() {
        return RoaringBitmap.or(committed, writing, planned, absent.all());
    }

    void onReport(PartitionReport report, long now) {
        absent.add(RoaringBitmap.andNot(committed, report.committed()), now);
        absent.remove(report.committed());
        absent.remove(report.dropped());
        committed = report.committed();
        writing = report.writing();
    }

    /**
     * Wants everything but what the worker has reported and should drop, and what readers must hear is lost. Whatever
     * it gets later, it reports later.
     */
    LivePartitions allButReleased(RoaringBitmap live, RoaringBitmap lost, int next, boolean awaitsWorker) {
        RoaringBitmap released = RoaringBitmap.or(committed, writing, lost);
        released.andNot(live);
        int end = released.isEmpty() ? 0 : Math.min(next - 1, released.last()) + 1;
        RoaringBitmap kept = RoaringBitmap.bitmapOfRange(0, end);
        kept.andNot(released);
        kept.runOptimize();
        return new LivePartitions(end, kept, awaitsWorker);
    }

    boolean mayHold(int partition) {
        return committed.contains(partition) || writing.contains(partition) || planned.contains(partition);
    }
}
