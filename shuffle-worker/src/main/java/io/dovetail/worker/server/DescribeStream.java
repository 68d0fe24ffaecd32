package io.dovetail.worker.server;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.wire.ControlMessages.Describe;
import io.dovetail.api.wire.ControlMessages.Described;
import io.dovetail.api.wire.ControlMessages.Description;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.worker.store.Disk;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.StoredPartition;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Lists committed partitions with their sizes for a recovering master, as fast as that reads them. Each disk is read by
 * itself, so that a stalled one hides no other. A list that lacks what cannot be read just now ends in a refusal, so
 * that the master asks again before it frees the rest.
 */
final class DescribeStream extends ServerStream {
    private static final int PAGE_BYTES = 512 * 1024;

    private final Describe request;
    private final PartitionStore store;
    private volatile boolean isIncomplete;
    private int disksLeft;

    DescribeStream(ServerConnection session, int id, Describe request) {
        super(session, id);
        this.request = request;
        this.store = session.service().store();
    }

    @Override
    void start() throws RefusedException {
        // Each queue passes between the loop and a thread of its disk, one page at a time.
        Map<Disk, Deque<StoredPartition>> byDisk = new LinkedHashMap<>();
        store.disks().forEach(disk -> byDisk.put(disk, new ArrayDeque<>()));
        for (long number : new LinkedHashSet<>(request.epochs())) {
            EpochCatalog epoch = store.epochFor(session.principal(), number);
            // Before and after, since a disk may go or return in between.
            boolean hadHiddenData = epoch != null && epoch.hasHiddenData();
            store.adopt(session.principal(), number, request.rank())
                    .forEach(partition ->
                            requireNonNull(byDisk.get(partition.disk())).add(partition));
            if (hadHiddenData || (epoch != null && epoch.hasHiddenData())) {
                isIncomplete = true;
            }
        }
        for (Deque<StoredPartition> rest : byDisk.values()) {
            // A size takes about three bytes.
            long sizes = rest.stream()
                    .mapToLong(partition ->
                            PartitionSpec.MAX_NAME_BYTES + 3L * partition.spec().subpartitions())
                    .sum();
            hold((long) Long.BYTES * rest.size() + Math.min(sizes, 2 * PAGE_BYTES / byDisk.size()));
        }
        disksLeft = byDisk.size();
        byDisk.forEach(this::advance);
    }

    private void advance(Disk disk, Deque<StoredPartition> rest) {
        if (hasEnded()) {
            return;
        }
        if (!rest.isEmpty()) {
            then(
                    CompletableFuture.supplyAsync(() -> readPage(rest), disk.io()),
                    page -> session.link().send(id, page, () -> advance(disk, rest)));
        } else if (--disksLeft == 0 && isIncomplete) {
            fail(new RefusedException(Reason.UNAVAILABLE, "some of its partitions cannot be read just now"));
        } else if (disksLeft == 0) {
            finish();
        }
    }

    private Described readPage(Deque<StoredPartition> rest) {
        List<Description> page = new ArrayList<>();
        int bytes = 0;
        // All disks together send no more at a time than a connection may have unsent.
        while (bytes < PAGE_BYTES / store.disks().size() && !rest.isEmpty()) {
            StoredPartition partition = rest.removeFirst();
            try {
                byte[] sizes = partition.readPackedSizes();
                page.add(new Description(partition.epoch(), partition.spec(), sizes));
                bytes += sizes.length + PartitionSpec.MAX_NAME_BYTES;
            } catch (IOException e) {
                store.onReadFailed(partition, e);
                isIncomplete = true;
            }
        }
        return new Described(page);
    }
}
