package io.dovetail.master.core.tracking;

import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * Decides which partitions of an epoch are lost. A worker may be unreachable only from the master, so a loss needs more
 * evidence: either the worker reports its replica as damaged, or a reader cannot get the partition either. An
 * unreachable partition costs nothing until a reader needs it. For the loop only.
 *
 * <p>Workers report at different times, so a partition that has moved can be in no report. It counts as lost only when
 * a fresh report of every worker that may still answer lacks it too.
 */
final class LossDetector {
    /** A loss waits this long for a new address and for the bucket, neither of which may ever answer. */
    private static final long MAX_DELAY_MILLIS = 10_000;

    final RoaringBitmap declaredLost = new RoaringBitmap();
    private final ReplicaTable table;
    private final WorkerRegistry registry;
    private final MonitoredWorkers monitored;
    private final long epoch;

    private RoaringBitmap suspects = new RoaringBitmap();
    private long suspectedAt;

    LossDetector(ReplicaTable table, WorkerRegistry registry, MonitoredWorkers monitored, long epoch) {
        this.monitored = monitored;
        this.epoch = epoch;
        this.table = table;
        this.registry = registry;
    }

    /** Returns each lost partition once. */
    RoaringBitmap findLost() {
        RoaringBitmap missing = lossCandidates();
        suspects.and(missing);
        // A worker that has just come back may have passed its data on since the others reported.
        boolean workerHasReturned = table.workers().stream().anyMatch(worker -> worker.reconnectedAt > suspectedAt);
        if ((suspects.isEmpty() || workerHasReturned) && !missing.isEmpty()) {
            suspects = missing;
            suspectedAt = registry.now();
            table.inBucket.listers.listBeforeLoss(suspectedAt);
            registry.workers().forEach(worker -> worker.heartbeatBy(suspectedAt + 1));
        } else if (!suspects.isEmpty() && allHaveReportedSince(suspectedAt) && hasLookedEverywhere()) {
            // All missing partitions are declared together, even if that takes another round of reports, since each
            // batch costs a failover.
            if (!suspects.equals(missing)) {
                suspects = new RoaringBitmap();
                return findLost();
            }
            declaredLost.or(missing);
            suspects = new RoaringBitmap();
            return missing;
        }
        return new RoaringBitmap();
    }

    private boolean hasLookedEverywhere() {
        return (monitored.hasTriedAll() && table.inBucket.listers.isListed())
                || registry.now() - suspectedAt >= MAX_DELAY_MILLIS;
    }

    private RoaringBitmap lossCandidates() {
        RoaringBitmap missed = table.missed();
        // A reader shows that the producer has finished, even if no report did.
        RoaringBitmap finished = RoaringBitmap.or(table.everCommitted, missed);
        ReplicaTable.Availability where = table.availability(finished);
        RoaringBitmap absent = where.unreadable();
        List<RoaringBitmap> unreachable = new ArrayList<>(where.unreachable());
        RoaringBitmap missing = RoaringBitmap.or(finished, absent, RoaringBitmap.or(unreachable.iterator()));
        missing.and(table.live);
        missing.andNot(
                RoaringBitmap.or(where.safe(), declaredLost, RoaringBitmap.andNot(table.availableToReaders(), missed)));
        if (!receivesReaderFailures()) {
            return missing;
        }
        // If a reader misses one partition of an unreachable worker, all partitions of that worker are lost.
        missed.and(missing);
        if (monitored.hasSilentAddress() || table.workers().stream().anyMatch(this::mayHaveUnreportedReplicas)) {
            unreachable.add(
                    RoaringBitmap.andNot(missing, RoaringBitmap.or(absent, RoaringBitmap.or(unreachable.iterator()))));
        }
        unreachable.removeIf(away -> RoaringBitmap.intersects(away, missed));
        unreachable.forEach(missing::andNot);
        // Partitions that a reachable worker cannot read join any other loss, to save a later failover.
        if (missed.isEmpty()) {
            missing.andNot(absent);
        }
        return missing;
    }

    private boolean mayHaveUnreportedReplicas(RegisteredWorker worker) {
        return !worker.isDrained() && (!worker.isReachable() || worker.incompleteEpochs.contains(epoch));
    }

    /** False while only workers of release 0.1.0 answer. They forward no failures, so the wait alone decides. */
    private boolean receivesReaderFailures() {
        List<RegisteredWorker> reachable =
                table.workers().stream().filter(RegisteredWorker::isReachable).toList();
        return reachable.isEmpty() || reachable.stream().anyMatch(worker -> worker.forwardsTaskFailures);
    }

    /** A worker that has just become unreachable may have received a replica after its last report. */
    private boolean allHaveReportedSince(long time) {
        return registry.workers().stream().allMatch(worker -> {
            WorkerPartitions onWorker = table.byWorker.get(worker);
            if (onWorker == null) {
                return !worker.isReachable() || worker.lastContactAt > time;
            }
            return onWorker.reportedAt > time
                    || !(worker.isReachable() || (!worker.isDrained() && table.mayStillFind(worker)));
        });
    }
}
