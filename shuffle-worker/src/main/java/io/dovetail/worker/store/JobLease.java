package io.dovetail.worker.store;

import io.dovetail.api.Leases;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import org.roaringbitmap.RoaringBitmap;

/** An epoch's lease: its master, that master's latest state, and the time left. Guarded by the epoch's lock. */
final class JobLease {
    private static final long UNCLAIMED_AFTER_MILLIS = 10_000;

    /** How long an ended job's empty epoch is kept, to refuse writes that were already in flight. */
    private static final long LINGER_MILLIS = 5_000;

    /** Further changes wait for the next tick, so that no master can flood the disks or bloat the journal. */
    private static final int MAX_RECORDS_PER_SECOND = 4;

    private final Runnable writeRecord;
    private RoaringBitmap seenElsewhere = new RoaringBitmap();
    private LivePartitions livePartitions = LivePartitions.all();
    private JobWorkerList workerList = JobWorkerList.UNCHANGED;
    private long stateHeapBytes;
    private long ordersHeapBytes;
    private int recentRecords;

    private long fencingToken;
    private long version = Long.MIN_VALUE;
    private long leaseMillis;
    private int replicas = 1;
    private long millisLeft;
    private long millisSinceRenewal = UNCLAIMED_AFTER_MILLIS;

    /** Unlike the time above, this restarts when a renewal is refused too. */
    private long millisSinceContact = Long.MAX_VALUE / 2;

    private boolean wasRenewed;

    /** True from importing a draining worker's lease until its data arrives. The epoch only looks empty meanwhile. */
    private boolean expectsCopy;

    /** True once the master has released every partition and unregistered the job. */
    private boolean isFinished;

    private boolean ended;

    /** {@code writeRecord} runs whenever the journals need a new {@link #toRecord}. */
    JobLease(long leaseMillis, Runnable writeRecord) {
        this.leaseMillis = leaseMillis;
        this.millisLeft = leaseMillis;
        this.writeRecord = writeRecord;
    }

    /** Restarts the lease at its full length, so the worker's downtime does not count against it. */
    void restore(Journal.LeaseRecord leaseRecord) {
        if (leaseRecord.fencingToken() > fencingToken) {
            // If the directory was unreadable at startup, a fenced master may have sent leases since.
            fencingToken = leaseRecord.fencingToken();
            version = Long.MIN_VALUE;
            livePartitions = LivePartitions.all();
            isFinished = false;
        }
        leaseMillis = Math.max(leaseMillis, leaseRecord.leaseMillis());
        replicas = Math.max(replicas, leaseRecord.replicas());
        millisLeft = leaseMillis;
    }

    Journal.LeaseRecord toRecord(String owner) {
        return new Journal.LeaseRecord(fencingToken, leaseMillis, owner, replicas);
    }

    boolean isAdopted() {
        return fencingToken != 0;
    }

    /** Returns false if a master with a higher fencing token holds the epoch. */
    boolean adopt(long newToken) {
        if (newToken > fencingToken) {
            fencingToken = newToken;
            // The new master may need a partition that the old one released, and have it copied from another worker.
            livePartitions = LivePartitions.all();
            version = Long.MIN_VALUE;
            millisLeft = leaseMillis;
            isFinished = false;
            requestRecord();
        }
        return newToken == fencingToken;
    }

    /** Applies the holder's state. Returns false for a lease that is no newer than the last one. */
    boolean accept(Lease lease) {
        if (lease.version() <= version) {
            return false;
        }
        version = lease.version();
        livePartitions = lease.livePartitions();
        seenElsewhere = lease.seenElsewhere();
        workerList = workerList.orNewer(lease.workerList());
        isFinished = !lease.renew()
                && livePartitions.next() > 0
                && livePartitions.live().isEmpty();
        stateHeapBytes = MetadataLimiter.bytesOf(livePartitions, workerList);
        ordersHeapBytes = MetadataLimiter.bytesOfOrders(lease);
        return true;
    }

    void renew(Lease lease, boolean hasData) {
        if (lease.renew()) {
            millisLeft = lease.millis();
            millisSinceRenewal = 0;
            millisSinceContact = 0;
            wasRenewed = true;
            if (leaseMillis != lease.millis() || replicas != lease.replicas()) {
                replicas = lease.replicas();
                leaseMillis = lease.millis();
                requestRecord();
            }
        } else if (!hasData && !expectsCopy) {
            millisLeft = Math.min(millisLeft, LINGER_MILLIS);
        }
    }

    /** Extends the lease of a master that is alive, but whose renewal had to be refused. */
    void extend(long byToken) {
        if (byToken >= fencingToken) {
            millisLeft = Math.max(millisLeft, leaseMillis);
            millisSinceContact = 0;
        }
    }

    /** Returns false once the longest possible lease would have expired. */
    boolean awaitsFirstRenewal() {
        return !wasRenewed && millisSinceRenewal < Leases.MAX.toMillis();
    }

    /** Imports the state that no master has sent to this worker yet. Never shortens the lease of stored data. */
    void importLease(LeaseState leaseState, boolean hasData) {
        long left = wasRenewed || hasData ? Math.max(millisLeft, leaseState.millisLeft()) : leaseState.millisLeft();
        if (adopt(leaseState.fencingToken()) && version == Long.MIN_VALUE) {
            livePartitions = leaseState.livePartitions();
            leaseMillis = leaseState.leaseMillis();
            if (replicas < leaseState.replicas()) {
                replicas = leaseState.replicas();
                requestRecord();
            }
        }
        workerList = workerList.orNewer(leaseState.workerList());
        stateHeapBytes = MetadataLimiter.bytesOf(livePartitions, workerList);
        millisLeft = left;
        expectsCopy = true;
    }

    void onOpen() {
        expectsCopy = false;
    }

    LeaseState state() {
        return new LeaseState(
                fencingToken, leaseMillis, Math.min(millisLeft, leaseMillis), replicas, livePartitions, workerList);
    }

    LivePartitions livePartitions() {
        return livePartitions;
    }

    RoaringBitmap seenElsewhere() {
        return seenElsewhere;
    }

    long growthBy(Lease lease) {
        long stateGrowth = growthBy(lease.livePartitions(), lease.workerList());
        return stateGrowth + MetadataLimiter.bytesOfOrders(lease) - ordersHeapBytes;
    }

    long growthBy(LivePartitions next, JobWorkerList nextWorkers) {
        return MetadataLimiter.bytesOf(next, workerList.orNewer(nextWorkers)) - stateHeapBytes;
    }

    long heapBytes() {
        return stateHeapBytes + ordersHeapBytes;
    }

    boolean wasRenewedWithin(long millis) {
        return wasRenewed && !ended && millisSinceRenewal < millis;
    }

    /** Whether a master may have been alive within this time. */
    boolean wasHeardWithin(long millis) {
        return !ended && millisSinceContact < millis;
    }

    boolean hasMaster() {
        return wasRenewedWithin(UNCLAIMED_AFTER_MILLIS);
    }

    boolean isUnclaimed() {
        return millisSinceRenewal >= UNCLAIMED_AFTER_MILLIS;
    }

    /** Unlike {@link #isUnclaimed}, this is false for a new epoch until its first tick. */
    boolean isAbandoned() {
        return millisSinceRenewal > UNCLAIMED_AFTER_MILLIS;
    }

    boolean isFinished() {
        return isFinished;
    }

    long fencingToken() {
        return fencingToken;
    }

    boolean hasEnded() {
        return ended;
    }

    /** Counts one second off the lease unless it is paused. Returns true once, when the lease expires. */
    boolean tick(boolean isPaused) {
        if (recentRecords > MAX_RECORDS_PER_SECOND) {
            writeRecord.run();
        }
        recentRecords = 0;
        millisLeft -= isPaused ? 0 : 1000;
        millisSinceRenewal += 1000;
        millisSinceContact = isPaused ? 0 : millisSinceContact + 1000;
        return millisLeft < 0 && end();
    }

    /** Returns false if the lease had already ended. */
    boolean end() {
        boolean wasOpen = !ended;
        ended = true;
        return wasOpen;
    }

    private void requestRecord() {
        if (++recentRecords <= MAX_RECORDS_PER_SECOND) {
            writeRecord.run();
        }
    }
}
