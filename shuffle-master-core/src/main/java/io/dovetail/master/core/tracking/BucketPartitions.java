package io.dovetail.master.core.tracking;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.BucketMessages.BucketReport;
import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.roaringbitmap.RoaringBitmap;

/**
 * The partitions of one epoch that are in an object store. A bucket outlives the workers, so a partition stays in it
 * after its uploader is gone, until a worker shows that it is not there. For the loop only.
 */
final class BucketPartitions {
    /** After this time, a listing that counts as current began after the doubt did. */
    private static final long DOUBT_MILLIS = BucketReport.CURRENT_MILLIS + 3_000;

    private static final long LIST_CONFLICTS_MILLIS = 3_000;

    /** Workers of one service should have the same bucket, but need not while an operator changes it. */
    private final Map<String, Bucket> byUrl = new LinkedHashMap<>();

    private final ReplicaTable table;
    final BucketListers listers;

    private long listConflictsAt = Long.MIN_VALUE;

    private Set<Endpoint> failing = Set.of();

    private static final class Bucket {
        final RoaringBitmap partitions = new RoaringBitmap();

        /** The partitions that no worker which could serve them has reported since {@link #doubtedAt}. */
        RoaringBitmap doubted = new RoaringBitmap();

        long doubtedAt;
    }

    BucketPartitions(ReplicaTable table, boolean isAdopted) {
        this.listers = new BucketListers(table, isAdopted);
        this.table = table;
    }

    /** The live partitions that are in a bucket. */
    RoaringBitmap all() {
        return RoaringBitmap.or(
                byUrl.values().stream().map(bucket -> bucket.partitions).iterator());
    }

    void add(String url, RoaringBitmap partitions) {
        if (!partitions.isEmpty()) {
            byUrl.computeIfAbsent(url, key -> new Bucket()).partitions.or(RoaringBitmap.and(partitions, table.live));
        }
    }

    void onReport(String url, BucketReport before, BucketReport report) {
        RoaringBitmap forgotten = RoaringBitmap.and(RoaringBitmap.or(before.complete(), before.partial()), table.live);
        forgotten.andNot(RoaringBitmap.or(report.complete(), report.partial(), report.dropped()));

        add(url, report.complete());
        // A worker repeats a drop until it lists a new upload, so only a change counts.
        RoaringBitmap gone = RoaringBitmap.andNot(report.dropped(), before.dropped());
        if (!forgotten.isEmpty()) {
            listers.onUnreportedUploads();
            gone.or(RoaringBitmap.and(forgotten, reportedByAny(BucketReport::dropped)));
        }
        Bucket bucket = byUrl.get(url);
        if (bucket != null && !gone.isEmpty()) {
            bucket.partitions.andNot(RoaringBitmap.andNot(gone, reportedByAny(BucketReport::complete)));
        }
    }

    private RoaringBitmap reportedByAny(Function<BucketReport, RoaringBitmap> part) {
        return RoaringBitmap.or(Maps.filterKeys(table.byWorker, RegisteredWorker::canServeReads).values().stream()
                .map(onWorker -> part.apply(onWorker.bucket))
                .iterator());
    }

    /**
     * One worker may have dropped a partition that another reports as complete. Either the first does not know of a second
     * upload, or the other does not know that its own is gone. Both list the bucket until they agree.
     */
    private void listConflicts(long now) {
        if (now < listConflictsAt || byUrl.isEmpty()) {
            return;
        }
        RoaringBitmap dropped = reportedByAny(BucketReport::dropped);
        if (dropped.isEmpty()) {
            return;
        }
        RoaringBitmap conflicts = RoaringBitmap.and(dropped, reportedByAny(BucketReport::complete));
        table.byWorker.forEach((worker, onWorker) -> {
            if (RoaringBitmap.intersects(conflicts, onWorker.bucket.complete())
                    || RoaringBitmap.intersects(conflicts, onWorker.bucket.dropped())) {
                listers.orderListing(worker, now);
                listConflictsAt = now + LIST_CONFLICTS_MILLIS;
            }
        });
    }

    void release(int partition) {
        byUrl.values().forEach(bucket -> bucket.partitions.remove(partition));
    }

    /** A worker at a failing address may have uploaded without ever answering this master. */
    void reconcile(MonitoredWorkers monitored, long now) {
        if (!byUrl.isEmpty()) {
            Set<Endpoint> before = failing;
            failing = monitored.failingAddresses();
            if (!before.containsAll(failing)) {
                listers.onUnreportedUploads();
            }
        }
        listers.reconcile(!byUrl.isEmpty(), now);
        listConflicts(now);
        byUrl.forEach((url, bucket) -> removeUnlisted(url, bucket, now));
    }

    /** Gives up the partitions that a reader misses and that a fresh listing lacks, with all others that it lacks. */
    private void removeUnlisted(String url, Bucket bucket, long now) {
        RoaringBitmap unreported = bucket.partitions.clone();
        boolean anyServes = false;
        boolean anyHasBucket = false;
        boolean anyIsCurrent = false;
        for (Map.Entry<RegisteredWorker, WorkerPartitions> entry : table.byWorker.entrySet()) {
            RegisteredWorker worker = entry.getKey();
            anyServes |= worker.canServeReads();
            if (worker.bucketUrl.equals(url) && !worker.isDrained() && table.mayStillFind(worker)) {
                BucketReport report = entry.getValue().bucket;
                unreported.andNot(report.complete());
                anyHasBucket = true;
                anyIsCurrent |= worker.isReachable() && report.isCurrent();
            }
        }
        bucket.doubted.and(unreported);
        RoaringBitmap missed = table.missed();
        if (!anyServes || !RoaringBitmap.intersects(bucket.doubted, missed)) {
            bucket.doubted = unreported;
            bucket.doubtedAt = now;
        } else if (now - bucket.doubtedAt >= DOUBT_MILLIS && (anyIsCurrent || !anyHasBucket)) {
            bucket.partitions.andNot(bucket.doubted);
        }
    }

    /** Gives each committed partition that is not in a bucket to one of the workers that have it, to upload. */
    void assignBackups(long now) {
        RoaringBitmap unassigned = RoaringBitmap.andNot(table.live, all());
        table.byWorker.forEach((worker, onWorker) -> {
            boolean uploads = listers.serving().contains(worker);
            onWorker.toBackUp.and(uploads ? RoaringBitmap.and(onWorker.committed, unassigned) : new RoaringBitmap());
            unassigned.andNot(onWorker.toBackUp);
        });
        for (RegisteredWorker worker : listers.serving()) {
            WorkerPartitions onWorker = requireNonNull(table.byWorker.get(worker));
            RoaringBitmap more = RoaringBitmap.and(onWorker.committed, unassigned);
            if (!more.isEmpty()) {
                onWorker.toBackUp.or(more);
                unassigned.andNot(more);
                worker.heartbeatBy(now);
            }
        }
    }
}
