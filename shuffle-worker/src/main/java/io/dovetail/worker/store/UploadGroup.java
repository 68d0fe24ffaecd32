package io.dovetail.worker.store;

import io.dovetail.worker.objectstore.Marker;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The data of one result on one disk that the bucket lacks. It can share an upload. Confined to the tier's loop. */
final class UploadGroup {
    record Key(EpochCatalog epoch, Disk disk, long result) {}

    final Key key;
    final BucketEpoch epoch;

    /** The writers whose files cannot be freed until they have sealed a part. */
    final List<PartitionFileWriter> writers = new ArrayList<>();

    private final List<UploadSource> sources = new ArrayList<>();

    long readyBytes;
    long openBytes;

    /** Whether a commit or a read waits for one of the sources. */
    boolean isAwaited;

    UploadGroup(Key key, BucketEpoch epoch) {
        this.key = key;
        this.epoch = epoch;
    }

    void add(UploadSource source) {
        sources.add(source);
        readyBytes += source.blocks().bytes();
    }

    void add(PartitionFileWriter writer) {
        writers.add(writer);
        openBytes += writer.segmentBytes();
    }

    boolean hasSources() {
        return !sources.isEmpty();
    }

    /** Removes the sources of one upload. Writers' parts come first, and then whole segments, the oldest first. */
    List<UploadSource> take(long maxBytes) {
        sources.sort(Comparator.<UploadSource, Boolean>comparing(source -> source.writer() == null)
                .thenComparingInt(source -> source.blocks().segment.number)
                .thenComparingLong(source -> source.blocks().entry.dataStart()));
        List<UploadSource> taken = new ArrayList<>();
        long bytes = 0;
        long blocks = 0;
        for (UploadSource source : sources) {
            boolean fits = bytes + source.blocks().bytes() <= maxBytes
                    && blocks + source.blocks().blocks() <= Marker.MAX_BLOCKS;
            // A source that is cut frees nothing, so that is done only to fill an upload that would be small.
            boolean isFull = 2 * bytes >= maxBytes || 2 * blocks >= Marker.MAX_BLOCKS;
            if ((isFull && !fits) || taken.size() == Marker.MAX_PIECES) {
                break;
            }
            taken.add(source);
            bytes += source.blocks().bytes();
            blocks += source.blocks().blocks();
        }
        sources.subList(0, taken.size()).clear();
        readyBytes -= bytes;
        // An upload has each partition in one range of blocks, so the rest of one that it has taken must wait.
        Set<Integer> numbers = taken.stream().map(UploadSource::number).collect(Collectors.toSet());
        sources.removeIf(source -> numbers.contains(source.number()));
        return taken;
    }
}
