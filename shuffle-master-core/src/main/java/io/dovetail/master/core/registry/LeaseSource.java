package io.dovetail.master.core.registry;

import io.dovetail.api.wire.BucketMessages.BucketOrder;
import io.dovetail.api.wire.BucketMessages.BucketReport;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import java.util.Optional;

/**
 * One epoch's part in the heartbeats. For each heartbeat, {@link #leaseFor} comes first. If the worker answers,
 * {@link #onReport} follows, and then {@link #onMissed}. All calls are on the loop.
 */
public interface LeaseSource {
    EpochOrigin origin();
    /** Whether the master has stopped renewing the lease. */
    boolean isEnded();

    Lease leaseFor(RegisteredWorker worker);

    /** Returns nothing unless the worker has to do something with its object store. */
    Optional<BucketOrder> bucketOrderFor(RegisteredWorker worker);
    /** The worker has answered {@code lease}, which was sent at {@code sentAt}. */
    void onReport(RegisteredWorker worker, Lease lease, PartitionReport report, BucketReport bucket, long sentAt);

    void onMissed(MissedPartitions missed);
    /** The job's workers, or the address of one, have changed. */
    void onWorkerListChanged();
    /** The worker may have restarted, so its next lease must carry the job's worker list. */
    void resendWorkerList(RegisteredWorker worker);
}
