package io.dovetail.master.core.tracking;

import io.dovetail.api.wire.WorkerState;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.TickClock;
import org.roaringbitmap.RoaringBitmap;

/** What a ledger makes of its workers that drain or restart. */
final class DrainTracker {
    private final ReplicaTable table;
    private final TickClock clock;
    private boolean isWorkerRestarting;

    DrainTracker(ReplicaTable table, TickClock clock) {
        this.table = table;
        this.clock = clock;
    }

    /** Whether a worker is away that has said it will be back, so that readers should hold on. */
    boolean isWorkerRestarting() {
        return isWorkerRestarting;
    }

    /** A draining worker leaves only when its master has seen all its partitions here. */
    RoaringBitmap seenElsewhere(RegisteredWorker worker) {
        return worker.state() == WorkerState.DRAINING ? committedOnServingWorkers() : new RoaringBitmap();
    }

    /** What a drained worker had stays in its name until it is seen elsewhere, or its wait is over. */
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
