package io.dovetail.worker.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The parts of an unfinished partition that its writer has closed, so that they can move to the bucket. Each is deleted
 * once it is there. Thread-safe.
 */
final class SealedParts {
    private record Waiter(int endBlock, boolean needsCommit, CompletableFuture<Void> uploaded) {}

    private final List<UploadSource> parts = new ArrayList<>();
    private final List<Waiter> waiters = new ArrayList<>();

    /** The blocks that exist only in the bucket. */
    private int deletedBlocks;

    synchronized void add(UploadSource part) {
        parts.add(part);
    }

    synchronized List<UploadSource> list() {
        return List.copyOf(parts);
    }

    synchronized long bytes() {
        return parts.stream().mapToLong(part -> part.blocks().bytes()).sum();
    }

    /** Completes once the parts that are sealed now have been removed. */
    synchronized CompletableFuture<Void> whenUploaded() {
        if (parts.isEmpty()) {
            return completedFuture(null);
        }
        UploadSource last = parts.get(parts.size() - 1);
        Waiter waiter = new Waiter(last.endBlock(), last.endsPartition(), new CompletableFuture<>());
        waiters.add(waiter);
        return waiter.uploaded;
    }

    synchronized boolean isAwaited() {
        return !waiters.isEmpty();
    }

    /** Whether the bucket has lost blocks that are no longer on the disk. */
    synchronized boolean isBroken(BucketCatalog bucket, int number) {
        return bucket.coveredBlocks(number) < deletedBlocks;
    }

    synchronized boolean hasUploaded(BucketCatalog bucket) {
        return !parts.isEmpty() && parts.get(0).isIn(bucket);
    }

    /** Removes and returns the leading parts that the bucket has. */
    synchronized List<UploadSource> removeUploaded(BucketCatalog bucket) {
        List<UploadSource> removed = new ArrayList<>();
        while (hasUploaded(bucket)) {
            deletedBlocks = parts.get(0).endBlock();
            removed.add(parts.remove(0));
        }
        return removed;
    }

    void notifyWaiters() {
        List<Waiter> done;
        synchronized (this) {
            done = waiters.stream()
                    .filter(waiter -> parts.isEmpty() || (!waiter.needsCommit && waiter.endBlock <= deletedBlocks))
                    .toList();
            waiters.removeAll(done);
        }
        done.forEach(waiter -> waiter.uploaded.complete(null));
    }

    /** Fails the waiters, and returns all parts. */
    List<UploadSource> clear(IOException why) {
        List<UploadSource> all;
        List<Waiter> failed;
        synchronized (this) {
            all = List.copyOf(parts);
            failed = List.copyOf(waiters);
            parts.clear();
            waiters.clear();
        }
        failed.forEach(waiter -> waiter.uploaded.completeExceptionally(why));
        return all;
    }
}
