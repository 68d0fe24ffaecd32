package io.dovetail.worker.server;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.wire.ControlMessages.Describe;
import io.dovetail.api.wire.ControlMessages.Described;
import io.dovetail.api.wire.ControlMessages.Description;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.worker.store.Disk;
import io.dovetail.worker.store.Store;
import io.dovetail.worker.store.StoredPartition;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Lists committed partitions with their sizes for a recovering master, as fast as that reads them. A list
 * that lacks what cannot be read just now ends in a refusal, so that the master asks again before it frees the rest.
 */
final class DescribeStream extends ServerStream {
    private static final int PAGE_BYTES = 512 * 1024;

    private final Describe request;
    private final Store store;

    /** Passes between the loop and a disk thread, one page at a time. */
    private final Deque<StoredPartition> rest = new ArrayDeque<>();

    private boolean isIncomplete;

    DescribeStream(Session session, int id, Describe request) {
        super(session, id);
        this.request = request;
        this.store = session.service().store();
    }

    @Override
    void start() throws RefusedException {
        request.epochs().stream()
                .distinct()
                .flatMap(epoch -> store.adopt(session.principal(), epoch, request.rank()).stream())
                .sorted(Comparator.comparing(partition -> partition.disk().folder()))
                .forEach(rest::add);
        isIncomplete = request.epochs().stream()
                .distinct()
                .map(epoch -> store.epochFor(session.principal(), epoch))
                .anyMatch(epoch -> epoch != null && epoch.hasHiddenData());
        // A size takes about three bytes.
        long sizes = rest.stream()
                .mapToLong(partition ->
                        PartitionSpec.MAX_NAME_BYTES + 3L * partition.spec().subpartitions())
                .sum();
        hold((long) Long.BYTES * rest.size() + Math.min(sizes, 2 * PAGE_BYTES));
        advance();
    }

    private void advance() {
        if (rest.isEmpty() && isIncomplete) {
            fail(new RefusedException(Reason.UNAVAILABLE, "some of its partitions cannot be read just now"));
        } else if (rest.isEmpty()) {
            finish();
        } else if (!hasEnded()) {
            Disk disk = rest.getFirst().disk();
            then(
                    CompletableFuture.supplyAsync(() -> readPage(disk), disk.io()),
                    page -> session.link().send(id, page, this::advance));
        }
    }

    private Described readPage(Disk disk) {
        List<Description> page = new ArrayList<>();
        int bytes = 0;
        while (bytes < PAGE_BYTES && !rest.isEmpty() && rest.getFirst().disk().equals(disk)) {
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
