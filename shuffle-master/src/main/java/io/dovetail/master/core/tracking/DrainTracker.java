package io.dovetail.master.core.tracking;

import io.dovetail.api.wire.WorkerState;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import org.roaringbitmap.RoaringBitmap;

/** What a ledger makes of its workers that drain or restart. */
final class DrainTracker {
    private final ReplicaTracker ledger;
    private final WorkerRegistry fleet;
    private boolean awaitsWorker;

    DrainTracker(ReplicaTracker ledger, WorkerRegistry fleet) {
        this.ledger = ledger;
        this.fleet = fleet;
    }

    /** Whether a worker is away that has said it will be back, so that readers should hold on. */
    boolean awaitsWorker() {
        return awaitsWorker;
    }

    /** A draining worker leaves only when its master has seen all its partitions here. */
    RoaringBitmap seenElsewhere(RegisteredWorker worker) {
        return worker.standing() == WorkerState.DRAINING ? onStayingWorkers() : new RoaringBitmap();
    }

    /** What a drained worker had stays in its name until it is seen elsewhere, or its wait is over. */
    void review() {
        awaitsWorker = ledger.tenancies().keySet().stream().anyMatch(worker -> worker.isExpectedBack(fleet.now()));
        ledger.tenancies().forEach((worker, tenancy) -> {
            if (worker.hasLeft()) {
                tenancy.writing.clear();
                tenancy.planned.clear();

                tenancy.committed.and(ledger.live());
                if (!tenancy.held().isEmpty()) {
                    RoaringBitmap elsewhere = onStayingWorkers();
                    tenancy.committed.andNot(elsewhere);
                    tenancy.absent.remove(elsewhere);
                }
            }
        });
    }

    private RoaringBitmap onStayingWorkers() {
        RoaringBitmap partitions = new RoaringBitmap();
        ledger.tenancies().forEach((worker, tenancy) -> {
            if (worker.isReachable() && worker.standing() == WorkerState.SERVING) {
                partitions.or(tenancy.committed);
            }
        });
        partitions.runOptimize();
        return partitions;
    }
}
