package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.MoreExecutors;
import io.dovetail.api.Futures;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.Block;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Commit;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes one partition to a segment. Only its own tasks touch the files; they run one at a time on disk threads, and
 * release the frames that they are given.
 *
 * <p>A disk error keeps the blocks stored so far. The client is told to try again, and decides for how long.
 *
 * <p>To make room on a full disk, the writer can <i>seal</i> what it has as a part that moves to the bucket, and go on in
 * a new segment. Such a partition is committed by its last part's upload, and never enters the journal.
 */
final class PartitionFileWriter implements PartitionSink {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionFileWriter.class);
    private static final int RESUMABLE_SECONDS = 60;

    /** Each costs an upload. A new replica needs about three. */
    private static final int MAX_UPLOADED_SNAPSHOTS = 64;

    final EpochCatalog epoch;
    final PartitionSpec spec;
    final Disk disk;
    final SealedParts sealed = new SealedParts();
    private final @Nullable BucketTier tier;
    private final Eviction eviction;
    private final WriteAllowance allowance;
    private final Executor tasks;
    private volatile Segment segment;
    private volatile SegmentWriter writer;
    private final AtomicInteger streams = new AtomicInteger();
    private int secondsWithoutStream;

    // What precedes the current segment.
    private volatile long sealedBytes;
    private int sealedBlocks;

    private volatile boolean hasSealed;
    private boolean hasSealedCommit;
    private int uploadedSnapshots;
    private boolean diskIsFailing;
    private boolean leaseRecorded;
    private boolean committed;
    private @Nullable IOException failure;

    /** Set outside the task queue, so that steps which are already queued fail with the real cause. */
    private volatile @Nullable RefusedException discardReason;

    PartitionFileWriter(
            EpochCatalog epoch,
            PartitionSpec spec,
            Segment segment,
            long copiedBytes,
            Eviction eviction,
            @Nullable BucketTier tier) {
        this.tier = tier;

        this.eviction = eviction;
        this.epoch = epoch;
        this.spec = spec;
        this.segment = segment;
        this.disk = segment.disk;
        this.allowance = new WriteAllowance(epoch.account, disk.space, copiedBytes, tier == null ? copiedBytes : 0);
        this.tasks = MoreExecutors.newSequentialExecutor(disk.io);
        this.writer = new SegmentWriter(segment, spec);
        disk.countWriters(1);
    }

    boolean isCopying() {
        return bytes() < allowance.copiedBytes;
    }

    @Override
    public boolean isLowOnSpace() {
        boolean isFull = (tier != null && disk.space.canOverflow())
                ? (!tier.problem().isEmpty() && disk.space.freeBytes() < Protocol.MAX_BLOCKS_BYTES)
                : disk.space.isReserveInUse();
        return isFull && !isCopying() && !hasSealed;
    }

    long bytes() {
        return sealedBytes + writer.bytes();
    }

    private int blocks() {
        return sealedBlocks + writer.blocks();
    }

    long bytesOnDisk() {
        return sealed.bytes() + writer.bytes();
    }

    /** Returns the size of the current segment, which cannot be deleted while this writer uses it. */
    long segmentBytes() {
        return writer.segmentBytes();
    }

    boolean hasSealed() {
        return hasSealed;
    }

    @Override
    public boolean commitsThroughBucket() {
        return hasSealed;
    }

    @Override
    public CompletableFuture<Void> reserveSpace(int bytes) {
        return tier == null
                ? PartitionSink.super.reserveSpace(bytes)
                : tier.overflowOf(disk).reserve(bytes, epoch);
    }

    @Override
    public void releaseSpace(long bytes) {
        if (tier != null) {
            disk.space.releaseSetAside(bytes);
            tier.overflowOf(disk).onWritten();
        }
    }

    @Override
    public MemoryPool memory() {
        return disk.writeMemory;
    }

    PartitionFileWriter attach() {
        streams.incrementAndGet();
        return this;
    }

    @Override
    public void detach() {
        streams.decrementAndGet();
    }

    boolean hasStream() {
        return streams.get() > 0;
    }

    /** One thread calls this once a second. */
    boolean tickAndCheckAbandoned() {
        secondsWithoutStream = hasStream() ? 0 : secondsWithoutStream + 1;
        return secondsWithoutStream > RESUMABLE_SECONDS;
    }

    @Override
    public CompletableFuture<Integer> stored() {
        return submit(this::blocks, () -> {});
    }

    @Override
    public CompletableFuture<Integer> append(ByteBuf frame) {
        return submit(() -> write(frame), frame::release);
    }

    @Override
    public CompletableFuture<Integer> commit(Commit commit) {
        return submit(() -> finish(commit), () -> {}).thenCompose(finished -> finished);
    }

    /** The blocks written so far. They are in the bucket if there is no {@code view} of them on the disk. */
    record SoFar(@Nullable StoredPartition view, int blocks) {}

    CompletableFuture<SoFar> snapshot() {
        return submit(this::takeSnapshot, () -> {}).thenCompose(taken -> taken);
    }

    private CompletableFuture<SoFar> takeSnapshot() throws RefusedException {
        int blocks = blocks();
        if (!hasSealed) {
            return CompletableFuture.completedFuture(new SoFar(writer.snapshot(), blocks));
        }
        if (++uploadedSnapshots > MAX_UPLOADED_SNAPSHOTS) {
            throw new RefusedException(Reason.UNAVAILABLE, "the unfinished partition has been copied too often");
        }
        sealPart(null);
        return awaitUpload().thenApply(uploaded -> new SoFar(null, blocks));
    }

    /** Leaves the current segment, so that it can move to the bucket. */
    CompletableFuture<?> seal() {
        return submit(() -> sealPart(null), () -> {});
    }

    /** Returns false if there was nothing to seal. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the writer's own tasks write them.
    private boolean sealPart(@Nullable Commit commit) {
        if (committed || hasSealedCommit || (commit == null && segmentBytes() == 0)) {
            return false;
        }
        Segment previous = segment;
        StoredPartition part = writer.snapshot();
        segment = epoch.newSegmentBeside(previous);
        writer = new SegmentWriter(segment, spec);
        if (part.blocks() == 0 && commit == null) {
            leave(previous);
            return true;
        }
        sealed.add(new UploadSource(part, sealedBlocks, commit, this));
        sealedBlocks += part.blocks();
        sealedBytes += part.bytes();
        hasSealed = true;
        hasSealedCommit = commit != null;
        epoch.onOverflowed();
        requireNonNull(tier).overflowOf(disk).onSealed();
        return true;
    }

    private CompletableFuture<Void> awaitUpload() {
        CompletableFuture<Void> uploaded = sealed.whenUploaded();
        requireNonNull(tier).overflowOf(disk).onSealed();
        return uploaded;
    }

    boolean hasNewsFromBucket() {
        return sealed.hasUploaded(epoch.bucket) || sealed.isBroken(epoch.bucket, spec.number());
    }

    /** Deletes the parts that are in the bucket, and commits after the last. Completes when their space is free. */
    CompletableFuture<?> deleteUploadedParts() {
        return submit(this::deleteParts, () -> {});
    }

    private List<UploadSource> deleteParts() throws RefusedException {
        if (!committed && sealed.isBroken(epoch.bucket, spec.number())) {
            throw abandon(
                    new RefusedException(Reason.UNAVAILABLE, "its object store has lost a part of the partition"));
        }
        List<UploadSource> uploaded = sealed.removeUploaded(epoch.bucket);
        uploaded.forEach(part -> leave(part.blocks().segment));
        if (uploaded.stream().anyMatch(UploadSource::endsPartition)) {
            onPublished(epoch.publishEvicted(this, footprintOf(bytes())));
            epoch.releaseSegment(segment);
        }
        sealed.notifyWaiters();
        return uploaded;
    }

    /** The journal may already refer to the position, so the segment is not offered to another writer. */
    private void leave(Segment used) {
        used.truncate();
        epoch.releaseSegment(used);
    }

    /** The catalog calls this after it has removed the writer. Completes when the segment is released. */
    CompletableFuture<Void> discard(RefusedException why) {
        discardReason = why;
        return CompletableFuture.runAsync(() -> rollBack(why), tasks);
    }

    private int write(ByteBuf frame) throws IOException {
        int blocks = blocks();
        int from = 0;
        while (from < frame.writerIndex() && Block.number(frame, from) < blocks) {
            from += Block.length(frame, from);
        }
        if (from == frame.writerIndex()) {
            return blocks;
        }
        int next = Block.number(frame, from);
        if (committed || hasSealedCommit || next != blocks) {
            throw new RefusedException(Reason.INVALID, "block " + next + " does not follow the " + blocks + " stored");
        }
        allocate(frame.writerIndex() - from);
        writer.write(frame.nioBuffer(from, frame.writerIndex() - from));
        for (int at = from; at < frame.writerIndex(); at += Block.length(frame, at)) {
            writer.index(Block.subpartition(frame, at), Block.length(frame, at));
        }
        return blocks();
    }

    /** Takes the quota and the disk space for the next bytes. */
    private void allocate(int length) throws IOException {
        allowance.chargeUpTo(bytes() + length);
        if (!disk.tryAllocate(length, isCopying() && tier == null ? DiskSpace.Use.COPY : DiskSpace.Use.PRODUCER)) {
            throw eviction.freeSpaceFor(this, length);
        }
        allowance.onAllocated(length);
        eviction.dropMergedFilesIfLowOnSpace(disk);
    }

    private Footprint footprintOf(long bytes) {
        return new Footprint(spec.result(), bytes, allowance.copiedAmong(bytes));
    }

    private CompletableFuture<Integer> finish(Commit commit) throws IOException {
        int blocks = blocks();
        if (commit.blocks() != blocks || commit.sizes().length != spec.subpartitions()) {
            throw wrongCount(commit, blocks);
        }
        if (committed) {
            return CompletableFuture.completedFuture(blocks);
        }
        if (hasSealed) {
            sealPart(commit);
            return awaitUpload().thenApply(uploaded -> blocks);
        }
        StoredPartition partition = writer.finish(commit.endMark(), commit.sizes(), allowance.copiedAmong(bytes()));
        segment.directory.append(Journal.encode(partition.entry));
        onPublished(epoch.publish(this, partition));
        if (tier != null) {
            tier.overflowOf(disk).onWritten();
        }
        return CompletableFuture.completedFuture(blocks);
    }

    private void onPublished(boolean isReadable) throws RefusedException {
        if (!isReadable) {
            throw Objects.requireNonNullElseGet(discardReason, () -> epoch.released(spec.number()));
        }
        committed = true;
        allowance.settle(bytes());
        disk.countWriters(-1);
    }

    static RefusedException wrongCount(Commit commit, int stored) {
        String what = "a commit of " + commit.blocks() + " blocks and " + commit.sizes().length + " subpartitions";
        return new RefusedException(
                Reason.INVALID, what + " does not fit the partition, which has " + stored + " blocks");
    }

    private <T> CompletableFuture<T> submit(Callable<T> step, Runnable cleanUp) {
        return Futures.callOn(tasks, () -> {
            try {
                return run(step);
            } finally {
                cleanUp.run();
            }
        });
    }

    private <T> T run(Callable<T> step) throws IOException {
        if (failure != null) {
            throw failure;
        }
        RefusedException discarded = discardReason;
        if (discarded != null && !committed) {
            throw discarded;
        }
        try {
            if (!leaseRecorded) {
                segment.directory.recordLease(epoch::leaseRecord);
                leaseRecorded = true;
            }
            long before = bytes();
            T value = step.call();
            diskIsFailing &= bytes() == before;
            return value;
        } catch (RefusedException e) {
            boolean isFinal =
                    e.reason() == Reason.OVER_QUOTA || e.reason() == Reason.NO_ROOM || e.reason() == Reason.TOO_LARGE;
            throw isFinal ? abandon(e) : e;
        } catch (Exception e) {
            if (!diskIsFailing) {
                LOG.warn("Cannot write {} to {}", Ids.describePartition(epoch.id(), spec.number()), segment.data, e);
            }
            diskIsFailing = true;
            String why = "cannot write to " + disk.directory() + ": " + disk.explain(e);
            if (e instanceof IOException diskError) {
                onDiskError(diskError);
                if (blocks() > 0) {
                    throw new RefusedException(Reason.TRY_AGAIN, why);
                }
            }
            throw abandon(new RefusedException(Reason.UNAVAILABLE, why));
        }
    }

    /** Another process may have filled the disk. A new sample lets the next attempt see that and free space. */
    private void onDiskError(IOException cause) {
        try {
            disk.sampleSpace();
        } catch (IOException e) {
            cause.addSuppressed(e);
        }
        disk.onWriteFailed(cause);
    }

    /** Frees the space of a partition that cannot be finished. */
    private RefusedException abandon(RefusedException why) {
        epoch.removeWriter(this);
        rollBack(why);
        return why;
    }

    private void rollBack(IOException why) {
        if (failure != null || committed) {
            return;
        }
        failure = why;
        allowance.settle(0);
        disk.countWriters(-1);
        if (hasSealed) {
            epoch.chargeForParts(spec.number(), footprintOf(sealedBytes));
        }
        sealed.clear(why).forEach(part -> leave(part.blocks().segment));
        leave(segment);
        disk.sampleSpaceIfLow();
    }
}
