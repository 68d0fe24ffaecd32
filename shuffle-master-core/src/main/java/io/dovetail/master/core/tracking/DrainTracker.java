package io.dovetail.master.core.tracking;

import io.dovetail.api.wire.WorkerState;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.TickClock;
import org.roaringbitmap.RoaringBitmap;

/** Tracks an epoch's draining and restarting workers, and what serving workers have. For the loop only. */
final class DrainTracker {
    private final ReplicaTable table;
    private final TickClock clock;

    /** Whether a worker is away for an announced restart, so that readers should keep waiting. */
    boolean isWorkerRestarting;

    DrainTracker(ReplicaTable table, TickClock clock) {
        this.table = table;
        this.clock = clock;
    }

    /** A draining worker leaves only when all its partitions are in this set, which its lease carries. */
    RoaringBitmap seenElsewhere(RegisteredWorker worker) {
        return worker.state() == WorkerState.DRAINING ? committedOnServingWorkers() : new RoaringBitmap();
    }

    /** A drained worker's partitions count as its own until a serving worker reports them, or the wait is over. */
    void reconcile() {
        isWorkerRestarting = table.workers().stream().anyMatch(worker -> worker.isExpectedBack(clock.now()));
        table.byWorker.forEach((worker, onWorker) -> {
            if (worker.isDrained()) {
                onWorker.writing.clear();
                onWorker.planned.clear();

                onWorker.committed.and(table.live);
                if (!onWorker.held().isEmpty()) {
                    RoaringBitmap elsewhere = committedOnServingWorkers();
                    onWorker.committed.andNot(elsewhere);
                    onWorker.absent.remove(elsewhere);
                }
            }
        });
    }

    private RoaringBitmap committedOnServingWorkers() {
        RoaringBitmap partitions =
                table.committedOn(worker -> worker.isReachable() && worker.state() == WorkerState.SERVING);
        partitions.runOptimize();
        return partitions;
    }
}
