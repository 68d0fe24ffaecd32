package io.dovetail.master.core.tracking;

import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;

/** Where the partitions of a ledger may be: on its roster, or at an address that its master watches. */
public final class JobWorkerTracker {
    private final ReplicaTable table;
    private final long rank;
    private final MonitoredWorkers watch;
    private JobWorkerList roster = JobWorkerList.NO_NEWS;
    private boolean rosterHasChanged;

    JobWorkerTracker(ReplicaTable table, WorkerRegistry fleet, long epoch, long rank) {
        this.rank = rank;
        this.table = table;
        this.watch = new MonitoredWorkers(fleet, epoch);
    }

    public MonitoredWorkers watch() {
        return watch;
    }

    void onRosterChanged() {
        rosterHasChanged = true;
    }

    public JobWorkerList roster() {
        if (rosterHasChanged) {
            rosterHasChanged = false;
            // The rank leads, so that a successor's roster is the newer one.
            roster = new JobWorkerList(
                    Math.max(rank << 20, roster.version()) + 1,
                    table.workers().stream().map(worker -> worker.endpoint()).toList());
        }
        return roster;
    }

    /** Keeps the watch up to date, and has it look further while a worker is away. */
    void review(boolean isDeposed) {
        boolean someoneIsAway = !table.workers().stream().allMatch(RegisteredWorker::isInReach);
        boolean isMissing = someoneIsAway
                && !isDeposed
                && !table.committedOn(RegisteredWorker::isInReach).contains(table.everCommitted);
        watch.sweep().review(someoneIsAway, isMissing);
        watch.refresh();
    }
}
