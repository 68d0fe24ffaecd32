package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.wire.BucketMessages.BucketReport;
import io.dovetail.worker.objectstore.Marker;
import io.dovetail.worker.objectstore.Marker.End;
import io.dovetail.worker.objectstore.Marker.Piece;
import io.dovetail.worker.objectstore.UploadId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * What this worker knows the bucket to have of one epoch. Pieces of one partition fit together whoever uploaded them,
 * since every replica has the same blocks under the same numbers. Thread-safe, and takes no other lock.
 */
final class BucketCatalog {
    private static final int PIECE_BYTES = 320;
    private static final int UPLOAD_BYTES = 1024;

    record Location(Upload upload, Piece piece) {
        End end() {
            return requireNonNull(piece.end());
        }
    }

    private final Map<UploadId, Upload> uploads = new LinkedHashMap<>();

    /** The uploads that are to be deleted, which a listing may still show. */
    private final Map<UploadId, Upload> doomed = new LinkedHashMap<>();

    /** Leaves out the released partitions. Each list is sorted by first block. */
    private final Map<Integer, List<Location>> byPartition = new HashMap<>();

    private final RoaringBitmap complete = new RoaringBitmap();
    private final RoaringBitmap partial = new RoaringBitmap();
    private final RoaringBitmap released = new RoaringBitmap();
    private final RoaringBitmap dropped = new RoaringBitmap();
    private long ownHeapBytes;
    private long listedHeapBytes;

    /** The fencing token of the master whose releases have been applied. */
    private long fencingToken;

    /** False from an adoption until the next listing, since the previous master may have deleted more. */
    private boolean isTrusted = true;

    static long heapBytesOf(Marker marker) {
        return UPLOAD_BYTES + (long) PIECE_BYTES * marker.pieces().size();
    }

    synchronized boolean knows(UploadId id) {
        return uploads.containsKey(id) || doomed.containsKey(id);
    }

    /** The caller applies the releases afterwards. */
    synchronized void add(Upload upload) {
        if (!knows(upload.id())) {
            uploads.put(upload.id(), upload);
            countHeap(upload, 1);
            index(upload);
        }
    }

    private void countHeap(Upload upload, int sign) {
        long bytes = sign * heapBytesOf(upload.marker);
        ownHeapBytes += upload.isOwn ? bytes : 0;
        listedHeapBytes += upload.isOwn ? 0 : bytes;
    }

    private void index(Upload upload) {
        upload.wantedPieces = 0;
        for (Piece piece : upload.marker.pieces()) {
            int number = piece.spec().number();
            if (!released.contains(number)) {
                upload.wantedPieces++;
                List<Location> locations = byPartition.computeIfAbsent(number, key -> new ArrayList<>(1));
                locations.add(new Location(upload, piece));
                locations.sort(Comparator.comparingInt(location -> location.piece.firstBlock()));
                classify(number);
            }
        }
    }

    private void classify(int number) {
        complete.remove(number);
        partial.remove(number);
        Location last = lastPiece(number);
        if (last != null && coveredBlocks(number) >= last.piece.endBlock()) {
            complete.add(number);
            dropped.remove(number);
        } else if (byPartition.containsKey(number)) {
            partial.add(number);
        }
    }

    /** Forgets an upload whose marker is no longer listed. */
    synchronized void forget(Upload upload) {
        if (uploads.remove(upload.id(), upload)) {
            upload.isGone = true;
            countHeap(upload, -1);
            for (Piece piece : upload.marker.pieces()) {
                int number = piece.spec().number();
                byPartition.computeIfPresent(number, (key, locations) -> {
                    locations.removeIf(location -> location.upload.equals(upload));
                    return locations.isEmpty() ? null : locations;
                });
                classify(number);
            }
        }
    }

    /** Gives up a damaged upload, and returns how many partitions were complete only with it. */
    synchronized int drop(Upload upload) {
        RoaringBitmap lost = complete.clone();
        doom(upload);
        lost.andNot(complete);
        dropped.or(lost);
        return lost.getCardinality();
    }

    private void doom(Upload upload) {
        if (upload.equals(uploads.get(upload.id()))) {
            forget(upload);
            doomed.put(upload.id(), upload);
        }
    }

    /** Has an upload deleted whose marker may or may not be in the bucket. */
    synchronized void discard(Upload upload) {
        doomed.put(upload.id(), upload);
    }

    /** A new master may need what the previous one released. */
    synchronized void onAdopted(long newToken) {
        if (newToken > fencingToken) {
            fencingToken = newToken;
            isTrusted = false;
            released.clear();
            byPartition.clear();
            uploads.values().forEach(this::index);
        }
    }

    synchronized void distrust() {
        isTrusted = false;
    }

    synchronized void onListed(long underToken) {
        isTrusted |= underToken == fencingToken;
    }

    synchronized boolean isTrusted() {
        return isTrusted;
    }

    synchronized long fencingToken() {
        return fencingToken;
    }

    synchronized void release(int number) {
        List<Location> locations = byPartition.remove(number);
        if (locations != null) {
            released.add(number);
            locations.forEach(location -> location.upload.wantedPieces--);
            classify(number);
        }
    }

    synchronized boolean hasUnwanted() {
        return uploads.values().stream().anyMatch(upload -> upload.wantedPieces == 0);
    }

    /** Marks the uploads for deletion whose partitions are all released, unless another master has taken over. */
    synchronized void doomUnwanted(long underToken) {
        if (underToken == fencingToken) {
            uploads().stream().filter(upload -> upload.wantedPieces == 0).forEach(this::doom);
        }
    }

    synchronized List<Upload> doomed() {
        return List.copyOf(doomed.values());
    }

    synchronized void onDeleted(List<Upload> deleted) {
        deleted.forEach(upload -> doomed.remove(upload.id()));
    }

    synchronized List<Upload> uploads() {
        return List.copyOf(uploads.values());
    }

    synchronized boolean isEmpty() {
        return uploads.isEmpty();
    }

    synchronized int countUploadsOf(long result) {
        return (int) uploads.values().stream()
                .filter(upload -> upload.marker.result() == result)
                .count();
    }

    synchronized boolean isComplete(int number) {
        return complete.contains(number);
    }

    /** Whether the worker may delete its own replica. */
    synchronized boolean isSafe(int number) {
        return isTrusted && complete.contains(number);
    }

    synchronized RoaringBitmap complete() {
        RoaringBitmap numbers = complete.clone();
        numbers.runOptimize();
        return numbers;
    }

    /** Returns the partitions that have any piece. */
    synchronized RoaringBitmap numbers() {
        return RoaringBitmap.or(complete, partial);
    }

    synchronized BucketReport report(long epoch, boolean isCurrent) {
        return new BucketReport(epoch, isCurrent, complete(), partial.clone(), dropped.clone());
    }

    /** Returns how many of the partition's blocks, from the first on, are in the bucket. */
    synchronized int coveredBlocks(int number) {
        int covered = 0;
        for (Location location : byPartition.getOrDefault(number, List.of())) {
            covered = location.piece.firstBlock() <= covered ? Math.max(covered, location.piece.endBlock()) : covered;
        }
        return covered;
    }

    /** Returns the piece with the commit of a complete partition, or else null. */
    synchronized @Nullable Location find(int number) {
        return complete.contains(number) ? lastPiece(number) : null;
    }

    private @Nullable Location lastPiece(int number) {
        return byPartition.getOrDefault(number, List.of()).stream()
                .filter(location -> location.piece.end() != null)
                .findFirst()
                .orElse(null);
    }

    /** Returns a piece that has this block, or null. */
    synchronized @Nullable Location pieceWith(int number, int block) {
        for (Location location : byPartition.getOrDefault(number, List.of())) {
            if (location.piece.firstBlock() <= block && location.piece.endBlock() > block) {
                return location;
            }
        }
        return null;
    }

    synchronized long ownHeapBytes() {
        return ownHeapBytes;
    }

    synchronized long listedHeapBytes() {
        return listedHeapBytes;
    }
}
