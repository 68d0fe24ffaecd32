package io.dovetail.master.core.tracking;

import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * Decides which partitions of a ledger to give up. A worker's silence may be the master's own fault, so it takes one of
 * two things: the worker's word that its copy is damaged, or a reader that cannot get the partition either. Until a
 * reader needs it, a partition that is away costs nothing, however long.
 *
 * <p>Reports are of different moments, so a partition that moved can be in none of them. It counts as lost only when a
 * fresh report of every worker that may still answer lacks it too.
 */
final class LossDetector {
    private final ReplicaTable table;
    private final WorkerRegistry registry;
    private final long epoch;
    private final RoaringBitmap declaredLost = new RoaringBitmap();
    private RoaringBitmap suspects = new RoaringBitmap();
    private long suspectedAt;

    LossDetector(ReplicaTable table, WorkerRegistry registry, long epoch) {
        this.epoch = epoch;
        this.table = table;
        this.registry = registry;
    }

    /** All that it has ever given up. */
    RoaringBitmap declaredLost() {
        return declaredLost;
    }

    /** Returns each lost partition once. */
    RoaringBitmap findLost() {
        RoaringBitmap missing = missing();
        suspects.and(missing);
        // A worker that has just come back may have passed its data on since the others reported.
        boolean workerHasReturned = table.workers().stream().anyMatch(worker -> worker.reconnectedAt > suspectedAt);
        if ((suspects.isEmpty() || workerHasReturned) && !missing.isEmpty()) {
            suspects = missing;
            suspectedAt = registry.now();
            registry.workers().forEach(worker -> worker.heartbeatBy(suspectedAt + 1));
        } else if (!suspects.isEmpty() && allHaveReportedSince(suspectedAt)) {
            // All that is missing now goes together, if need be after one more round: each batch costs a failover.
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

    private RoaringBitmap missing() {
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
        // One partition that a reader misses too stands for all that its worker had.
        missed.and(missing);
        if (table.workers().stream().anyMatch(this::mayHaveUnreportedReplicas)) {
            unreachable.add(
                    RoaringBitmap.andNot(missing, RoaringBitmap.or(absent, RoaringBitmap.or(unreachable.iterator()))));
        }
        unreachable.stream()
                .filter(away -> !RoaringBitmap.intersects(away, missed))
                .forEach(missing::andNot);
        // What workers themselves cannot read goes with any loss, since it would cost another failover later.
        if (missed.isEmpty()) {
            missing.andNot(absent);
        }
        return missing;
    }

    private boolean mayHaveUnreportedReplicas(RegisteredWorker worker) {
        return !worker.isDrained() && (!worker.isReachable() || worker.incompleteEpochs.contains(epoch));
    }

    /**
     * False while only workers of release 0.1.0 answer. They pass on no word from readers, so the wait alone decides.
     */
    private boolean receivesReaderFailures() {
        List<RegisteredWorker> reachable =
                table.workers().stream().filter(RegisteredWorker::isReachable).toList();
        return reachable.isEmpty() || reachable.stream().anyMatch(worker -> worker.forwardsTaskFailures);
    }

    /** A worker that has just gone away may have got a copy after its last report. */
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
