package io.dovetail.worker.store;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Iterators;
import io.dovetail.api.Encoders;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.wire.LookupMessages.DescribeResponse;
import io.dovetail.api.wire.LookupMessages.Description;
import io.dovetail.worker.objectstore.Marker.End;
import io.dovetail.worker.store.BucketCatalog.Location;
import io.dovetail.worker.store.ChunkCache.Span;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** Reads the descriptions of partitions that are only in the bucket. A page has partitions of one upload. */
final class BucketDescribeCursor implements DescribeCursor {
    /** Each upload costs a request, so several are read at a time. */
    private static final int CURSORS = 8;

    private static final int OWN_PAGE_BYTES = PAGE_BYTES / 2 / CURSORS;

    private record Found(EpochCatalog epoch, Location last) {}

    private final BucketTier tier;
    private final Deque<Found> remaining = new ArrayDeque<>();
    private volatile boolean skippedAny;

    private BucketDescribeCursor(BucketTier tier) {
        this.tier = tier;
    }

    static List<DescribeCursor> of(BucketTier tier, List<EpochCatalog> epochs, List<StoredPartition> described) {
        Map<Upload, List<Found>> byUpload = new LinkedHashMap<>();
        for (EpochCatalog epoch : epochs) {
            RoaringBitmap onDisk = new RoaringBitmap();
            described.stream()
                    .filter(partition -> partition.epoch() == epoch.id())
                    .forEach(partition -> onDisk.add(partition.number()));
            onDisk.and(epoch.inventory().readable());
            for (int number : RoaringBitmap.andNot(epoch.bucket.complete(), onDisk)) {
                Location last = epoch.bucket.find(number);
                if (last != null) {
                    byUpload.computeIfAbsent(last.upload(), key -> new ArrayList<>())
                            .add(new Found(epoch, last));
                }
            }
        }
        List<BucketDescribeCursor> cursors = Stream.generate(() -> new BucketDescribeCursor(tier))
                .limit(Math.min(CURSORS, byUpload.size()))
                .toList();
        Iterator<BucketDescribeCursor> next = Iterators.cycle(cursors);
        for (List<Found> partitions : byUpload.values()) {
            partitions.sort(Comparator.comparingInt(found -> found.last.end().sizesStart()));
            next.next().remaining.addAll(partitions);
        }
        return List.copyOf(cursors);
    }

    @Override
    public long heapBytes() {
        long sizes = remaining.stream()
                .mapToLong(found -> found.last.end().sizesBytes())
                .sum();
        return 32L * remaining.size() + 2 * Math.min(sizes, OWN_PAGE_BYTES);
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
        Found first = remaining.getFirst();
        Upload upload = first.last.upload();
        List<Location> page = new ArrayList<>();
        for (int bytes = 0;
                bytes < OWN_PAGE_BYTES
                        && hasNext()
                        && remaining.getFirst().last.upload().equals(upload); ) {
            Location next = remaining.removeFirst().last;
            page.add(next);
            bytes += next.end().sizesBytes() + PartitionSpec.MAX_NAME_BYTES;
        }
        List<Span> spans = page.stream()
                .map(each ->
                        new Span(upload, each.end().sizesStart(), each.end().sizesBytes()))
                .toList();
        return UploadReader.read(tier, first.epoch, 1, spans, () -> parserOf(page, upload))
                .exceptionally(failure -> {
                    skippedAny = true;
                    return new DescribeResponse(List.of());
                });
    }

    private static UploadReader.Parser<DescribeResponse> parserOf(List<Location> page, Upload upload) {
        List<Description> descriptions = new ArrayList<>();
        return new UploadReader.Parser<>() {
            @Override
            public void add(int span, ByteBuf bytes) {
                End end = page.get(span).end();
                PartitionSpec spec = page.get(span).piece().spec();
                checkArgument(
                        Encoders.checksum(bytes, 0, end.sizesBytes()) == end.sizesChecksum(),
                        "a partition's sizes have a bad checksum");
                Encoders.checkSizes(bytes.array(), spec.subpartitions());
                descriptions.add(new Description(upload.keys.epoch(), spec, bytes.array()));
            }

            @Override
            public DescribeResponse finish() {
                return new DescribeResponse(descriptions, upload.id().uploader());
            }
        };
    }
}
