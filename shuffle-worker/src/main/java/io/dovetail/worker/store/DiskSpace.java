package io.dovetail.worker.store;

import com.google.common.primitives.Longs;

/**
 * The account of one disk's space. Every write is booked before it is made, and a sample of the file system corrects
 * the account for deletions and for other users of the disk. Safe for all threads.
 *
 * <p>The last part of the disk is a reserve for producers that have already begun. New partitions, copies and merged
 * files stay out of it.
 */
final class DiskSpace {
    private static final long MIN_RESERVE_BYTES = 16 << 20;
    private static final long MAX_RESERVE_BYTES = 2L << 30;

    /** No data goes into the last such part of the reserve, which indexes and journals need. */
    private static final int METADATA_RESERVE_DIVISOR = 16;

    /** Who wants space. */
    enum Use {
        PRODUCER,
        /** Within what {@link #trySetAside} has set aside. */
        COPY,
        MERGE
    }

    private long total;
    private long usable;
    private long allocatedBytes;
    private long setAside;
    private long merged;

    /** Call it before a sample is taken, and pass the result on with that. */
    synchronized long allocatedBytes() {
        return allocatedBytes;
    }

    synchronized void onSample(FileAccess.Space sample, long allocatedBefore) {
        total = sample.totalBytes();
        usable = sample.usableBytes() - (allocatedBytes - allocatedBefore);
    }

    synchronized long totalBytes() {
        return total;
    }

    synchronized long usedBytes() {
        return total - usable;
    }

    /** 5%, within limits, and never over a quarter. */
    private long reserve() {
        return Math.min(total / 4, Longs.constrainToRange(total / 20, MIN_RESERVE_BYTES, MAX_RESERVE_BYTES));
    }

    /** What new partitions may have. Merged files count as free, since they give way. */
    synchronized long freeBytes() {
        return Math.max(0, spareBytes() + merged);
    }

    /** What nobody needs. It is negative if the reserve is in use. */
    synchronized long spareBytes() {
        return usable - setAside - reserve();
    }

    synchronized boolean hasMergedFiles() {
        return merged > 0;
    }

    /** Whether producers are using the reserve. */
    synchronized boolean isReserveInUse() {
        return usable + merged < reserve();
    }

    /** Sets space aside for a copy. Its writes, and then {@link #releaseSetAside}, use that up. */
    synchronized boolean trySetAside(long bytes) {
        boolean fits = bytes <= freeBytes();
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

    /** Call it once the files are gone. */
    synchronized void onMergedFilesDeleted(long bytes) {
        merged -= bytes;
        usable += bytes;
    }
}
