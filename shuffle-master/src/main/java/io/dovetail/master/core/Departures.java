package io.dovetail.master.core;

import io.dovetail.api.wire.Standing;
import org.roaringbitmap.RoaringBitmap;

/** What a ledger makes of its workers that drain or restart. */
final class Departures {
    private final Ledger ledger;
    private final Fleet fleet;
    private boolean awaitsWorker;

    Departures(Ledger ledger, Fleet fleet) {
        this.ledger = ledger;
        this.fleet = fleet;
    }

    /** Whether a worker is away that has said it will be back, so that readers should hold on. */
    boolean awaitsWorker() {
        return awaitsWorker;
    }

    /** A draining worker leaves only when its master has seen all its partitions here. */
    RoaringBitmap seenElsewhere(Member worker) {
        return worker.standing() == Standing.DRAINING ? onStayingWorkers() : new RoaringBitmap();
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
            if (worker.isReachable() && worker.standing() == Standing.SERVING) {
                partitions.or(tenancy.committed);
            }
        });
        partitions.runOptimize();
        return partitions;
    }
}
