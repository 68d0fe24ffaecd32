package io.dovetail.worker.store;

import com.google.common.primitives.Longs;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Tracks the space of one file system, for all data directories on it. Every write is allocated here first, and samples of the file system correct the count for
 * deletions and for other users of the disk. Thread-safe.
 *
 * <p>The last part of the disk is reserved for producers that have already started. New partitions, copied replicas and
 * merged segments may not use it.
 */
final class DiskSpace {
    private static final long MIN_RESERVE_BYTES = 16 << 20;
    private static final long MAX_RESERVE_BYTES = 2L << 30;

    /** The last sixteenth of the reserve is kept for indexes and journals. */
    private static final int METADATA_RESERVE_DIVISOR = 16;

    /** What a file system that reports no size is taken to have free, so that it gets a share of the partitions. */
    private static final long ASSUMED_FREE_BYTES = 100L << 30;

    enum Use {
        PRODUCER,
        /** A replica from another worker, which uses what {@link #trySetAside} has set aside. */
        COPY,
        MERGE
    }

    /** Held while a sample is taken, so that samples are applied in order. */
    final Object sampling = new Object();

    final AtomicInteger writers = new AtomicInteger();
    /** With a bucket, every frame sets its space aside before it gets credit. */
    volatile boolean hasBucket;

    private long total;
    private long usable;
    private long allocatedBytes;
    private long setAside;
    private long merged;

    /** The bytes that can be deleted at once, because the bucket has them too. */
    private long evictable;

    private boolean canOverflow = true;

    /** The caller reads this before it takes a sample, and passes it to {@link #onSample}. */
    synchronized long allocatedBytes() {
        return allocatedBytes;
    }

    synchronized void onSample(FileAccess.Space sample, long allocatedBefore) {
        total = sample.totalBytes();
        usable = (total == 0 ? ASSUMED_FREE_BYTES : sample.usableBytes()) - (allocatedBytes - allocatedBefore);
    }

    synchronized long totalBytes() {
        return total;
    }

    synchronized long usedBytes() {
        return total - usable;
    }

    /** Returns 5% of the disk, within the limits above and never more than a quarter. */
    synchronized long reserve() {
        return Math.min(total / 4, Longs.constrainToRange(total / 20, MIN_RESERVE_BYTES, MAX_RESERVE_BYTES));
    }

    /** Returns the space available to new partitions. What can be deleted at no loss counts as free. */
    synchronized long freeBytes() {
        return Math.max(0, spareBytes() + merged + evictable);
    }

    /** Returns the space that is not used, set aside or reserved. It is negative if the reserve is in use. */
    synchronized long spareBytes() {
        return usable - setAside - reserve();
    }

    synchronized void setOverflow(long evictableBytes, boolean canMoveData) {
        evictable = evictableBytes;
        canOverflow = canMoveData;
    }

    /** Whether moving data to the bucket can make room. */
    synchronized boolean canOverflow() {
        return hasBucket && canOverflow;
    }

    synchronized long mergedBytes() {
        return merged;
    }

    synchronized long setAsideBytes() {
        return setAside;
    }

    synchronized boolean hasMergedFiles() {
        return merged > 0;
    }

    /** Merged segments do not count, because they can be deleted. */
    synchronized boolean isReserveInUse() {
        return usable + merged < reserve();
    }

    /** Sets space aside for a copied replica. The writer returns it through {@link #releaseSetAside} as it writes. */
    synchronized boolean trySetAside(long bytes) {
        boolean fits = bytes <= freeBytes();
        setAside += fits ? bytes : 0;
        return fits;
    }

    /** Sets space aside if that leaves this many spare bytes. A negative number reaches into the reserve. */
    synchronized boolean trySetAside(long bytes, long mustLeave) {
        boolean fits = spareBytes() - bytes >= mustLeave;
        setAside += fits ? bytes : 0;
        return fits;
    }

    synchronized void releaseSetAside(long bytes) {
        setAside -= bytes;
    }

    synchronized boolean fits(long bytes, Use use) {
        long limit = switch (use) {
            case PRODUCER -> reserve() / METADATA_RESERVE_DIVISOR;
            case COPY -> reserve();
            case MERGE -> reserve() + setAside;
        };
        return usable - bytes >= limit;
    }

    synchronized boolean tryAllocate(long bytes, Use use) {
        if (!fits(bytes, use)) {
            return false;
        }
        usable -= bytes;
        allocatedBytes += bytes;
        merged += use == Use.MERGE ? bytes : 0;
        return true;
    }

    synchronized void onMergedFilesDeleted(long bytes) {
        merged -= bytes;
        usable += bytes;
    }
}
