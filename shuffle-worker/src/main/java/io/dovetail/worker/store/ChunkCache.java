package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.Sets;
import com.google.common.primitives.Longs;
import io.dovetail.api.Encoders;
import io.dovetail.api.Failures;
import io.dovetail.api.Futures;
import io.dovetail.api.net.Loop;
import io.dovetail.worker.objectstore.BucketException;
import io.dovetail.worker.objectstore.BucketException.Kind;
import io.dovetail.worker.objectstore.Marker;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Downloads uploads in large chunks, and keeps those on the disks. A chunk has the data of neighbouring subpartitions,
 * so one request serves many consumers. A reader <i>claims</i> the chunks that it is about to read, which protects them
 * unless it pauses. Thread-safe.
 */
final class ChunkCache {
    private static final int MIN_CHUNK_BYTES = 32 * 1024;
    private static final int MAX_CHUNK_BYTES = 8 << 20;

    /** Bounds the heap, and the time that choosing victims takes. */
    private static final int MAX_CHUNKS = 16_384;

    /** A claim protects a chunk for this long after its last use, so that a paused reader cannot block the others. */
    private static final long CLAIM_MILLIS = 2_000;

    private static final long STALE_MILLIS = 10_000;
    private static final long IN_USE_MILLIS = 30_000;

    /** A reader gets an error after this long without any download advancing, before it takes the worker for stalled. */
    private static final int WAIT_SECONDS = 20;

    /** Each kind includes the ones before it. */
    enum Victims {
        /** All its bytes have been read. */
        CONSUMED,
        UNCLAIMED,
        IDLE
    }

    /** A range of an upload. */
    record Span(Upload upload, int position, int length) {}

    /** A chunk has been evicted since it was ready. The reader claims it again. */
    static final class NotCachedException extends IOException {
        private static final long serialVersionUID = 1L;

        NotCachedException() {
            super("the disks have too little space to cache what is read from the object store");
        }
    }

    private record Key(Upload upload, int start) {}

    private final BucketTier tier;
    private final Loop loop;
    private final Map<Key, Chunk> chunks = new LinkedHashMap<>();
    private final Map<Upload, ChunkLayout> layouts = new HashMap<>();
    private final Map<DiskSpace, Long> bytesBySpace = new HashMap<>();
    private long claimedBytes;
    private long serial;
    private long usedAt = Long.MIN_VALUE / 2;
    private long progressAtLastTick;

    ChunkCache(BucketTier tier) {
        this.tier = tier;
        this.loop = tier.client.loop();
    }

    /** The chunks that one reader needs. */
    final class Claims {
        private final EpochCatalog epoch;
        private final int width;
        private Set<Chunk> held = Set.of();
        private boolean isClosed;

        /** {@code width} is how many subpartitions the reader reads. */
        Claims(EpochCatalog epoch, int width) {
            this.epoch = epoch;
            this.width = width;
        }

        /**
         * Claims the needed spans, and of those {@code ahead} as many as there is room for, in place of all earlier ones.
         * Completes with a disk once the needed ones are cached.
         */
        CompletableFuture<Disk> replace(List<Span> needed, Iterable<Span> ahead, int maxAhead) {
            List<Chunk> created = new ArrayList<>();
            List<Chunk> awaited;
            synchronized (ChunkCache.this) {
                Disk disk = tier.store.disks().forCache(epoch);
                if (disk == null || isClosed) {
                    return failedFuture(new IOException("no disk can cache what is read from the object store: "
                            + tier.store.disks().unavailableReason()));
                }
                Set<Chunk> next = new LinkedHashSet<>();
                needed.forEach(span -> claim(span, disk, next, created, true));
                awaited = List.copyOf(next);
                for (Span span : ahead) {
                    if (next.size() - awaited.size() >= maxAhead || !claim(span, disk, next, created, false)) {
                        break;
                    }
                }
                hold(next);
                usedAt = loop.millis();
            }
            created.forEach(ChunkCache.this::download);
            return Futures.allOf(awaited.stream().map(chunk -> chunk.ready))
                    .thenApply(ready -> awaited.get(0).directory.disk);
        }

        /** Returns false if reading further ahead would crowd out what readers need now. */
        private boolean claim(Span span, Disk disk, Set<Chunk> next, List<Chunk> created, boolean isNeeded) {
            long budget = tier.overflowOf(disk).cacheBytes();
            ChunkLayout layout = layouts.computeIfAbsent(span.upload, upload -> layoutOf(upload, budget));
            for (int at = span.position; at < span.position + span.length; at = layout.endOf(at)) {
                Key key = new Key(span.upload, layout.startOf(at));
                Chunk chunk = chunks.get(key);
                if (chunk == null) {
                    int length = layout.endOf(at) - key.start;
                    long newBytes =
                            created.stream().mapToLong(each -> each.length).sum();
                    if (!isNeeded && claimedBytes + newBytes + length > budget / 2) {
                        return false;
                    }
                    chunk = new Chunk(
                            epoch, epoch.directoryOn(disk), key.upload, key.start, length, ++serial, loop.millis());
                    chunks.put(key, chunk);
                    bytesBySpace.merge(disk.space, (long) length, Long::sum);
                    created.add(chunk);
                }
                next.add(chunk);
            }
            return true;
        }

        /** The cache should hold a chunk of each upload at once, since every consumer of a result reads them all. */
        private ChunkLayout layoutOf(Upload upload, long budget) {
            Marker marker = upload.marker;
            long share = budget * 2 / 3 / Math.max(1, epoch.bucket.countUploadsOf(marker.result()));
            long slice = (long) marker.dataBytes()
                    * width
                    / marker.pieces().get(0).spec().subpartitions();
            long bytes = Math.min(Math.max(share, slice), budget / 4);
            return new ChunkLayout(marker, (int) Longs.constrainToRange(bytes, MIN_CHUNK_BYTES, MAX_CHUNK_BYTES));
        }

        private void hold(Set<Chunk> next) {
            for (Chunk chunk : Sets.difference(next, held)) {
                claimedBytes += chunk.claims++ == 0 ? chunk.length : 0;
                chunk.usedAt = loop.millis();
            }
            for (Chunk chunk : Sets.difference(held, next)) {
                claimedBytes -= --chunk.claims == 0 ? chunk.length : 0;
                if (chunk.claims == 0 && !chunk.ready.isDone()) {
                    remove(chunk);
                }
            }
            if (!next.containsAll(held)) {
                loop.execute(tier::checkWaitingDisks);
            }
            held = next;
        }

        /** Any thread may call this. */
        void close() {
            synchronized (ChunkCache.this) {
                isClosed = true;
                hold(Set.of());
            }
        }
    }

    private void download(Chunk chunk) {
        chunk.download(tier).whenComplete((done, failure) -> {
            synchronized (this) {
                chunk.usedAt = loop.millis();
                if (failure != null) {
                    chunk.failure = failure;
                    remove(chunk);
                }
            }
            if (failure == null) {
                chunk.ready.complete(null);
                return;
            }
            if (BucketException.is(failure, Kind.MISSING)) {
                tier.onDamaged(chunk.epoch, chunk.upload, Failures.describe(failure));
            }
            chunk.ready.completeExceptionally(failure);
        });
    }

    /** Returns a future that completes once the chunk's file is gone. */
    private CompletableFuture<Void> remove(Chunk chunk) {
        if (chunks.remove(new Key(chunk.upload, chunk.start), chunk)) {
            bytesBySpace.merge(chunk.directory.disk.space, (long) -chunk.length, Long::sum);
            // The chunk's futures run other code, which must not be under this lock.
            loop.execute(chunk::delete);
        }
        return chunk.deleted;
    }

    /** Fills the buffer from cached chunks, and returns the serial of the oldest. Runs on a disk thread. */
    long read(Span span, ByteBuffer target) throws IOException {
        long oldest = Long.MAX_VALUE;
        for (int at = span.position, end = span.position + span.length; at < end; ) {
            Chunk chunk = use(span.upload, at, end);
            int count = Math.min(end, chunk.start + chunk.length) - at;
            try {
                chunk.directory.disk.files.read(chunk.file, target.slice(at - span.position, count), at - chunk.start);
            } catch (IOException e) {
                synchronized (this) {
                    boolean wasCached = chunk.equals(chunks.get(new Key(chunk.upload, chunk.start)));
                    remove(chunk);
                    throw wasCached ? e : new NotCachedException();
                }
            }
            oldest = Math.min(oldest, chunk.serial);
            at += count;
        }
        return oldest;
    }

    private synchronized Chunk use(Upload upload, int position, int end) throws NotCachedException {
        Chunk chunk = find(upload, position);
        if (chunk == null || !chunk.isReady()) {
            throw new NotCachedException();
        }
        chunk.usedAt = loop.millis();
        requireNonNull(layouts.get(upload)).onRead(chunk.start);
        chunk.readBytes += Math.min(end, chunk.start + chunk.length) - position;
        return chunk;
    }

    private @Nullable Chunk find(Upload upload, int position) {
        ChunkLayout layout = layouts.get(upload);
        return layout == null ? null : chunks.get(new Key(upload, layout.startOf(position)));
    }

    /**
     * Drops the chunks of a span whose bytes are wrong. They may have been damaged on their way or in the cache, so the
     * upload is given up only once a later download has the same wrong bytes.
     */
    void onWrongBytes(EpochCatalog epoch, Span span, ByteBuf bytes, long oldestSerial, String what) {
        int checksum = Encoders.checksum(bytes, 0, span.length);
        boolean isProven;
        synchronized (this) {
            ChunkLayout layout = layouts.get(span.upload);
            if (layout == null) {
                return;
            }
            for (int at = span.position; at < span.position + span.length; at = layout.endOf(at)) {
                Optional.ofNullable(find(span.upload, at)).ifPresent(this::remove);
            }
            isProven = layout.isRepeated(span.position, checksum, oldestSerial, serial);
        }
        if (isProven) {
            tier.onDamaged(epoch, span.upload, what);
        }
    }

    /** Evicts chunks of at least this size if it can, passes on their deletions, and returns their size. */
    long evict(DiskSpace space, long bytes, Victims victims, Consumer<CompletableFuture<?>> deletions) {
        List<CompletableFuture<?>> started = new ArrayList<>();
        long freed = 0;
        synchronized (this) {
            long now = loop.millis();
            List<Chunk> candidates =
                    victims(chunk -> chunk.directory.disk.space.equals(space) && isVictim(chunk, victims, now), now);
            for (Chunk chunk : candidates) {
                if (freed < bytes) {
                    freed += chunk.length;
                    started.add(remove(chunk));
                }
            }
        }
        started.forEach(deletions);
        return freed;
    }

    private List<Chunk> victims(Predicate<Chunk> mayGo, long now) {
        return chunks.values().stream()
                .filter(Chunk::isReady)
                .filter(mayGo)
                .sorted(Comparator.<Chunk, Boolean>comparing(chunk -> chunk.claims > 0)
                        .thenComparingLong(chunk -> worthOf(chunk, now)))
                .toList();
    }

    /**
     * Chunks that readers have left behind go first, the least recently used first. Of the others the newest goes first:
     * consumers go through the uploads in the same order, so the least recently used is the next one needed.
     */
    private long worthOf(Chunk chunk, long now) {
        ChunkLayout layout = layouts.get(chunk.upload);
        boolean isCurrent = layout != null && layout.wasReadLast(chunk.start) && now - chunk.usedAt <= STALE_MILLIS;
        return isCurrent ? Long.MAX_VALUE - chunk.serial : chunk.usedAt - now;
    }

    private static boolean isVictim(Chunk chunk, Victims victims, long now) {
        return switch (victims) {
            case CONSUMED ->
                chunk.claims == 0 && chunk.readBytes >= chunk.length && chunk.start < chunk.upload.marker.dataBytes();
            case UNCLAIMED -> chunk.claims == 0;
            case IDLE -> chunk.claims == 0 || now - chunk.usedAt > CLAIM_MILLIS;
        };
    }

    /** Counts the chunks that are still being downloaded too. */
    synchronized long bytesOn(DiskSpace space) {
        return bytesBySpace.getOrDefault(space, 0L);
    }

    /** Whether there are downloaded chunks, which can all be evicted sooner or later. */
    synchronized boolean hasFilesOn(DiskSpace space) {
        return chunks.values().stream().anyMatch(chunk -> chunk.isReady() && chunk.directory.disk.space.equals(space));
    }

    synchronized int size() {
        return chunks.size();
    }

    synchronized boolean isInUse() {
        return loop.millis() - usedAt < IN_USE_MILLIS && !chunks.isEmpty();
    }

    /** Runs once a second. */
    void tick() {
        List<Chunk> overdue = new ArrayList<>();
        synchronized (this) {
            long progress = tier.progress();
            layouts.keySet().removeIf(upload -> upload.isGone);
            for (Chunk chunk : List.copyOf(chunks.values())) {
                chunk.waitedSeconds = chunk.isReady() || progress != progressAtLastTick ? 0 : chunk.waitedSeconds + 1;
                if (chunk.waitedSeconds > WAIT_SECONDS) {
                    overdue.add(chunk);
                    remove(chunk);
                } else if (chunk.upload.isGone || chunk.epoch.hasEnded()) {
                    remove(chunk);
                }
            }
            progressAtLastTick = progress;
            long now = loop.millis();
            if (chunks.size() > MAX_CHUNKS) {
                victims(chunk -> chunk.claims == 0, now).stream()
                        .limit(chunks.size() - MAX_CHUNKS)
                        .forEach(this::remove);
            }
        }
        String problem = tier.problem().isEmpty()
                ? "nothing has arrived from " + tier.client.url() + " for " + WAIT_SECONDS + " s"
                : tier.problem();
        overdue.forEach(chunk -> chunk.ready.completeExceptionally(new IOException(problem)));
    }
}
