package io.dovetail.master.core.tracking;

import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;

/** Keeps an epoch's versioned worker list, and starts a scan when a worker is missing. For the loop only. */
final class JobWorkerTracker {
    private final ReplicaTable table;
    private final long fencingToken;
    private final MonitoredWorkers monitored;
    private JobWorkerList workerList = JobWorkerList.UNCHANGED;
    private boolean workerListHasChanged;

    JobWorkerTracker(ReplicaTable table, MonitoredWorkers monitored, long fencingToken) {
        this.fencingToken = fencingToken;
        this.table = table;
        this.monitored = monitored;
    }

    void onWorkerListChanged() {
        workerListHasChanged = true;
    }

    JobWorkerList workerList() {
        if (workerListHasChanged) {
            workerListHasChanged = false;
            // The fencing token is in the high bits, so that the next master's list is the newer one.
            long version = Math.max(fencingToken << 20, workerList.version()) + 1;
            workerList = new JobWorkerList(version, RegisteredWorker.endpoints(table.workers()));
        }
        return workerList;
    }

    void reconcile(boolean isFenced) {
        boolean workerIsAway = !table.workers().stream().allMatch(RegisteredWorker::canServeReads);
        boolean isMissing = workerIsAway
                && !isFenced
                && !table.committedOn(RegisteredWorker::canServeReads).contains(table.everCommitted);
        monitored.reconcile(workerIsAway, isMissing);
    }
}
