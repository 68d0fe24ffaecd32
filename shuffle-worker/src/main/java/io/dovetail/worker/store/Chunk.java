package io.dovetail.worker.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.dovetail.api.Futures;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * A range of an upload in a file of its epoch's directory. The journal never names the file, so a restart deletes it. The
 * fields that change are guarded by the cache's lock.
 */
final class Chunk {
    final EpochCatalog epoch;
    final EpochDirectory directory;
    final Upload upload;
    final int start;
    final int length;
    final Path file;

    /** Grows with each chunk of the worker. */
    final long serial;

    final CompletableFuture<Void> ready = new CompletableFuture<>();
    final CompletableFuture<Void> deleted = new CompletableFuture<>();

    int claims;
    long usedAt;
    long readBytes;
    int waitedSeconds;

    /** Why its download has failed. */
    volatile @Nullable Throwable failure;

    private final CompletableFuture<Void> downloadEnded = new CompletableFuture<>();
    private final AtomicInteger setAside = new AtomicInteger();
    private volatile CompletableFuture<Void> space = completedFuture(null);
    private volatile boolean isRemoved;

    Chunk(EpochCatalog epoch, EpochDirectory directory, Upload upload, int start, int length, long serial, long now) {
        this.epoch = epoch;
        this.directory = directory;
        this.upload = upload;
        this.start = start;
        this.length = length;
        this.serial = serial;
        this.usedAt = now;
        this.file = directory.path.resolve(serial + ".chunk");
    }

    boolean isReady() {
        return ready.isDone() && !ready.isCompletedExceptionally();
    }

    /** Waits for space on the disk, and then fills the file. */
    CompletableFuture<Void> download(BucketTier tier) {
        Disk disk = directory.disk;
        int partBytes = upload.marker.partBytes();
        String key = upload.keys.part(upload.id(), start / partBytes);
        space = tier.overflowOf(disk).reserve(length, null);
        return space.thenCompose(granted -> {
                    setAside.set(length);
                    return tier.client.download(key, start % partBytes, length, this::write, () -> !isRemoved);
                })
                .whenComplete((done, failure) -> {
                    disk.space.releaseSetAside(setAside.getAndSet(0));
                    downloadEnded.complete(null);
                });
    }

    private void write(int position, ByteBuffer bytes) throws IOException {
        if (isRemoved) {
            throw new ChunkCache.NotCachedException();
        }
        Disk disk = directory.disk;
        int count = bytes.remaining();
        if (!disk.tryAllocate(count, DiskSpace.Use.PRODUCER)) {
            throw new ChunkCache.NotCachedException();
        }
        try {
            if (position == 0) {
                directory.recordLease(epoch::leaseRecord);
            }
            disk.files.write(file, bytes, position);
        } catch (IOException e) {
            if (!epoch.hasEnded()) {
                disk.onWriteFailed(e);
            }
            throw new IOException("cannot write to " + disk.directory() + ": " + disk.explain(e), e);
        }
        setAside.addAndGet(-count);
        disk.space.releaseSetAside(count);
    }

    /** Ends the download if it is still running, and then deletes the file. */
    void delete() {
        isRemoved = true;
        ready.completeExceptionally(Objects.requireNonNullElseGet(failure, ChunkCache.NotCachedException::new));
        space.cancel(false);
        Futures.forward(downloadEnded.thenRunAsync(() -> directory.deleteFile(file), directory.disk.io), deleted);
    }
}
