package io.dovetail.worker.store;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.roaringbitmap.RoaringBitmap;

/**
 * Holds the blocks of several partitions a second time, sorted by subpartition, so that a consumer needs one read and
 * not one for each partition. Thread-safe.
 *
 * <p>A merged segment is a cache. The journal never names it, so a restart deletes it. The partitions' own files serve
 * a read if the merged segment is damaged, was evicted or does not match the request.
 */
final class MergedSegment {
    final List<StoredPartition> members;
    final RoaringBitmap numbers = new RoaringBitmap();
    final Segment segment;
    final Disk disk;
    /** The result is indexed like a partition, except that an entry covers adjacent blocks of one subpartition. */
    final CompletableFuture<StoredPartition> merged = new CompletableFuture<>();

    private final AtomicLong allocatedBytes = new AtomicLong();
    private volatile boolean dropped;

    MergedSegment(List<StoredPartition> members) {
        this.members = List.copyOf(members);
        members.forEach(member -> numbers.add(member.number()));
        StoredPartition first = members.get(0);
        this.disk = first.disk();
        this.segment = first.segment.directory.newSegment(first.spec().result());
    }

    /** The merge calls this before each write. */
    void allocate(int bytes) throws IOException {
        if (!disk.tryAllocate(bytes, DiskSpace.Use.MERGE)) {
            throw new IOException(disk.directory() + " has no space to spare");
        }
        allocatedBytes.addAndGet(bytes);
    }

    boolean isDropped() {
        return dropped;
    }

    /** A running merge stops at its next step, and the files are deleted then. */
    CompletableFuture<?> drop() {
        dropped = true;
        return merged.whenCompleteAsync(
                (whole, failure) -> {
                    segment.delete();
                    disk.space.onMergedFilesDeleted(allocatedBytes.getAndSet(0));
                },
                disk.io);
    }
}
