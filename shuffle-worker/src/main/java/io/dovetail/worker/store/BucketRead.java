package io.dovetail.worker.store;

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
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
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

    /** A partition whose pieces are not in the order of the uploads goes on in the next round. */
    private record Visit(int round, UploadId upload) {}

    private final BucketTier tier;
    private final EpochCatalog epoch;
    private final ReadCursor cursor;
    private final ChunkCache.Claims claims;
    private final Deque<UploadScan> scans = new ArrayDeque<>();
    private CompletableFuture<Disk> cached = new CompletableFuture<>();
    private boolean isWaiting;
    private int failedAttempts;

    BucketRead(BucketTier tier, EpochCatalog epoch, ReadCursor cursor, List<Request> requests) {
        this.tier = tier;
        this.epoch = epoch;
        this.cursor = cursor;
        Selection first = requests.get(0).selection;
        this.claims = tier.cache.new Claims(epoch, Ints.saturatedCast(first.last() + 1L - first.first()));
        Map<Visit, UploadScan> planned =
                new TreeMap<>(Comparator.comparingInt(Visit::round).thenComparing(Visit::upload));
        requests.forEach(request -> plan(request, planned));
        scans.addAll(planned.values());
    }

    private void plan(Request request, Map<Visit, UploadScan> planned) {
        Location last = epoch.bucket.find(request.number);
        int endBlock = request.endBlock >= 0 || last == null
                ? request.endBlock
                : last.piece().endBlock();
        List<Location> pieces = endBlock < 0 ? null : epoch.bucket.cover(request.number, request.fromBlock, endBlock);
        if (pieces == null) {
            cursor.addMissing(request.number, "it has it neither on a disk nor in " + tier.client.url());
            return;
        }
        if (last != null && request.selection.last() >= last.piece().spec().subpartitions()) {
            cursor.addMissing(request.number, "it has no subpartition " + request.selection.last());
            return;
        }
        int endMark = last == null ? 0 : last.end().mark();
        int from = request.fromBlock;
        Visit visit = null;
        UploadScan scan = null;
        for (Location piece : pieces) {
            UploadId id = piece.upload().id();
            visit = new Visit(visit == null ? 0 : visit.round + (id.compareTo(visit.upload) < 0 ? 1 : 0), id);
            scan = planned.computeIfAbsent(visit, key -> new UploadScan(piece.upload()));
            int to = Math.min(endBlock, piece.piece().endBlock());
            scan.wanted.merge(
                    request.number,
                    new Wanted(request.selection, from, to),
                    (earlier, later) -> new Wanted(request.selection, earlier.fromBlock(), to));
            from = to;
        }
        if (scan == null) {
            cursor.addFinished(request.number, endMark);
        } else {
            scan.finishes.put(request.number, endMark);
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
            } else if (!ranges.join().remaining().isEmpty()) {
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
                : claims.replace(List.of(scan.spanOf(ranges.remaining().getFirst())), knownAhead(), AHEAD);
    }

    /** Starts to read the next indexes, and returns the spans that are known to come next. */
    private List<Span> knownAhead() {
        List<Span> spans = new ArrayList<>();
        int known = 0;
        for (UploadScan scan : Iterables.limit(scans, 1 + AHEAD)) {
            CompletableFuture<Ranges> ranges = known < MAX_RANGES_AHEAD ? scan.ranges(tier, epoch) : null;
            if (ranges != null && ranges.isDone() && !ranges.isCompletedExceptionally()) {
                for (Range range : Iterables.limit(ranges.join().remaining(), MAX_RANGES_AHEAD - known)) {
                    known++;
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
        if (!ranges.isLast()) {
            scan.moveOn();
            return;
        }
        scans.removeFirst().finishes.forEach(cursor::addFinished);
        if (isDone()) {
            close();
        }
    }

    /** Adds cached ranges of the current upload to the batch. Runs on a disk thread. */
    void read(BatchBuilder batch, int bytes, int maxRanges) {
        isWaiting = false;
        cached = new CompletableFuture<>();
        UploadScan scan = scans.getFirst();
        Deque<Range> remaining = scan.ranges(tier, epoch).join().remaining();
        try {
            for (int count = 0; count < maxRanges && batch.bytes() < bytes && !remaining.isEmpty(); count++) {
                Range range = remaining.getFirst();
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
            scans.clear();
            close();
        }
    }

    /** Any thread may call this. */
    void close() {
        claims.close();
    }
}
