package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import io.dovetail.api.Failures;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.worker.objectstore.UploadId;
import io.dovetail.worker.store.BucketCatalog.Location;
import io.dovetail.worker.store.ChunkCache.Span;
import io.dovetail.worker.store.UploadScan.Range;
import io.dovetail.worker.store.UploadScan.Ranges;
import io.dovetail.worker.store.UploadScan.Wanted;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The part of a read that comes from the bucket. It visits each upload once, for all the partitions in it. The stream's
 * loop and the disk threads use it in turn, like its cursor.
 */
final class BucketRead {
    /** A first byte takes tens of milliseconds, so this many indexes and this many chunks are fetched ahead. */
    private static final int AHEAD = 4;

    /** No further index is read ahead while this many ranges are known. */
    private static final int MAX_RANGES_AHEAD = 512;

    /** A partition to read. {@code endBlock} is -1 for all of a committed one. */
    record Request(int number, Selection selection, int fromBlock, int endBlock) {}

    /** What no scan covers yet of a partition. {@code piece} has the block {@code from}. */
    private record Rest(Selection selection, int from, int end, int endMark, Location piece) {
        int number() {
            return piece.piece().spec().number();
        }
    }

    private final BucketTier tier;
    private final EpochCatalog epoch;
    private final ReadCursor cursor;
    private final ChunkCache.Claims claims;

    /** The current scan, and those that read ahead. Later ones are planned as these end, which bounds the heap. */
    private final Deque<UploadScan> scans = new ArrayDeque<>();

    private final NavigableMap<UploadId, List<Rest>> unplanned = new TreeMap<>();

    /** The partitions that have lost a piece since the read began. They are reported after the scans before it. */
    private final List<Integer> broken = new ArrayList<>(0);

    private @Nullable UploadId lastPlanned;
    private CompletableFuture<Disk> cached = new CompletableFuture<>();
    private boolean isWaiting;
    private int failedAttempts;

    BucketRead(BucketTier tier, EpochCatalog epoch, ReadCursor cursor, List<Request> requests) {
        this.tier = tier;
        this.epoch = epoch;
        this.cursor = cursor;
        Selection first = requests.get(0).selection;
        this.claims = tier.cache.new Claims(epoch, Ints.saturatedCast(first.last() + 1L - first.first()));
        requests.forEach(this::add);
        planAhead();
    }

    private void add(Request request) {
        Location last = epoch.bucket.find(request.number);
        int end = request.endBlock >= 0 || last == null
                ? request.endBlock
                : last.piece().endBlock();
        int endMark = last == null ? 0 : last.end().mark();
        Location piece = epoch.bucket.pieceWith(request.number, request.fromBlock);
        if (last != null && request.selection.last() >= last.piece().spec().subpartitions()) {
            cursor.addMissing(request.number, "it has no subpartition " + request.selection.last());
        } else if (end >= 0 && request.fromBlock >= end) {
            cursor.addFinished(request.number, endMark);
        } else if (end < 0 || piece == null) {
            cursor.addMissing(request.number, notFound());
        } else {
            queue(new Rest(request.selection, request.fromBlock, end, endMark, piece));
        }
    }

    private String notFound() {
        return "it has it neither on a disk nor in " + tier.client.url();
    }

    private void queue(Rest rest) {
        unplanned
                .computeIfAbsent(rest.piece.upload().id(), id -> new ArrayList<>())
                .add(rest);
    }

    /** Takes the uploads in order, and starts over for partitions whose pieces are in another order. */
    private void planAhead() {
        while (scans.size() <= AHEAD && !unplanned.isEmpty()) {
            UploadId next = lastPlanned == null ? null : unplanned.higherKey(lastPlanned);
            lastPlanned = next == null ? unplanned.firstKey() : next;
            List<Rest> partitions = requireNonNull(unplanned.remove(lastPlanned));
            UploadScan scan = new UploadScan(partitions.get(0).piece.upload());
            partitions.forEach(rest -> plan(rest, scan));
            scans.add(scan);
        }
    }

    private void plan(Rest rest, UploadScan scan) {
        int to = rest.from;
        Location piece = rest.piece;
        while (to < rest.end && piece != null && piece.upload().id().equals(scan.upload.id())) {
            to = Math.min(rest.end, piece.piece().endBlock());
            piece = epoch.bucket.pieceWith(rest.number(), to);
        }
        scan.wanted.put(rest.number(), new Wanted(rest.selection, rest.from, to));
        if (to == rest.end) {
            scan.finishes.put(rest.number(), rest.endMark);
        } else if (piece == null) {
            broken.add(rest.number());
        } else {
            queue(new Rest(rest.selection, to, rest.end, rest.endMark, piece));
        }
    }

    boolean isDone() {
        return scans.isEmpty();
    }

    /** Returns the disk whose threads can read the next batch now, or null. */
    @Nullable
    Disk readyDisk() {
        return !isDone() && cached.isDone() && !cached.isCompletedExceptionally() ? cached.join() : null;
    }

    /** Returns what to wait for before the next call, which never fails. Returns null if the read is ready or done. */
    @Nullable
    CompletableFuture<?> advance() {
        while (!isDone()) {
            UploadScan scan = scans.getFirst();
            CompletableFuture<Ranges> ranges = scan.ranges(tier, epoch);
            CompletableFuture<?> awaited = isWaiting ? cached : ranges;
            if (!awaited.isDone()) {
                knownAhead();
                return awaited.exceptionally(failure -> null);
            } else if (awaited.isCompletedExceptionally()) {
                onFailure(awaited.handle((value, failure) -> failure).join());
            } else if (isWaiting) {
                return null;
            } else if (ranges.join().size() > 0) {
                claimNext(scan, ranges.join());
            } else {
                finishRanges(scan, ranges.join());
            }
        }
        return null;
    }

    private void claimNext(UploadScan scan, Ranges ranges) {
        isWaiting = true;
        cached = scan.upload.isGone
                ? failedFuture(tier.gone(scan.upload))
                : claims.replace(List.of(scan.spanOf(ranges.get(0))), knownAhead(), AHEAD);
    }

    /** Starts to read the next indexes, and returns the spans that are known to come next. */
    private List<Span> knownAhead() {
        List<Span> spans = new ArrayList<>();
        int known = 0;
        for (UploadScan scan : scans) {
            CompletableFuture<Ranges> ranges = known < MAX_RANGES_AHEAD ? scan.ranges(tier, epoch) : null;
            if (ranges != null && ranges.isDone() && !ranges.isCompletedExceptionally()) {
                for (int i = 0; i < ranges.join().size() && known < MAX_RANGES_AHEAD; i++, known++) {
                    Range range = ranges.join().get(i);
                    Span last = Iterables.getLast(spans, null);
                    if (last != null
                            && last.upload().equals(scan.upload)
                            && last.position() + last.length() == range.position()
                            && last.length() < 1 << 20) {
                        spans.set(
                                spans.size() - 1,
                                new Span(scan.upload, last.position(), last.length() + range.length()));
                    } else {
                        spans.add(scan.spanOf(range));
                    }
                }
            }
        }
        return spans;
    }

    private void finishRanges(UploadScan scan, Ranges ranges) {
        if (!ranges.isLast) {
            scan.moveOn();
            return;
        }
        scans.removeFirst().finishes.forEach(cursor::addFinished);
        planAhead();
        if (isDone()) {
            broken.forEach(number -> cursor.addMissing(number, notFound()));
            close();
        }
    }

    /** Adds cached ranges of the current upload to the batch. Runs on a disk thread. */
    void read(BatchBuilder batch, int bytes, int maxRanges) {
        isWaiting = false;
        cached = new CompletableFuture<>();
        UploadScan scan = scans.getFirst();
        Ranges remaining = scan.ranges(tier, epoch).join();
        try {
            for (int count = 0; count < maxRanges && batch.bytes() < bytes && remaining.size() > 0; count++) {
                Range range = remaining.get(0);
                batch.addCopy(range.length(), target -> fill(scan.spanOf(range), range, target));
                remaining.removeFirst();
                failedAttempts = 0;
            }
        } catch (IOException e) {
            // It is normal for a batch to end at a chunk that has not arrived.
            if (batch.bytes() == 0 || !(e instanceof ChunkCache.NotCachedException)) {
                onFailure(e);
            }
        }
    }

    private void fill(Span span, Range range, ByteBuf target) throws IOException {
        long serial = tier.cache.read(span, target.nioBuffer());
        if (!range.matches(target, epoch.id())) {
            String what = "a block has a bad checksum, or is out of place";
            tier.cache.onWrongBytes(epoch, span, target, serial, what);
            throw new UploadReader.WrongBytesException(tier, span.upload(), what);
        }
    }

    /** Gives up all remaining partitions, since the ranges that were found ahead include those of the failed upload. */
    private void onFailure(Throwable failure) {
        isWaiting = false;
        if (!UploadReader.isWorthRetrying(failure) || ++failedAttempts >= UploadReader.MAX_ATTEMPTS) {
            String why = Failures.describe(failure);
            scans.forEach(scan -> scan.finishes.keySet().forEach(number -> cursor.addMissing(number, why)));
            Iterables.concat(unplanned.values()).forEach(rest -> cursor.addMissing(rest.number(), why));
            broken.forEach(number -> cursor.addMissing(number, why));
            scans.clear();
            unplanned.clear();
            close();
        }
    }

    /** Any thread may call this. */
    void close() {
        claims.close();
    }
}
