package io.dovetail.worker.store;

import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.util.Collection;
import org.roaringbitmap.RoaringBitmap;

/**
 * Keeps what the heap holds of epochs and partitions within a quarter of it, by estimates of their size. Safe for all
 * threads.
 */
final class MetadataLimiter {
    static final int COMMITTED_BYTES = 640;

    /** With the index page that it is filling. */
    static final int UNFINISHED_BYTES = 10 * 1024;

    private static final int HEAP_PER_EPOCH = 64 * 1024;

    /** So many fit into the messages that list them. */
    private static final int MAX_EPOCHS = 65_536;

    private static final int BITMAP_CONTAINER_BYTES = 64;
    private static final int ENDPOINT_BYTES = 192;
    private static final String ADVICE = "; add workers, or give them more heap";

    private final TenantLimit epochs;
    private final TenantLimit heap;

    /** Counted apart too, so that leases go on when a worker starts with more partitions than its heap is meant for. */
    private final TenantLimit leaseHeap;

    private volatile boolean isFull;

    MetadataLimiter(long heapBytes) {
        epochs = new TenantLimit(Math.min(MAX_EPOCHS, heapBytes / HEAP_PER_EPOCH));
        heap = new TenantLimit(heapBytes / 4);
        leaseHeap = new TenantLimit(heapBytes / 32);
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

    /** What else stays of a lease until the next one. */
    static long bytesOfOrders(Lease lease) {
        return bytesOf(lease.seenElsewhere())
                + lease.copyOrders().stream()
                        .mapToLong(order -> bytesOf(order.target()) + bytesOf(order.partitions()))
                        .sum();
    }

    private static long bytesOf(Endpoint endpoint) {
        return (long) ENDPOINT_BYTES
                + endpoint.name().length()
                + endpoint.ip().length()
                + endpoint.zone().length();
    }

    void takeEpoch(String owner) throws RefusedException {
        if (!epochs.tryTake(owner, 1)) {
            throw new RefusedException(
                    Reason.UNAVAILABLE, "the worker is at its limit of " + epochs.limitFor(owner) + " jobs" + ADVICE);
        }
    }

    void takePartition(String owner) throws RefusedException {
        if (!heap.tryTake(owner, UNFINISHED_BYTES)) {
            throw new RefusedException(Reason.UNAVAILABLE, describeFull(owner));
        }
    }

    /** For leases and deletes, which are what frees room. */
    void takeForLeases(String owner, long bytes) throws RefusedException {
        if (bytes <= 0) {
            return;
        }
        boolean isAssured = leaseHeap.tryTake(owner, bytes);
        if (!heap.tryTakeWithExcess(owner, bytes) && !isAssured) {
            throw new RefusedException(Reason.UNAVAILABLE, describeFull(owner));
        }
    }

    private String describeFull(String owner) {
        return "the worker's " + (heap.limitFor(owner) >> 20) + " MB for partitions and leases are in use" + ADVICE;
    }

    /** Empty while there is room for partitions. */
    String unavailableReason() {
        return isFull ? describeFull("") : "";
    }

    /** Call it once a second. Returns whether epochs are scarce. */
    boolean recount(Collection<EpochCatalog> all) {
        isFull = heap.recount(all, EpochCatalog::heapBytes) > 0.99;
        leaseHeap.recount(all, EpochCatalog::leaseHeapBytes);
        return epochs.recount(all, epoch -> 1) > 0.5;
    }
}
