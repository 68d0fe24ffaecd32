package io.dovetail.worker.store;

import io.dovetail.api.Futures;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.wire.LookupMessages.DescribeResponse;
import io.dovetail.api.wire.LookupMessages.Description;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Reads the descriptions of one disk's partitions in pages, on its threads.  */
final class DiskDescribeCursor implements DescribeCursor {

    private final PartitionStore store;
    private final Disk disk;
    private final int pageBytes;
    private final Deque<StoredPartition> remaining = new ArrayDeque<>();
    private volatile boolean skippedAny;

    DiskDescribeCursor(PartitionStore store, Disk disk, List<StoredPartition> partitions, int disks) {
        this.store = store;
        this.disk = disk;
        this.pageBytes = PAGE_BYTES / disks;
        partitions.stream().filter(partition -> partition.disk().equals(disk)).forEach(remaining::add);
    }

    /** A packed size takes about three bytes. */
    @Override
    public long heapBytes() {
        long sizes = remaining.stream()
                .mapToLong(partition ->
                        PartitionSpec.MAX_NAME_BYTES + 3L * partition.spec().subpartitions())
                .sum();
        return (long) Long.BYTES * remaining.size() + Math.min(sizes, 2L * pageBytes);
    }

    @Override
    public boolean hasNext() {
        return !remaining.isEmpty();
    }

    @Override
    public boolean skippedAny() {
        return skippedAny;
    }

    @Override
    public CompletableFuture<DescribeResponse> next() {
        return Futures.callOn(disk.io, this::readPage);
    }

    private DescribeResponse readPage() {
        List<Description> page = new ArrayList<>();
        for (int bytes = 0; bytes < pageBytes && hasNext(); ) {
            StoredPartition partition = remaining.removeFirst();
            try {
                byte[] sizes = partition.readPackedSizes();
                page.add(new Description(partition.epoch(), partition.spec(), sizes));
                bytes += sizes.length + PartitionSpec.MAX_NAME_BYTES;
            } catch (IOException e) {
                store.onReadFailed(partition, e);
                skippedAny = true;
            }
        }
        return new DescribeResponse(page);
    }
}
