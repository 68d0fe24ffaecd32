package io.dovetail.master.core.tracking;

import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import org.roaringbitmap.RoaringBitmap;

/** Where the partitions of a ledger may be: on its roster, or at an address that its master watches. */
public final class JobWorkerTracker {
    private final ReplicaTracker ledger;
    private final MonitoredWorkers watch;
    private JobWorkerList roster = JobWorkerList.NO_NEWS;
    private boolean rosterHasChanged;

    JobWorkerTracker(ReplicaTracker ledger, WorkerRegistry fleet) {
        this.ledger = ledger;
        this.watch = new MonitoredWorkers(fleet, ledger.epoch());
    }

    public MonitoredWorkers watch() {
        return watch;
    }

    public void onRosterChanged() {
        rosterHasChanged = true;
    }

    public JobWorkerList roster() {
        if (rosterHasChanged) {
            rosterHasChanged = false;
            // The rank leads, so that a successor's roster is the newer one.
            roster = new JobWorkerList(
                    Math.max(ledger.rank() << 20, roster.version()) + 1,
                    ledger.tenancies().keySet().stream()
                            .map(worker -> worker.endpoint)
                            .toList());
        }
        return roster;
    }

    /** Keeps the watch up to date, and has it look further while a worker is away. */
    public void review() {
        boolean someoneIsAway = !ledger.tenancies().keySet().stream().allMatch(JobWorkerTracker::isInReach);
        boolean isMissing =
                someoneIsAway && !ledger.isDeposed() && !committedInReach().contains(ledger.everCommitted());
        watch.sweep().review(someoneIsAway, isMissing);
        watch.refresh();
    }

    /** Whether other workers have all that this one, which is away, had of the live partitions. */
    public boolean canDoWithout(RegisteredWorker worker) {
        return committedInReach().contains(RoaringBitmap.and(ledger.join(worker).held(), ledger.live()));
    }

    /** Whether a partition with a lower number may still have a writer. */
    public boolean isWritingBefore(int partition) {
        RoaringBitmap open = new RoaringBitmap();
        ledger.tenancies().values().forEach(tenancy -> open.or(RoaringBitmap.or(tenancy.writing, tenancy.planned)));
        open.and(ledger.live());
        return !open.isEmpty() && open.first() < partition;
    }

    private RoaringBitmap committedInReach() {
        RoaringBitmap committed = new RoaringBitmap();
        ledger.tenancies().forEach((worker, tenancy) -> {
            if (isInReach(worker)) {
                committed.or(tenancy.committed);
            }
        });
        return committed;
    }

    private static boolean isInReach(RegisteredWorker worker) {
        return worker.isReachable() && !worker.hasLeft();
    }
}
