package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.dovetail.api.PartitionSpec;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/** A snapshot of the data on one file system, by what it takes to free its space. For the tier's loop. */
final class DiskContents {
    /** The partitions of a segment that the bucket has too, and that no writer shares. */
    record UploadedSegment(EpochCatalog epoch, List<StoredPartition> partitions, long bytes) {}

    /** The epochs with the most data come first, so that the job which fills the disk is the one that leaves it. */
    final List<UploadedSegment> uploaded = new ArrayList<>();

    /** The writers that have sealed a part. */
    final List<PartitionFileWriter> sealers = new ArrayList<>();

    long uploadedBytes;
    long movableBytes;
    int partitions;

    private final BucketTier tier;
    private final Map<UploadGroup.Key, UploadGroup> groups = new LinkedHashMap<>();

    DiskContents(BucketTier tier, DiskSpace space) {
        this.tier = tier;
        Map<EpochCatalog, Long> sizes = Maps.toMap(tier.store.epochs(), EpochCatalog::storedBytes);
        sizes.keySet().stream()
                .filter(epoch -> epoch.account.hasOwner())
                .sorted(Comparator.<EpochCatalog>comparingLong(epoch -> -requireNonNull(sizes.get(epoch)))
                        .thenComparingLong(EpochCatalog::id))
                .forEach(epoch -> add(epoch, space));
    }

    Collection<UploadGroup> groups() {
        return groups.values();
    }

    private void add(EpochCatalog epoch, DiskSpace space) {
        RoaringBitmap busy = tier.uploader.busyIn(epoch);
        RoaringBitmap inBucket = epoch.bucket.complete();
        Map<Segment, List<StoredPartition>> bySegment = new LinkedHashMap<>();
        for (StoredPartition partition : epoch.findAll(epoch.inventory().readable())) {
            partitions++;
            if (!partition.disk().space.equals(space)) {
                continue;
            }
            movableBytes += partition.bytes();
            if (inBucket.contains(partition.number())) {
                bySegment
                        .computeIfAbsent(partition.segment, key -> new ArrayList<>())
                        .add(partition);
            } else if (!busy.contains(partition.number())) {
                groupOf(epoch, partition.disk(), partition.spec()).add(UploadSource.of(partition));
            }
        }
        for (List<StoredPartition> members : bySegment.values()) {
            if (epoch.mayEvict(members)) {
                long bytes = members.stream().mapToLong(StoredPartition::bytes).sum();
                uploaded.add(new UploadedSegment(epoch, members, bytes));
                uploadedBytes += bytes;
            }
        }
        epoch.writesOn(space).forEach(writer -> add(writer, busy.contains(writer.spec.number())));
    }

    private void add(PartitionFileWriter writer, boolean isBusy) {
        if (writer.hasSealed()) {
            sealers.add(writer);
        }
        movableBytes += writer.bytesOnDisk();
        if (writer.segmentBytes() > 0) {
            groupOf(writer.epoch, writer.disk, writer.spec).add(writer);
        }
        for (UploadSource part : writer.sealed.list()) {
            if (!isBusy && !part.isIn(writer.epoch.bucket)) {
                UploadGroup group = groupOf(writer.epoch, writer.disk, writer.spec);
                group.add(part);
                group.isAwaited |= writer.sealed.isAwaited();
            }
        }
    }

    private UploadGroup groupOf(EpochCatalog epoch, Disk disk, PartitionSpec spec) {
        return groups.computeIfAbsent(
                new UploadGroup.Key(epoch, disk, spec.result()), key -> new UploadGroup(key, tier.epochOf(epoch)));
    }
}
