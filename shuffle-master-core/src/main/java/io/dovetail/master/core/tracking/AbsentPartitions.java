package io.dovetail.master.core.tracking;

import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * The partitions that a worker had and no longer reports. Its disk may be unmounted, or another worker may answer under
 * its id, so the master waits for them as for those of a crashed worker. For the loop only.
 */
final class AbsentPartitions {
    private record Batch(RoaringBitmap partitions, long since) {}

    private final List<Batch> awaited = new ArrayList<>(0);
    private final RoaringBitmap overdue = new RoaringBitmap();

    void add(RoaringBitmap partitions, long now) {
        if (!partitions.isEmpty()) {
            awaited.add(new Batch(partitions, now));
        }
    }

    void remove(RoaringBitmap partitions) {
        overdue.andNot(partitions);
        awaited.forEach(batch -> batch.partitions.andNot(partitions));
    }

    /** Forgets released partitions, and stops waiting for those that vanished before {@code waitedSince}. */
    void reconcile(RoaringBitmap live, long waitedSince) {
        for (Batch batch : awaited) {
            batch.partitions.and(live);
            if (batch.since < waitedSince) {
                overdue.or(batch.partitions);
            }
        }
        awaited.removeIf(batch -> batch.since < waitedSince || batch.partitions.isEmpty());
        overdue.and(live);
    }

    RoaringBitmap awaited() {
        return RoaringBitmap.or(awaited.stream().map(Batch::partitions).iterator());
    }

    RoaringBitmap all() {
        return RoaringBitmap.or(awaited(), overdue);
    }
}
