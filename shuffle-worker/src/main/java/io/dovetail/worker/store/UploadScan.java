package io.dovetail.worker.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Lists;
import io.dovetail.api.block.Block;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.worker.objectstore.BlockIndex;
import io.dovetail.worker.objectstore.BlockIndex.Entry;
import io.dovetail.worker.objectstore.BlockIndex.Pages;
import io.dovetail.worker.objectstore.Marker;
import io.dovetail.worker.store.ChunkCache.Span;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds the ranges of one upload that one reader needs, in the order in which it must get them. Used like its cursor. */
final class UploadScan {
    /** Bounds a reader's heap. A scan with more ranges reads the index again for the rest. */
    private static final int MAX_RANGES = 2048;

    /** Several scans are started ahead, so each begins with few. */
    private static final int FIRST_RANGES = 128;

    /** The blocks of a partition from {@code fromBlock} up to {@code endBlock}, as far as they are in a selection. */
    record Wanted(Selection selection, int fromBlock, int endBlock) {
        boolean includes(Entry entry) {
            int subpartition = entry.subpartition();
            return entry.number() >= fromBlock
                    && entry.number() < endBlock
                    && (subpartition == Block.BROADCAST
                            || (subpartition >= selection.first() && subpartition <= selection.last()));
        }
    }

    /** Adjacent blocks of at most one block's size. {@code identity} is a hash of their partitions and numbers. */
    record Range(int position, int length, int identity) {
        /** Whether the bytes are intact, and are the blocks that the index names. */
        boolean matches(ByteBuf blocks, long epoch) {
            int found = 0;
            for (int at = 0; at < length; at += Block.length(blocks, at)) {
                if (!Block.isValid(blocks, at, epoch)) {
                    return false;
                }
                found = hash(found, Block.partition(blocks, at), Block.number(blocks, at));
            }
            return found == identity;
        }
    }

    /** A queue of ranges, packed into three ints each. */
    static final class Ranges {
        private static final int FIELDS = 3;

        /** False if further ranges follow. */
        final boolean isLast;

        private final int[] packed;
        private int taken;

        Ranges(List<Range> ranges, boolean isLast) {
            this.isLast = isLast;
            this.packed = ranges.stream()
                    .flatMapToInt(range -> IntStream.of(range.position, range.length, range.identity))
                    .toArray();
        }

        int size() {
            return packed.length / FIELDS - taken;
        }

        Range get(int index) {
            int at = (taken + index) * FIELDS;
            return new Range(packed[at], packed[at + 1], packed[at + 2]);
        }

        void removeFirst() {
            taken++;
        }
    }

    private record Placed(int pass, Entry entry) {}

    final Upload upload;
    final Map<Integer, Wanted> wanted = new HashMap<>();

    /** The end marks of the partitions that are finished after this scan. */
    final Map<Integer, Integer> finishes = new LinkedHashMap<>();

    private @Nullable CompletableFuture<Ranges> ranges;
    private int skipped;

    UploadScan(Upload upload) {
        this.upload = upload;
    }

    private static int hash(int before, int partition, int number) {
        return (before * 1_000_003 + partition) * 1_000_003 + number + 1;
    }

    Span spanOf(Range range) {
        return new Span(upload, range.position, range.length);
    }

    /** Starts to read the index, unless that has begun. */
    CompletableFuture<Ranges> ranges(BucketTier tier, EpochCatalog epoch) {
        if (ranges == null) {
            ranges = load(tier, epoch, skipped);
        }
        return ranges;
    }

    /** Call it when the ranges are used up, and were not the last. */
    void moveOn() {
        skipped += skipped == 0 ? FIRST_RANGES : MAX_RANGES;
        ranges = null;
    }

    private CompletableFuture<Ranges> load(BucketTier tier, EpochCatalog epoch, int skip) {
        Marker marker = upload.marker;
        int first = wanted.values().stream()
                .mapToInt(each -> each.selection.first())
                .min()
                .orElseThrow();
        int last = wanted.values().stream()
                .mapToInt(each -> each.selection.last())
                .max()
                .orElseThrow();
        List<Pages> pages = BlockIndex.pagesOf(marker, first, last);
        if (pages.isEmpty()) {
            return completedFuture(new Ranges(List.of(), true));
        }
        List<Span> spans = pages.stream()
                .map(each -> new Span(upload, each.position(marker), each.length(marker)))
                .toList();
        return UploadReader.read(tier, epoch, last - first + 1, spans, () -> new UploadReader.Parser<Ranges>() {
            final List<Entry> entries = new ArrayList<>();

            @Override
            public void add(int span, ByteBuf bytes) {
                BlockIndex.decode(marker, pages.get(span), bytes, entry -> {
                    Wanted ofPartition = wanted.get(entry.partition());
                    if (ofPartition != null && ofPartition.includes(entry)) {
                        entries.add(entry);
                    }
                });
            }

            @Override
            public Ranges finish() {
                return join(inReadingOrder(entries), skip);
            }
        });
    }

    /**
     * Each partition's blocks must come by number. Several subpartitions of several spills take several passes through the
     * upload for that, each of which goes only forwards.
     */
    private static List<Entry> inReadingOrder(List<Entry> entries) {
        entries.sort(Comparator.comparingInt(Entry::partition).thenComparingInt(Entry::number));
        List<Placed> placed = new ArrayList<>(entries.size());
        int pass = 0;
        for (int i = 0; i < entries.size(); i++) {
            Entry entry = entries.get(i);
            if (i == 0 || entries.get(i - 1).partition() != entry.partition()) {
                pass = 0;
            } else if (entries.get(i - 1).position() > entry.position()) {
                pass++;
            }
            placed.add(new Placed(pass, entry));
        }
        placed.sort(Comparator.comparingInt(Placed::pass).thenComparingInt(each -> each.entry.position()));
        return Lists.transform(placed, Placed::entry);
    }

    private static Ranges join(List<Entry> entries, int skip) {
        List<Range> joined = new ArrayList<>();
        int limit = skip == 0 ? FIRST_RANGES : MAX_RANGES;
        int next = 0;
        for (int count = 0; next < entries.size() && joined.size() < limit; count++) {
            int position = entries.get(next).position();
            int length = 0;
            int identity = 0;
            do {
                Entry entry = entries.get(next++);
                length += entry.length();
                identity = hash(identity, entry.partition(), entry.number());
            } while (next < entries.size()
                    && entries.get(next).position() == position + length
                    && length + entries.get(next).length() <= Block.MAX_BYTES);
            if (count >= skip) {
                joined.add(new Range(position, length, identity));
            }
        }
        return new Ranges(joined, next == entries.size());
    }
}
