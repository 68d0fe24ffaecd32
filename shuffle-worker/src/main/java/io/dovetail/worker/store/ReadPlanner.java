package io.dovetail.worker.store;

import com.google.common.primitives.Ints;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Turns one read request into the scans of a {@link ReadCursor}. It does no I/O. */
final class ReadPlanner {
    private final PartitionStore store;
    private final IndexCache indexes;
    private final Read read;
    private final ReadCursor download;
    private final List<Scan> scans = new ArrayList<>();
    private CompletableFuture<?> snapshots = CompletableFuture.completedFuture(null);

    ReadPlanner(PartitionStore store, IndexCache indexes, Read read) {
        this.store = store;
        this.indexes = indexes;
        this.read = read;
        this.download = new ReadCursor(store, read.mode() != Mode.FAST);
    }

    /** May complete on a disk thread. */
    CompletableFuture<ReadCursor> plan(@Nullable EpochCatalog epoch) {
        for (Selection selection : read.selections()) {
            List<StoredPartition> fromStart = new ArrayList<>();
            for (int number : selection.partitions()) {
                PartitionFileWriter unfinished =
                        epoch != null && read.mode() == Mode.SO_FAR ? epoch.findUnfinished(number) : null;
                StoredPartition partition = epoch == null ? null : epoch.find(number);
                if (partition != null && !read.resumeAt().containsKey(number)) {
                    fromStart.add(partition);
                } else if (partition != null) {
                    scans.add(scan(partition, selection));
                } else if (unfinished != null) {
                    snapshots = snapshots.thenCombine(unfinished.snapshot(), (before, soFar) -> {
                        download.add(scan(soFar, selection));
                        return soFar;
                    });
                } else {
                    download.addMissing(number, "it does not have it");
                }
            }
            if (epoch != null) {
                addBundled(epoch, fromStart, selection);
            }
        }
        return snapshots.thenApply(all -> {
            // Disk by disk, since a batch reads from one.
            store.disks()
                    .disks
                    .forEach(disk -> scans.stream()
                            .filter(scan -> scan.disk().equals(disk))
                            .forEach(download::add));
            return download;
        });
    }

    private void addBundled(EpochCatalog epoch, List<StoredPartition> partitions, Selection selection) {
        RoaringBitmap bundled = new RoaringBitmap();
        if (read.mode() == Mode.FAST) {
            int width = Ints.saturatedCast(selection.last() + 1L - selection.first());
            for (MergedSegment bundle :
                    epoch.bundlesCovering(partitions, width, each -> new MergeTask(store, indexes, each))) {
                bundle.members().forEach(member -> bundled.add(member.number()));
                download.addLater(
                        bundle.segment().disk(),
                        bundle.merged().handle((merged, failure) -> scansOf(bundle, merged, selection)));
            }
        }
        partitions.stream()
                .filter(partition -> !bundled.contains(partition.number()))
                .forEach(partition -> scans.add(scan(partition, selection)));
    }

    private List<? extends Scan> scansOf(MergedSegment bundle, @Nullable StoredPartition merged, Selection selection) {
        return merged == null || bundle.isDropped()
                ? bundle.members().stream()
                        .map(member -> scan(member, selection))
                        .toList()
                : List.of(new MergedSegmentScan(
                        bundle, new PartitionScan(indexes, merged, selection.first(), selection.last(), 0)));
    }

    private PartitionScan scan(StoredPartition partition, Selection selection) {
        if (read.mode() == Mode.CHECKED) {
            // The bad block that the reader saw may have come from the partition's bundle.
            store.distrustBundleOf(partition);
        }
        int from = read.resumeAt().getOrDefault(partition.number(), 0);
        return new PartitionScan(indexes, partition, selection.first(), selection.last(), from);
    }
}
