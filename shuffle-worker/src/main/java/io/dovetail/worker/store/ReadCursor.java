package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Failures;
import io.dovetail.api.Futures;
import io.dovetail.api.block.Block;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.ReadMessages.Finished;
import io.dovetail.api.wire.ReadMessages.Missing;
import io.dovetail.api.wire.RefusedException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** The remaining work of one read request. The stream's loop and the disk threads use it in turn, never at once. */
public final class ReadCursor {
    /** A batch is as large as a frame allows, because each costs several hand-overs between threads. */
    public static final int MAX_BATCH_BYTES = Protocol.MAX_BLOCKS_BYTES - Block.MAX_BYTES;

    /** Bounds a batch, so that a read of many tiny slices alternates with the disk's other work. */
    private static final int MAX_STEPS = 512;

    private static final int BUCKET_READ_BYTES = 32 * 1024;

    /** A merge or a download that the read waits for. {@code progress} changes while it advances. */
    public record Wait(LongSupplier progress, CompletableFuture<?> end) {}

    private record PendingScans(LongSupplier progress, CompletableFuture<List<PartitionScan>> scans) {}

    private final boolean checked;
    private final Deque<PartitionScan> scans = new ArrayDeque<>();
    private final Deque<PendingScans> pending = new ArrayDeque<>();
    private final Map<Integer, RoaringBitmap> finishedByEndMark = new TreeMap<>();
    private final Map<String, RoaringBitmap> missingByReason = new TreeMap<>();

    private final @Nullable BucketTier tier;
    private final @Nullable EpochCatalog epoch;

    /** What is read from the bucket once the disks are done. */
    private final List<BucketRead.Request> fromBucket = new ArrayList<>();

    private volatile @Nullable BucketRead bucketRead;

    ReadCursor(boolean checked, @Nullable BucketTier tier, @Nullable EpochCatalog epoch) {
        this.tier = tier;
        this.epoch = epoch;
        this.checked = checked;
    }

    void add(PartitionScan scan) {
        scans.add(scan);
    }

    void addPending(Disk disk, CompletableFuture<List<PartitionScan>> later) {
        pending.add(new PendingScans(disk.mergeSteps::get, later));
    }

    void addFromBucket(BucketRead.Request request) {
        fromBucket.add(request);
    }

    /** Holds back what is read from the bucket until its uploads have been listed. */
    void addListing(CompletableFuture<Void> listed) {
        pending.add(new PendingScans(() -> 0, listed.thenApply(done -> List.of())));
    }

    /** Queues the scans whose merges have ended. Returns what to wait for next, or null if there is nothing. */
    public @Nullable Wait nextWait() {
        while (!pending.isEmpty() && pending.getFirst().scans.isDone()) {
            scans.addAll(pending.removeFirst().scans.join());
        }
        if (!pending.isEmpty()) {
            return new Wait(pending.getFirst().progress, pending.getFirst().scans);
        }
        if (scans.isEmpty() && !fromBucket.isEmpty()) {
            bucketRead = new BucketRead(requireNonNull(tier), requireNonNull(epoch), this, fromBucket);
            fromBucket.clear();
        }
        CompletableFuture<?> download = bucketRead == null ? null : bucketRead.advance();
        return download == null ? null : new Wait(requireNonNull(tier)::progress, download);
    }

    void addMissing(int partition, String why) {
        missingByReason.computeIfAbsent(why, key -> new RoaringBitmap()).add(partition);
    }

    /** Returns the pool that the next batch counts against, or null if nothing can be read now. */
    public @Nullable MemoryPool nextMemory() {
        Disk disk = nextDisk();
        return disk == null ? null : disk.readMemory;
    }

    private @Nullable Disk nextDisk() {
        if (!scans.isEmpty()) {
            return scans.getFirst().disk;
        }
        return bucketRead == null ? null : bucketRead.readyDisk();
    }

    /** Gives up what the read has claimed in the cache. Any thread may call this. */
    public void close() {
        BucketRead read = bucketRead;
        if (read != null) {
            read.close();
        }
    }

    /** Estimates the cursor's heap use before the first batch. */
    public long heapBytes() {
        long forBucket = fromBucket.isEmpty() ? 0 : BUCKET_READ_BYTES + 320L * fromBucket.size();
        return 48L * scans.size() + 256L * pending.size() + forBucket;
    }

    /** Returns the most memory that {@link #next} needs for this many bytes. */
    public static int memoryFor(int bytes) {
        return bytes + Block.MAX_BYTES;
    }

    /** Reads up to {@code bytes} plus less than one block. The caller awaits each batch, and releases it. */
    public CompletableFuture<Batch> next(int bytes) {
        Disk disk = requireNonNull(nextDisk());
        return Futures.callOn(disk.io, () -> read(disk, bytes));
    }

    private Batch read(Disk disk, int bytes) throws RefusedException {
        BatchBuilder batch = new BatchBuilder(disk, memoryFor(bytes), !checked);
        try {
            if (bucketRead != null) {
                bucketRead.read(batch, bytes, MAX_STEPS);
            }
            for (int step = 0; step < MAX_STEPS && batch.bytes() < bytes && isNextOn(disk); step++) {
                advance(scans.getFirst(), batch, bytes - batch.bytes());
            }
        } catch (RefusedException | RuntimeException | Error e) {
            batch.build(List.of()).release();
            throw e;
        }
        return batch.build(takeMessages());
    }

    private boolean isNextOn(Disk disk) {
        return !scans.isEmpty() && disk.equals(scans.getFirst().disk);
    }

    private void advance(PartitionScan scan, BatchBuilder batch, int bytes) throws RefusedException {
        try {
            FileRange range = scan.next(bytes);
            if (range == null) {
                scans.removeFirst();
                scan.partitions().forEach(partition -> addFinished(partition.number(), partition.endMark()));
            } else if (checked) {
                batch.addCopy(range, scan.partitions().get(0)::areValidBlocks);
            } else {
                batch.add(range);
            }
        } catch (RefusedException e) {
            throw e;
        } catch (IOException e) {
            scans.removeFirst();
            scan.onFailure(e);
            // The partition may have moved to the bucket since the read began, or have an intact backup there.
            BucketRead.Request rest = scan.rest();
            if (rest != null && epoch != null && epoch.bucket.isComplete(rest.number())) {
                addFromBucket(rest);
            } else {
                scan.partitions().forEach(partition -> addMissing(partition.number(), Failures.describe(e)));
            }
        }
    }

    void addFinished(int partition, int endMark) {
        finishedByEndMark.computeIfAbsent(endMark, mark -> new RoaringBitmap()).add(partition);
    }

    /** Returns the messages for the partitions that finished or were found missing since the last call. */
    public List<Message> takeMessages() {
        List<Message> messages = new ArrayList<>();
        finishedByEndMark.forEach((endMark, partitions) -> messages.add(new Finished(partitions, endMark)));
        missingByReason.forEach((why, partitions) -> messages.add(new Missing(partitions, why)));
        finishedByEndMark.clear();
        missingByReason.clear();
        return messages;
    }
}
