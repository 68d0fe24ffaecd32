package io.dovetail.worker.store;

import com.google.common.primitives.Longs;
import io.dovetail.api.block.Block;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.Protocol;
import io.dovetail.worker.objectstore.Marker;
import java.util.Comparator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps space free on one file system by moving data to the bucket. Uploads begin once less than the <i>headroom</i> is
 * free or can be freed at once. What is uploaded stays on the disk until its space is needed, so a job that fits never
 * depends on the bucket. Confined to the tier's loop, except where noted.
 */
final class DiskOverflow {
    private static final long AMPLE_HEADROOM_BYTES = 2L << 30;
    private static final long MIN_CHECK_INTERVAL_MILLIS = 2;

    /** A check takes about a millisecond for this many partitions, and should not use a whole core. */
    private static final int PARTITIONS_PER_MILLI = 200;

    final SpaceQueue queue;

    private final BucketTier tier;
    private final Loop loop;

    private final DiskSpace space;
    private final AtomicBoolean isCheckDue = new AtomicBoolean();
    private final AtomicLong requestedBytes = new AtomicLong();

    /** Whether a writer had sealed parts at the last check, or has since. */
    private volatile boolean hasSealers;

    private volatile long headroom;
    private volatile long checkIntervalMillis = MIN_CHECK_INTERVAL_MILLIS;

    /** The deletions and seals that are running. No more begin until the space has been measured after them. */
    private int pendingSteps;

    DiskOverflow(BucketTier tier, DiskSpace space) {
        this.tier = tier;
        this.loop = tier.client.loop();
        this.space = space;
        this.queue = new SpaceQueue(space);
        this.headroom = headroomOf(space.spareBytes());
    }

    /** A fifth of the space that the worker can use, and on a small disk up to half. */
    private static long headroomOf(long usableBytes) {
        return Math.max(0, Math.max(usableBytes / 5, Math.min(usableBytes / 2, AMPLE_HEADROOM_BYTES)));
    }

    /** The size of an upload, and what writers leave to the cache. One consumer may need a whole upload cached. */
    long uploadBytes() {
        return Longs.constrainToRange(headroom * 3 / 4, Block.MAX_BYTES, Marker.MAX_DATA_BYTES);
    }

    /** What the cache can count on while readers use it. Any thread may call this. */
    long cacheBytes() {
        return Math.max(headroom * 3 / 4, tier.cache.bytesOn(space) + space.spareBytes());
    }

    /** Any thread may call this. {@code epoch} is null for a download. */
    CompletableFuture<Void> reserve(int bytes, @Nullable EpochCatalog epoch) {
        CompletableFuture<Void> granted = queue.request(bytes, epoch);
        if (!granted.isDone() || (requestedBytes.addAndGet(bytes) > headroom / 8 && isLow())) {
            checkSoon();
        }
        return granted;
    }

    /** Any thread may call this. */
    void onSealed() {
        hasSealers = true;
        checkSoon();
    }

    /** Call it when a write has ended, which gives the uploads something to take. Any thread may do so. */
    void onWritten() {
        if (!queue.isEmpty()) {
            checkSoon();
        }
    }

    /** Returns one of the file system's data directories, and if possible one that works. */
    private Disk disk() {
        return tier.store.disks.stream()
                .filter(disk -> disk.space.equals(space))
                .max(Comparator.comparing(Disk::isWritable))
                .orElseThrow();
    }

    private boolean isLow() {
        return space.spareBytes() < Math.max(1, headroomOf(space.totalBytes()));
    }

    /** Any thread may call this. */
    void checkSoon() {
        if (isCheckDue.compareAndSet(false, true)) {
            loop.schedule(checkIntervalMillis, this::check);
        }
    }

    private void check() {
        isCheckDue.set(false);
        requestedBytes.set(0);
        long cached = tier.cache.bytesOn(space);
        queue.keepForCache(tier.cache.isInUse() ? Math.max(0, headroom * 3 / 4 - cached) : 0);
        queue.grant();
        if (!isLow() && !hasSealers && queue.isEmpty()) {
            headroom = Math.max(headroom, headroomOf(space.spareBytes()));
            space.setOverflow(cached, true);
            return;
        }
        hasSealers = false;
        DiskContents contents = new DiskContents(tier, space);
        if (!contents.sealers.isEmpty()) {
            hasSealers = true;
        }
        checkIntervalMillis =
                MIN_CHECK_INTERVAL_MILLIS + (contents.partitions + tier.cache.size() / 4) / PARTITIONS_PER_MILLI;
        long freeable = space.mergedBytes() + cached + contents.uploadedBytes;
        headroom = headroomOf(
                space.spareBytes() + space.setAsideBytes() + space.mergedBytes() + cached + contents.movableBytes);
        boolean canMove = contents.movableBytes + space.setAsideBytes() > 0
                && (tier.problem().isEmpty() || space.spareBytes() > Protocol.MAX_BLOCKS_BYTES - space.reserve() / 2);
        space.setOverflow(cached + contents.uploadedBytes, canMove);

        contents.sealers.stream()
                .filter(PartitionFileWriter::hasNewsFromBucket)
                .forEach(writer -> await(writer.deleteUploadedParts()));
        // Deleting files of a disk that is away would free nothing.
        if (pendingSteps == 0 && disk().isWritable()) {
            free(contents);
        }
        boolean isStarved = !queue.isEmpty()
                && pendingSteps == 0
                && tier.uploader.runningOn(space).isEmpty();
        upload(contents, headroom - space.spareBytes() - space.setAsideBytes() - freeable, isStarved);
        boolean isStuck = contents.groups().isEmpty() && space.setAsideBytes() == 0 && !tier.cache.hasFilesOn(space);
        if (isStarved && isStuck) {
            queue.grantOneAnyway();
        }
    }

    /** Deletes what costs least to get back, until the waiting requests fit. */
    private void free(DiskContents contents) {
        long downloads = queue.downloadBytes();
        long writes = queue.writeBytes();
        long needed = downloads + (writes > 0 ? writes + queue.keptForCache() : 0) - space.spareBytes();
        boolean isWaiting = downloads + writes > 0;
        // Space is freed ahead of the writers of a job that has overflowed before.
        boolean freesAhead = space.writers.get() > 0
                && tier.problem().isEmpty()
                && contents.uploaded.stream()
                        .anyMatch(segment -> segment.epoch().hasOverflowed());
        long wanted = needed + (freesAhead ? headroom / 8 : 0);
        if (wanted <= 0 || !(isWaiting || freesAhead)) {
            return;
        }
        if (space.hasMergedFiles()) {
            tier.store.epochs().forEach(epoch -> await(epoch.dropMergedSegmentsOn(disk())));
            return;
        }
        long freed = evictChunks(wanted + headroom / 16, ChunkCache.Victims.CONSUMED);
        long cacheShare = !tier.cache.isInUse() ? 0 : downloads > 0 ? headroom - downloads : headroom * 3 / 4;
        freed += evictChunks(
                Math.min(wanted - freed, tier.cache.bytesOn(space) - cacheShare), ChunkCache.Victims.UNCLAIMED);
        for (DiskContents.UploadedSegment segment : contents.uploaded) {
            if (freed < (segment.epoch().hasOverflowed() ? wanted : isWaiting ? needed : 0)) {
                await(segment.epoch().evictUploaded(segment.partitions()));
                freed += segment.bytes();
            }
        }
        if (downloads > 0 || contents.groups().isEmpty()) {
            evictChunks((downloads > 0 ? downloads - space.spareBytes() : needed) - freed, ChunkCache.Victims.IDLE);
        }
    }

    private long evictChunks(long bytes, ChunkCache.Victims victims) {
        return bytes <= 0 ? 0 : tier.cache.evict(space, bytes, victims, this::await);
    }

    /** Starts uploads until they will make up for {@code deficit}. {@code isStarved} if requests wait and nothing runs. */
    private void upload(DiskContents contents, long deficit, boolean isStarved) {
        Uploader uploader = tier.uploader;
        long left = deficit
                - uploader.runningOn(space).stream()
                        .mapToLong(UploadTask::bytes)
                        .sum();
        boolean mustStart = isStarved;
        for (UploadGroup group : contents.groups()) {
            // The commits that arrive during one upload share the next.
            if (group.isAwaited && !uploader.isBusyWith(group) && uploader.mayStart(group)) {
                left -= uploader.start(group, true);
                mustStart = false;
            }
        }
        if ((left <= 0 && !mustStart) || (pendingSteps > 0 && !isStarved)) {
            return;
        }
        long half = uploadBytes() / 2;
        boolean mustSeal = mustStart;
        // A writer that seals a part can commit only through the bucket, so a job that may still fit is not made to.
        Predicate<UploadGroup> maySeal = group ->
                tier.problem().isEmpty() && (mustSeal || group.key.epoch().hasOverflowed());
        ToLongFunction<UploadGroup> size = group -> group.readyBytes + (maySeal.test(group) ? group.openBytes : 0);
        UploadGroup group = contents.groups().stream()
                .filter(uploader::mayStart)
                .max(Comparator.comparingLong(size))
                .orElse(null);
        if (group == null) {
            return;
        }
        long ready =
                contents.groups().stream().mapToLong(each -> each.readyBytes).sum();
        boolean isMostlyOpen = group.readyBytes < half && group.openBytes > group.readyBytes;
        if (isMostlyOpen && maySeal.test(group) && (mustStart || size.applyAsLong(group) >= half)) {
            group.writers.forEach(writer -> await(writer.seal()));
        } else if (group.hasSources() && (mustStart || ready >= half)) {
            uploader.start(group, true);
            checkSoon();
        }
    }

    /** Measures the space after a step that may free some, and then checks again. */
    private void await(CompletableFuture<?> step) {
        pendingSteps++;
        Disk disk = disk();
        step.whenCompleteAsync((done, failure) -> disk.sampleSpaceOrReport(), disk.io)
                .whenCompleteAsync(
                        (done, failure) -> {
                            if (--pendingSteps == 0) {
                                queue.grant();
                                checkSoon();
                            }
                        },
                        loop);
    }
}
