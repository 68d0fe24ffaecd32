package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Sets space aside for the frames and downloads of one file system, and queues those that do not fit yet. Downloads go
 * first, since they end the jobs that hold space. Thread-safe.
 */
final class SpaceQueue {
    /** {@code epoch} is null for a download. */
    private record Request(int bytes, @Nullable EpochCatalog epoch, CompletableFuture<Void> granted) {}

    private final DiskSpace space;
    private final Deque<Request> downloads = new ArrayDeque<>();
    private final Deque<Request> writes = new ArrayDeque<>();

    /** What writers must leave free for downloads. */
    private long keptForCache;

    SpaceQueue(DiskSpace space) {
        this.space = space;
    }

    /** The caller returns the bytes through {@link DiskSpace#releaseSetAside}, unless it cancels the future in time. */
    synchronized CompletableFuture<Void> request(int bytes, @Nullable EpochCatalog epoch) {
        Request request = new Request(bytes, epoch, new CompletableFuture<>());
        boolean isNext = downloads.isEmpty() && (epoch == null || writes.isEmpty());
        if (isNext && space.trySetAside(bytes, epoch == null ? 0 : keptForCache)) {
            request.granted.complete(null);
        } else {
            (epoch == null ? downloads : writes).add(request);
        }
        return request.granted;
    }

    synchronized void keepForCache(long bytes) {
        keptForCache = bytes;
    }

    /** Grants what fits now. */
    void grant() {
        grantWhile(downloads, 0, request -> true);
        if (downloadBytes() == 0) {
            grantWhile(writes, keptForCache(), request -> true);
        }
        // Half of the reserve is for small jobs, so that they go on while a large one waits for the bucket.
        long half = space.reserve() / 2;
        grantWhile(writes, -half, request -> requireNonNull(request.epoch).isSmallerThan(half));
    }

    /** Grants the next request whether or not it fits. The write then uses the reserve, or fails as on a full disk. */
    void grantOneAnyway() {
        Request next;
        synchronized (this) {
            next = downloads.isEmpty() ? writes.poll() : downloads.poll();
        }
        if (next != null) {
            space.trySetAside(next.bytes, Long.MIN_VALUE / 2);
            complete(next);
        }
    }

    private void grantWhile(Deque<Request> queue, long mustLeave, Predicate<Request> mayUse) {
        List<Request> waiting;
        synchronized (this) {
            queue.removeIf(request -> request.granted.isCancelled());
            waiting = List.copyOf(queue);
        }
        for (Request request : Iterables.filter(waiting, mayUse::test)) {
            if (!space.trySetAside(request.bytes, mustLeave)) {
                return;
            }
            synchronized (this) {
                queue.remove(request);
            }
            complete(request);
        }
    }

    private void complete(Request request) {
        if (!request.granted.complete(null)) {
            space.releaseSetAside(request.bytes);
        }
    }

    synchronized long keptForCache() {
        return keptForCache;
    }

    synchronized long downloadBytes() {
        return downloads.stream().mapToLong(Request::bytes).sum();
    }

    synchronized long writeBytes() {
        return writes.stream().mapToLong(Request::bytes).sum();
    }

    synchronized boolean isEmpty() {
        return downloads.isEmpty() && writes.isEmpty();
    }
}
