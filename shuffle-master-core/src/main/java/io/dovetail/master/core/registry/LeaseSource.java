package io.dovetail.master.core.registry;

import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;

/**
 * One epoch as the heartbeats see it: it gives a lease for each worker, and takes that worker's report. For the loop
 * only.
 */
public interface LeaseSource {
    EpochOrigin origin();
    /** Whether the master has let go of the job. */
    boolean isEnded();

    Lease leaseFor(RegisteredWorker worker);
    /** The worker has answered {@code lease}, which was sent at {@code sentAt}. */
    void onReport(RegisteredWorker worker, Lease lease, PartitionReport report, long sentAt);

    void onMissed(MissedPartitions missed);
    /** The address of one of the job's workers has changed. */
    void onWorkerListChanged();
    /** The worker may have restarted, so its next lease must carry the job's worker list. */
    void resendWorkerList(RegisteredWorker worker);
}
