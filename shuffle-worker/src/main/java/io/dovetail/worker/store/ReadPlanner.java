package io.dovetail.worker.store;

import com.google.common.base.Suppliers;
import com.google.common.primitives.Ints;
import io.dovetail.api.history.WorkerInfo.DiskInfo;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Turns one read request into the scans of a {@link ReadCursor}, on the caller's thread and without I/O. */
final class ReadPlanner {
    private final PartitionStore store;
    private final Read read;
    private final @Nullable EpochCatalog epoch;
    private final ReadCursor cursor;
    private final RoaringBitmap resumed = new RoaringBitmap();
    private final List<PartitionScan> scans = new ArrayList<>();
    private final Supplier<String> whyMissing;
    private CompletableFuture<?> snapshots = CompletableFuture.completedFuture(null);

    ReadPlanner(PartitionStore store, Read read, @Nullable EpochCatalog epoch) {
        this.epoch = epoch;
        this.store = store;
        this.read = read;
        this.whyMissing = Suppliers.memoize(() -> store.disks().describe().stream()
                .filter(DiskInfo::hasFailed)
                .findFirst()
                .map(disk -> "it does not have it, or only on a failed disk: " + disk.unavailableReason())
                .orElseGet(() -> store.bucket()
                        .map(BucketTier::problem)
                        .filter(problem -> !problem.isEmpty())
                        .map(problem -> "it does not have it on a disk, and " + problem)
                        .orElse("it does not have it")));
        read.resumeAt().keySet().forEach(resumed::add);
        this.cursor = new ReadCursor(read.mode() != Mode.FAST, store.bucket().orElse(null), epoch);
    }

    /** The future may complete on a disk thread. */
    CompletableFuture<ReadCursor> plan() {
        List<BucketRead.Request> absent = new ArrayList<>();
        for (Selection selection : read.selections()) {
            RoaringBitmap unmerged = selection.partitions().clone();
            if (epoch != null && read.mode() == Mode.FAST) {
                addMerged(epoch, selection, unmerged);
            }
            for (int number : unmerged) {
                PartitionFileWriter unfinished =
                        epoch != null && read.mode() == Mode.SO_FAR ? epoch.findUnfinished(number) : null;
                StoredPartition partition = epoch == null ? null : epoch.find(number);
                if (partition != null) {
                    scans.add(scan(partition, selection));
                } else if (unfinished != null) {
                    snapshots = snapshots.thenAcceptBoth(
                            unfinished.snapshot(), (before, soFar) -> addSoFar(number, soFar, selection));
                } else {
                    absent.add(request(number, selection, -1));
                }
            }
        }
        addAbsent(absent);
        return snapshots.thenApply(all -> {
            // The scans are grouped by disk, because a batch reads from only one.
            for (Disk disk : store.disks) {
                scans.stream().filter(scan -> scan.disk.equals(disk)).forEach(cursor::add);
            }
            return cursor;
        });
    }

    private BucketRead.Request request(int number, Selection selection, int endBlock) {
        return new BucketRead.Request(number, selection, read.resumeAt().getOrDefault(number, 0), endBlock);
    }

    private void addSoFar(int number, PartitionFileWriter.SoFar soFar, Selection selection) {
        if (soFar.view() == null) {
            cursor.addFromBucket(request(number, selection, soFar.blocks()));
        } else {
            cursor.add(scan(soFar.view(), selection));
        }
    }

    /** Plans the partitions that are on no disk. A worker that is new to the epoch looks for them in the bucket first. */
    private void addAbsent(List<BucketRead.Request> absent) {
        BucketTier tier = store.bucket().orElse(null);
        Predicate<BucketRead.Request> isInBucket =
                request -> epoch != null && epoch.bucket.isComplete(request.number());
        CompletableFuture<Void> listed =
                tier == null || epoch == null || absent.stream().allMatch(isInBucket)
                        ? null
                        : tier.awaitFirstListing(epoch);
        if (listed != null) {
            cursor.addListing(listed);
        }
        for (BucketRead.Request request : absent) {
            if (listed != null || isInBucket.test(request)) {
                cursor.addFromBucket(request);
            } else {
                cursor.addMissing(request.number(), whyMissing.get());
            }
        }
    }

    /** Plans the reads of merged segments, and removes their members from {@code unmerged}. */
    private void addMerged(EpochCatalog epoch, Selection selection, RoaringBitmap unmerged) {
        int width = Ints.saturatedCast(selection.last() + 1L - selection.first());
        for (MergedSegment merge : epoch.mergedSegmentsWithin(
                RoaringBitmap.andNot(unmerged, resumed), width, each -> new MergeTask(store, each))) {
            unmerged.andNot(merge.numbers);
            cursor.addPending(merge.disk, merge.merged.handle((merged, failure) -> scansOf(merge, merged, selection)));
        }
    }

    private List<PartitionScan> scansOf(MergedSegment merge, @Nullable StoredPartition merged, Selection selection) {
        return merged == null || merge.isDropped()
                ? merge.members.stream().map(member -> scan(member, selection)).toList()
                : List.of(new PartitionScan(store, merged, merge, selection, 0));
    }

    private PartitionScan scan(StoredPartition partition, Selection selection) {
        if (read.mode() == Mode.CHECKED) {
            // The damaged block that the reader saw may have come from the partition's merged segment.
            store.invalidateMergedSegmentOf(partition);
        }
        int from = read.resumeAt().getOrDefault(partition.number(), 0);
        return new PartitionScan(store, partition, null, selection, from);
    }
}
