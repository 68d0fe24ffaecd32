package io.dovetail.worker.server;

import io.dovetail.api.wire.LookupMessages.Describe;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.worker.store.BucketTier;
import io.dovetail.worker.store.DescribeCursor;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.StoredPartition;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;

/** Sends committed partitions and their sizes to a recovering master, as fast as it reads. One loop owns it. */
final class DescribeStream extends ServerStream {

    private final Describe request;

    private boolean isIncomplete;

    /** Counts one more until the bucket's cursors have started. */
    private int cursorsLeft;

    DescribeStream(ServerConnection connection, int id, Describe request) {
        super(connection, id);
        this.request = request;
    }

    @Override
    void start() throws RefusedException {
        PartitionStore store = connection.context.store();
        List<StoredPartition> partitions = new ArrayList<>();
        List<EpochCatalog> adopted = new ArrayList<>();
        for (long number : new LinkedHashSet<>(request.epochs())) {
            if (!request.skipsBucket()) {
                store.expectInBucket(connection.principal(), number);
            }
            EpochCatalog epoch = store.epochFor(connection.principal(), number);
            // This is checked before and after the listing, because a disk may fail or recover in between.
            boolean hadHiddenData = store.mayHideDataOf(epoch);
            partitions.addAll(store.adopt(connection.principal(), number, request.fencingToken()));
            isIncomplete |= hadHiddenData || store.mayHideDataOf(epoch);
            if (epoch != null && epoch.leaseState().fencingToken() == request.fencingToken()) {
                adopted.add(epoch);
            }
        }
        // Each disk is read separately, so a stalled disk delays no other.
        cursorsLeft = 1;
        start(store.describe(partitions));
        BucketTier bucket = store.bucket().orElse(null);
        if (bucket == null || request.skipsBucket()) {
            onCursorEnded();
            return;
        }
        continueAfter(bucket.list(adopted), isListed -> {
            isIncomplete |= !isListed;

            start(bucket.describe(adopted, partitions));
            onCursorEnded();
        });
    }

    private void start(List<DescribeCursor> cursors) throws RefusedException {
        reserveHeap(cursors.stream().mapToLong(DescribeCursor::heapBytes).sum());
        cursorsLeft += cursors.size();
        cursors.forEach(this::advance);
    }

    private void advance(DescribeCursor cursor) {
        if (hasEnded()) {
            return;
        }
        isIncomplete |= cursor.skippedAny();
        if (cursor.hasNext()) {
            continueAfter(cursor.next(), page -> connection.channel().send(id, page, () -> advance(cursor)));
        } else {
            onCursorEnded();
        }
    }

    private void onCursorEnded() {
        if (--cursorsLeft == 0 && isIncomplete) {
            // The error makes the master ask again before it releases the rest.
            fail(new RefusedException(Reason.UNAVAILABLE, "some of its partitions cannot be read just now"));
        } else if (cursorsLeft == 0) {
            finish();
        }
    }
}
