package io.dovetail.master.core.tracking;

import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;

/** Where the partitions of a ledger may be: on its roster, or at an address that its master watches. */
public final class JobWorkerTracker {
    private final ReplicaTable table;
    private final long fencingToken;
    private final MonitoredWorkers monitored;
    private JobWorkerList workerList = JobWorkerList.UNCHANGED;
    private boolean workerListHasChanged;

    JobWorkerTracker(ReplicaTable table, WorkerRegistry registry, long epoch, long fencingToken) {
        this.fencingToken = fencingToken;
        this.table = table;
        this.monitored = new MonitoredWorkers(registry, epoch);
    }

    public MonitoredWorkers monitored() {
        return monitored;
    }

    void onWorkerListChanged() {
        workerListHasChanged = true;
    }

    public JobWorkerList workerList() {
        if (workerListHasChanged) {
            workerListHasChanged = false;
            // The rank leads, so that a successor's roster is the newer one.
            workerList = new JobWorkerList(
                    Math.max(fencingToken << 20, workerList.version()) + 1,
                    table.workers().stream().map(worker -> worker.endpoint()).toList());
        }
        return workerList;
    }

    /** Keeps the watch up to date, and has it look further while a worker is away. */
    void reconcile(boolean isFenced) {
        boolean workerIsAway = !table.workers().stream().allMatch(RegisteredWorker::canServeReads);
        boolean isMissing = workerIsAway
                && !isFenced
                && !table.committedOn(RegisteredWorker::canServeReads).contains(table.everCommitted);
        monitored.scanner().reconcile(workerIsAway, isMissing);
        monitored.refresh();
    }
}
