package io.dovetail.worker.store;

import io.dovetail.api.wire.BucketMessages.BucketOrder;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Tracks which committed partitions of an epoch a backup or a drain wants in the bucket. Confined to the tier's loop. */
final class EpochBackup {
    private final BucketEpoch epoch;
    private final EpochCatalog catalog;

    /** The partitions that wait for the backup, by when they were first seen. */
    private final NavigableMap<Long, RoaringBitmap> waiting = new TreeMap<>();

    private @Nullable BucketOrder order;
    private RoaringBitmap toDrain = new RoaringBitmap();
    private long lagBytes;

    /** When its last upload began. */
    long servedAt = Long.MIN_VALUE;

    EpochBackup(BucketEpoch epoch, EpochCatalog catalog) {
        this.epoch = epoch;
        this.catalog = catalog;
    }

    void setOrder(@Nullable BucketOrder latest) {
        order = latest;
    }

    void setToDrain(RoaringBitmap numbers) {
        toDrain = numbers;
    }

    /** Runs once a second. */
    void tick(long now) {
        RoaringBitmap pending = pendingBackups();
        lagBytes = catalog.findAll(pending).stream()
                .mapToLong(StoredPartition::bytes)
                .sum();
        for (RoaringBitmap batch : waiting.values()) {
            batch.and(pending);
            pending.andNot(batch);
        }
        waiting.put(now, pending);
        waiting.values().removeIf(RoaringBitmap::isEmpty);
    }

    /** With several replicas the master names one uploader for each partition. Without a master, every holder uploads. */
    private RoaringBitmap pendingBackups() {
        if (order == null || !order.backup()) {
            return new RoaringBitmap();
        }
        EpochInventory inventory = catalog.inventory();
        RoaringBitmap pending = RoaringBitmap.andNot(inventory.readable(), inventory.inBucket());
        if (inventory.lease().replicas() > 1 && inventory.hasMaster()) {
            pending.and(order.assigned());
        }
        return pending;
    }

    boolean isBehind() {
        return !waiting.isEmpty() || !toDrain.isEmpty();
    }

    long lagBytes() {
        return lagBytes;
    }

    long lagMillis(long now) {
        return waiting.isEmpty() ? 0 : now - waiting.firstKey();
    }

    /** Returns what to upload, by the group's oldest partition. */
    Collection<UploadGroup> groupsWithout(RoaringBitmap busy) {
        RoaringBitmap wanted = RoaringBitmap.or(pendingBackups(), toDrain);
        wanted.andNot(RoaringBitmap.or(busy, catalog.bucket.complete()));
        Map<UploadGroup.Key, UploadGroup> groups = new LinkedHashMap<>();
        for (StoredPartition partition : catalog.findAll(wanted)) {
            UploadGroup.Key key = new UploadGroup.Key(
                    catalog, partition.disk(), partition.spec().result());
            groups.computeIfAbsent(key, same -> new UploadGroup(key, epoch)).add(UploadSource.of(partition));
        }
        return groups.values();
    }
}
