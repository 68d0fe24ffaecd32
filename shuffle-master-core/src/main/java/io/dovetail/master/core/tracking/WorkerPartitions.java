package io.dovetail.master.core.tracking;

import io.dovetail.api.wire.BucketMessages.BucketReport;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import org.roaringbitmap.RoaringBitmap;

/** The partitions of one epoch on one worker, as of that worker's last report. For the loop only. */
final class WorkerPartitions {
    RoaringBitmap committed = new RoaringBitmap();
    RoaringBitmap writing = new RoaringBitmap();

    /** The partitions that the worker found damaged. */
    RoaringBitmap dropped = new RoaringBitmap();

    BucketReport bucket = BucketReport.empty(0);

    /** With several replicas, the partitions that this worker uploads for the job's backup. */
    final RoaringBitmap toBackUp = new RoaringBitmap();

    /** Grows whenever the worker should list the bucket again. */
    int listVersion;

    final AbsentPartitions absent = new AbsentPartitions();

    /** The partitions that were placed here, and that no worker has reported yet. */
    final RoaringBitmap planned = new RoaringBitmap();

    /** The partitions that were ever placed here or reported as committed, including released ones. */
    final RoaringBitmap seen = new RoaringBitmap();

    /** The version of the job's worker list that the worker has. */
    long workerListVersion;

    /** When the lease that the last report answered was sent. */
    long reportedAt = Long.MIN_VALUE;

    long confirmedVersion = -1;

    /** The partitions that the worker has or is about to get. */
    RoaringBitmap held() {
        return RoaringBitmap.or(committed, writing, planned, absent.all());
    }

    void onReport(PartitionReport report, BucketReport inBucket, long now) {
        absent.add(RoaringBitmap.andNot(committed, report.committed()), now);
        absent.remove(report.committed());
        absent.remove(report.dropped());
        absent.remove(inBucket.complete());
        absent.remove(inBucket.dropped());
        bucket = inBucket;
        committed = report.committed();
        writing = report.writing();
        dropped = report.dropped();
    }

    /**
     * Lists all partitions as live, except the released ones that the worker has reported or that readers must be told
     * are lost. A partition that reaches the worker later is released after a later report.
     */
    LivePartitions allButReleased(RoaringBitmap live, RoaringBitmap lost, int next, boolean awaitsWorker) {
        RoaringBitmap released = RoaringBitmap.or(committed, writing, lost, bucket.complete(), bucket.partial());
        released.andNot(live);
        int end = released.isEmpty() ? 0 : Math.min(next - 1, released.last()) + 1;
        RoaringBitmap kept = RoaringBitmap.bitmapOfRange(0, end);
        kept.andNot(released);
        kept.runOptimize();
        return new LivePartitions(end, kept, awaitsWorker);
    }

    boolean mayHold(int partition) {
        return committed.contains(partition)
                || writing.contains(partition)
                || planned.contains(partition)
                || bucket.complete().contains(partition)
                || bucket.partial().contains(partition);
    }
}
