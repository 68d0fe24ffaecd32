package io.dovetail.worker.store;

import io.dovetail.api.Leases;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.api.wire.ControlMessages.LivePartitions;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.JobWorkerList;
import org.roaringbitmap.RoaringBitmap;

/**
 * An epoch's lease: which master holds it, what that master last said, and the time left. The epoch's lock guards it.
 */
final class JobLease {
    private static final long UNCLAIMED_AFTER_MILLIS = 10_000;

    /** How long an empty epoch of an ended job stays, to turn away writes that were already on their way. */
    private static final long LINGER_MILLIS = 5_000;

    /** Further changes wait for the next tick, so that no master can flood the disks or bloat the journal. */
    private static final int MAX_CLAIMS_PER_SECOND = 4;

    private final Runnable writeClaim;
    private RoaringBitmap seenElsewhere = new RoaringBitmap();
    private LivePartitions wanted = LivePartitions.all();
    private JobWorkerList roster = JobWorkerList.NO_NEWS;
    private long termsHeapBytes;
    private long ordersHeapBytes;
    private int recentClaims;

    private long rank;
    private long version = Long.MIN_VALUE;
    private long leaseMillis;
    private int replicas = 1;
    private long millisLeft;
    private long millisSinceRenewal = UNCLAIMED_AFTER_MILLIS;
    private boolean wasRenewed;

    /** From a draining worker's terms until its data comes, in which time the epoch only looks empty. */
    private boolean expectsCopy;

    private boolean ended;

    /** {@code writeClaim} runs when the journals should get a new {@link #claim}. */
    JobLease(long leaseMillis, Runnable writeClaim) {
        this.leaseMillis = leaseMillis;
        this.millisLeft = leaseMillis;
        this.writeClaim = writeClaim;
    }

    /** The lease begins anew, so downtime does not count against it. */
    void restore(Journal.Claim claim) {
        if (claim.rank() > rank) {
            // If the folder could not be read at first, a deposed master may have spoken since.
            rank = claim.rank();
            version = Long.MIN_VALUE;
            wanted = LivePartitions.all();
        }
        leaseMillis = Math.max(leaseMillis, claim.leaseMillis());
        replicas = Math.max(replicas, claim.replicas());
        millisLeft = leaseMillis;
    }

    Journal.Claim claim(String owner) {
        return new Journal.Claim(rank, leaseMillis, owner, replicas);
    }

    boolean isAdopted() {
        return rank != 0;
    }

    /** Returns false if a master of a higher rank holds the epoch. */
    boolean adopt(long newRank) {
        if (newRank > rank) {
            rank = newRank;
            // The successor may need what its predecessor has released, and get it from another worker.
            wanted = LivePartitions.all();
            version = Long.MIN_VALUE;
            millisLeft = leaseMillis;
            recordClaim();
        }
        return newRank == rank;
    }

    /** Takes in what the holder says. Returns false for a lease that a later one has overtaken. */
    boolean hear(Lease lease) {
        if (lease.version() <= version) {
            return false;
        }
        version = lease.version();
        wanted = lease.wanted();
        seenElsewhere = lease.seenElsewhere();
        roster = roster.orNewer(lease.roster());
        termsHeapBytes = MetadataLimiter.bytesOf(wanted, roster);
        ordersHeapBytes = MetadataLimiter.bytesOfOrders(lease);
        return true;
    }

    void renew(Lease lease, boolean hasData) {
        if (lease.renew()) {
            millisLeft = lease.millis();
            millisSinceRenewal = 0;
            wasRenewed = true;
            if (leaseMillis != lease.millis() || replicas != lease.replicas()) {
                replicas = lease.replicas();
                leaseMillis = lease.millis();
                recordClaim();
            }
        } else if (!hasData && !expectsCopy) {
            millisLeft = Math.min(millisLeft, LINGER_MILLIS);
        }
    }

    /** For a master that is alive, though its renewal had to be refused. */
    void extend(long byRank) {
        if (byRank >= rank) {
            millisLeft = Math.max(millisLeft, leaseMillis);
        }
    }

    /** False once the longest lease would have run out. */
    boolean awaitsFirstRenewal() {
        return !wasRenewed && millisSinceRenewal < Leases.MAX.toMillis();
    }

    /** Fills in what this worker has not heard from the master. Never shortens a lease on data. */
    void entrust(LeaseState terms, boolean hasData) {
        long left = wasRenewed || hasData ? Math.max(millisLeft, terms.millisLeft()) : terms.millisLeft();
        if (adopt(terms.rank()) && version == Long.MIN_VALUE) {
            wanted = terms.wanted();
            leaseMillis = terms.leaseMillis();
            if (replicas < terms.replicas()) {
                replicas = terms.replicas();
                recordClaim();
            }
        }
        roster = roster.orNewer(terms.roster());
        termsHeapBytes = MetadataLimiter.bytesOf(wanted, roster);
        millisLeft = left;
        expectsCopy = true;
    }

    void onOpen() {
        expectsCopy = false;
    }

    LeaseState terms() {
        return new LeaseState(rank, leaseMillis, Math.min(millisLeft, leaseMillis), replicas, wanted, roster);
    }

    LivePartitions wanted() {
        return wanted;
    }

    RoaringBitmap seenElsewhere() {
        return seenElsewhere;
    }

    long growthBy(Lease lease) {
        return growthBy(lease.wanted(), lease.roster()) + MetadataLimiter.bytesOfOrders(lease) - ordersHeapBytes;
    }

    long growthBy(LivePartitions next, JobWorkerList news) {
        return MetadataLimiter.bytesOf(next, roster.orNewer(news)) - termsHeapBytes;
    }

    long heapBytes() {
        return termsHeapBytes + ordersHeapBytes;
    }

    boolean wasRenewedWithin(long millis) {
        return wasRenewed && !ended && millisSinceRenewal < millis;
    }

    boolean hasMaster() {
        return wasRenewedWithin(UNCLAIMED_AFTER_MILLIS);
    }

    boolean isUnclaimed() {
        return millisSinceRenewal >= UNCLAIMED_AFTER_MILLIS;
    }

    /** Unlike {@link #isUnclaimed}, not yet true of a new epoch. */
    boolean isDeserted() {
        return millisSinceRenewal > UNCLAIMED_AFTER_MILLIS;
    }

    boolean hasEnded() {
        return ended;
    }

    /** Counts one second off, unless the lease is paused. Returns true, once, when it has run out. */
    boolean tick(boolean isPaused) {
        if (recentClaims > MAX_CLAIMS_PER_SECOND) {
            writeClaim.run();
        }
        recentClaims = 0;
        millisLeft -= isPaused ? 0 : 1000;
        millisSinceRenewal += 1000;
        return millisLeft < 0 && end();
    }

    /** Returns false if it had ended already. */
    boolean end() {
        boolean wasOpen = !ended;
        ended = true;
        return wasOpen;
    }

    private void recordClaim() {
        if (++recentClaims <= MAX_CLAIMS_PER_SECOND) {
            writeClaim.run();
        }
    }
}
