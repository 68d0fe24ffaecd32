package io.dovetail.worker.store;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The blocks of several partitions once more, in the order in which consumers want them, so that one read serves a
 * consumer where there would be one for each partition.
 *
 * <p>A bundle is a cache. It lives in a segment that the journal never names, so a restart deletes it, whole or torn;
 * and whenever it is damaged, in the way or does not fit a request, the partitions' own files serve instead.
 */
final class MergedSegment {
    final List<StoredPartition> members;
    final Segment segment;
    final Disk disk;
    /** Indexed like a partition, except that an entry covers neighbouring blocks of one subpartition. */
    final CompletableFuture<StoredPartition> merged = new CompletableFuture<>();

    private final AtomicLong allocatedBytes = new AtomicLong();
    private volatile boolean dropped;

    MergedSegment(List<StoredPartition> members) {
        this.members = List.copyOf(members);
        StoredPartition first = members.get(0);
        this.disk = first.disk();
        this.segment = first.segment.directory.newSegment(first.spec().result());
    }

    /** For the merge, before each write. */
    void allocate(int bytes) throws IOException {
        if (!disk.tryAllocate(bytes, DiskSpace.Use.MERGE)) {
            throw new IOException(disk.directory() + " has no space to spare");
        }
        allocatedBytes.addAndGet(bytes);
    }

    boolean isDropped() {
        return dropped;
    }

    /** A merge that is under way stops at its next step, and the files go then. */
    void drop() {
        dropped = true;
        merged.whenCompleteAsync(
                (whole, failure) -> {
                    segment.delete();
                    disk.space.onMergedFilesDeleted(allocatedBytes.getAndSet(0));
                },
                disk.io);
    }
}
