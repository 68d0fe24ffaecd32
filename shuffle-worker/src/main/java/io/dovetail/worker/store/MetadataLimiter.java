package io.dovetail.worker.store;

import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.roaringbitmap.RoaringBitmap;

/** Limits the estimated heap use of epochs and partitions to a quarter of the heap. Thread-safe. */
final class MetadataLimiter {
    static final int COMMITTED_BYTES = 640;

    /** Includes the index page that the writer is filling. */
    static final int UNFINISHED_BYTES = 10 * 1024;

    private static final int HEAP_PER_EPOCH = 64 * 1024;

    /** This many epochs fit into the messages that list them. */
    private static final int MAX_EPOCHS = 65_536;

    private static final int BITMAP_CONTAINER_BYTES = 64;
    private static final int ENDPOINT_BYTES = 192;
    private static final String ADVICE = "; add workers, or give them more heap";

    private final TenantLimit epochs;
    private final TenantLimit heap;

    /** Leases also have a limit of their own, so they are renewed even if a worker starts with too many partitions. */
    private final TenantLimit leaseHeap;

    /**
     * Other workers' uploads have a limit of their own, so that they never keep this one from taking partitions. It has
     * room for all that this worker could upload before a restart.
     */
    private final TenantLimit listedHeap;

    private volatile boolean isFull;

    MetadataLimiter(long heapBytes) {
        epochs = new TenantLimit(Math.min(MAX_EPOCHS, heapBytes / HEAP_PER_EPOCH));
        heap = new TenantLimit(heapBytes / 4);
        leaseHeap = new TenantLimit(heapBytes / 32);
        listedHeap = new TenantLimit(heapBytes / 4);
    }

    static long bytesOf(RoaringBitmap bitmap) {
        return bitmap.serializedSizeInBytes() + (long) BITMAP_CONTAINER_BYTES * bitmap.getContainerCount();
    }

    static long bytesOf(LivePartitions live, JobWorkerList workerList) {
        long workerBytes = workerList.workers().stream()
                .mapToLong(MetadataLimiter::bytesOf)
                .sum();
        return bytesOf(live.live()) + workerBytes;
    }

    /** Estimates the rest of a lease, which is kept until the next one arrives. */
    static long bytesOfOrders(Lease lease) {
        return bytesOf(lease.seenElsewhere())
                + lease.copyOrders().stream()
                        .mapToLong(order -> bytesOf(order.target()) + bytesOf(order.partitions()))
                        .sum();
    }

    private static long bytesOf(Endpoint endpoint) {
        int addressBytes = endpoint.name().length() + endpoint.ip().length();
        return (long) ENDPOINT_BYTES + addressBytes + endpoint.zone().length();
    }

    void takeEpoch(String owner) throws RefusedException {
        if (!epochs.tryTake(owner, 1)) {
            throw Shortage.MEMORY.refusal(
                    Reason.UNAVAILABLE, "the worker is at its limit of " + epochs.limitFor(owner) + " jobs" + ADVICE);
        }
    }

    void takePartition(String owner) throws RefusedException {
        if (!heap.tryTake(owner, UNFINISHED_BYTES)) {
            throw Shortage.MEMORY.refusal(Reason.UNAVAILABLE, describeFull(owner));
        }
    }

    void takeForUpload(String owner, long bytes) throws RefusedException {
        if (!listedHeap.tryTake(owner, bytes)) {
            throw Shortage.MEMORY.refusal(
                    Reason.UNAVAILABLE,
                    "the worker's " + (listedHeap.limitFor(owner) >> 20)
                            + " MB for listing its object store are in use; give it more heap");
        }
    }

    /** Leases and aborts may exceed the limit, because they are what releases partitions. */
    void takeForLeases(String owner, long bytes) throws RefusedException {
        if (bytes <= 0) {
            return;
        }
        boolean isAssured = leaseHeap.tryTake(owner, bytes);
        if (!heap.tryTakeWithExcess(owner, bytes) && !isAssured) {
            throw Shortage.MEMORY.refusal(Reason.UNAVAILABLE, describeFull(owner));
        }
    }

    private String describeFull(String owner) {
        return "the worker's " + (heap.limitFor(owner) >> 20) + " MB for partitions and leases are in use" + ADVICE;
    }

    /** Returns an empty string while the heap can take more partitions. */
    String unavailableReason() {
        return isFull ? describeFull("") : "";
    }

    /** Runs once a second. Returns whether more than half of the limit on epochs is in use. */
    boolean recount(Collection<EpochCatalog> all) {
        isFull = heap.recount(all, EpochCatalog::heapBytes) > 0.99;
        leaseHeap.recount(all, EpochCatalog::leaseHeapBytes);
        listedHeap.recount(all, epoch -> epoch.bucket.listedHeapBytes());
        return epochs.recount(all, epoch -> 1) > 0.5;
    }

    /** A limit that all epochs share, of which a named tenant may use three quarters. Thread-safe. */
    private static final class TenantLimit {
        private final long limit;
        private Map<String, Long> byOwner = new HashMap<>();
        private long used;

        TenantLimit(long limit) {
            this.limit = limit;
        }

        long limitFor(String owner) {
            return owner.isEmpty() ? limit : limit - limit / 4;
        }

        boolean tryTake(String owner, long amount) {
            return tryTake(owner, amount, 0);
        }

        /** May exceed the limit by an eighth, for what existing jobs need in order to continue. */
        boolean tryTakeWithExcess(String owner, long amount) {
            return tryTake(owner, amount, limit / 8);
        }

        private synchronized boolean tryTake(String owner, long amount, long excess) {
            long owned = byOwner.getOrDefault(owner, 0L) + amount;
            if (used + amount > limit + excess || owned > limitFor(owner) + excess) {
                return false;
            }
            byOwner.put(owner, owned);
            used += amount;
            return true;
        }

        /** Finds what was freed, since usage otherwise only grows. Returns the fraction of the limit in use. */
        double recount(Collection<EpochCatalog> epochs, ToLongFunction<EpochCatalog> amount) {
            Map<String, Long> counted = new HashMap<>();
            epochs.forEach(epoch -> counted.merge(epoch.owner(), amount.applyAsLong(epoch), Long::sum));
            synchronized (this) {
                byOwner = counted;
                used = counted.values().stream().mapToLong(Long::longValue).sum();
                return (double) used / limit;
            }
        }
    }
}
