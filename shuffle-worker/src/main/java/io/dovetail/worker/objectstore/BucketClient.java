package io.dovetail.worker.objectstore;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Lists;
import com.google.common.io.ByteStreams;
import com.google.common.io.Closer;
import io.dovetail.api.net.Loop;
import io.dovetail.worker.objectstore.Bucket.Item;
import io.dovetail.worker.objectstore.Bucket.Page;
import io.dovetail.worker.objectstore.BucketException.Kind;
import io.dovetail.worker.objectstore.BucketStats.Request;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.LongSupplier;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Runs requests to a {@link Bucket} on threads of their own, and retries them for some seconds. A future fails with a
 * {@link BucketException} that names the bucket, or with the error of the caller's own body or sink. Thread-safe.
 */
public final class BucketClient {
    private static final int MAX_ATTEMPTS = 5;
    private static final int FIRST_BACKOFF_MILLIS = 50;

    /** No attempt starts later than this, so that a reader gets the error before it gives up on the worker. */
    private static final long RETRY_FOR_MILLIS = 10_000;

    private static final int BUFFER_BYTES = 256 * 1024;

    /** Uploads, downloads, listings and small writes each have threads, so that none of them can hold up another. */
    public record Pools(Executor uploads, Executor downloads, Executor listings, Executor control) {}

    /** Takes the bytes of a download in order, on its thread. */
    public interface Sink {
        void write(int position, ByteBuffer bytes) throws IOException;
    }

    private interface Attempt<T> {
        T run() throws IOException;
    }

    private final String url;
    private final Bucket bucket;
    private final Pools pools;
    private final Loop loop;
    private final LongSupplier random;
    private final BucketStats stats = new BucketStats();

    /** {@code loop} runs the timers, and the work of this client's users. {@code random} must be thread-safe. */
    public BucketClient(String url, Bucket bucket, Pools pools, Loop loop, LongSupplier random) {
        this.url = url;
        this.bucket = bucket;
        this.pools = pools;
        this.loop = loop;
        this.random = random;
    }

    public String url() {
        return url;
    }

    public Loop loop() {
        return loop;
    }

    public BucketStats stats() {
        return stats;
    }

    /** Returns a random number other than 0, for a key that no other worker uses. */
    public long newId() {
        long id = random.getAsLong();
        return id == 0 ? 1 : id;
    }

    /** Writes a small object. */
    public CompletableFuture<Void> put(String key, byte[] content) {
        Attempt<Boolean> attempt = () -> put(key, content.length, () -> new ByteArrayInputStream(content));
        return new Call<>(Request.PUT, pools.control, attempt, () -> true).run();
    }

    /** Writes a large object. An attempt starts only while it is wanted, and the future ends after the last one. */
    public CompletableFuture<Void> upload(String key, int length, Bucket.Body body, BooleanSupplier isWanted) {
        return new Call<Boolean>(Request.PUT, pools.uploads, () -> put(key, length, body), isWanted).run();
    }

    /** The SDK wraps a body's own errors, and does not always close it. */
    private boolean put(String key, int length, Bucket.Body body) throws IOException {
        List<IOException> bodyErrors = new ArrayList<>();
        try (Closer opened = Closer.create()) {
            bucket.put(
                    key,
                    length,
                    () -> opened.register(new ProxyInputStream(body.open()) {
                        @Override
                        protected void afterRead(int count) {
                            stats.uploaded.add(Math.max(0, count));
                        }

                        @Override
                        protected void handleIOException(IOException error) throws IOException {
                            bodyErrors.add(error);
                            throw error;
                        }
                    }));
            return true;
        } catch (BucketException e) {
            throw bodyErrors.isEmpty() ? e : bodyErrors.get(0);
        }
    }

    /** Reads a range. After a broken response it goes on from where that ended. */
    public CompletableFuture<Void> download(String key, int offset, int length, Sink sink, BooleanSupplier isWanted) {
        AtomicInteger received = new AtomicInteger();
        Attempt<Boolean> attempt = () -> {
            byte[] buffer = new byte[Math.min(length, BUFFER_BYTES)];
            try (InputStream body = bucket.get(key, offset + received.get(), length - received.get())) {
                while (received.get() < length) {
                    int count = Math.min(buffer.length, length - received.get());
                    ByteStreams.readFully(body, buffer, 0, count);
                    stats.downloaded.add(count);
                    sink.write(received.get(), ByteBuffer.wrap(buffer, 0, count));
                    received.addAndGet(count);
                }
            }
            return true;
        };
        Call<Boolean> call = new Call<>(Request.GET, pools.downloads, attempt, isWanted);
        call.progress = received::get;
        return call.run();
    }

    /** Reads a whole object, whose size the caller has checked. */
    public CompletableFuture<byte[]> read(Item item) {
        byte[] content = new byte[Math.toIntExact(item.size())];
        Sink sink = (position, bytes) -> bytes.get(content, position, bytes.remaining());
        return content.length == 0
                ? completedFuture(content)
                : download(item.key(), 0, content.length, sink, () -> true).thenApply(done -> content);
    }

    /** Lists every key that begins with the prefix. */
    public CompletableFuture<List<Item>> list(String prefix) {
        return list(prefix, false, null, Page::items, new ArrayList<>());
    }

    /** Lists the folders directly below the prefix. */
    public CompletableFuture<List<String>> listFolders(String prefix) {
        return list(prefix, true, null, Page::folders, new ArrayList<>());
    }

    private <T> CompletableFuture<List<T>> list(
            String prefix, boolean byFolder, @Nullable String token, Function<Page, List<T>> part, List<T> all) {
        return new Call<>(Request.LIST, pools.listings, () -> bucket.list(prefix, byFolder, token), () -> true)
                .start()
                .thenCompose(page -> {
                    all.addAll(part.apply(page));
                    return page.next() == null ? completedFuture(all) : list(prefix, byFolder, page.next(), part, all);
                });
    }

    public CompletableFuture<Void> delete(List<String> keys) {
        CompletableFuture<Void> deleted = completedFuture(null);
        for (List<String> batch : Lists.partition(keys, Bucket.MAX_KEYS_PER_DELETE)) {
            Attempt<Boolean> attempt = () -> {
                bucket.delete(batch);
                return true;
            };
            deleted =
                    deleted.thenCompose(before -> new Call<>(Request.DELETE, pools.control, attempt, () -> true).run());
        }
        return deleted;
    }

    /** One request and its attempts, which run one after another. */
    private final class Call<T> {
        final Request kind;
        final Executor executor;
        final Attempt<T> attempt;
        final BooleanSupplier isWanted;
        final CompletableFuture<T> result = new CompletableFuture<>();

        /** An attempt that advances this does not count as failed. */
        IntSupplier progress = () -> 0;

        int failures;
        long firstAttemptAt;

        Call(Request kind, Executor executor, Attempt<T> attempt, BooleanSupplier isWanted) {
            this.kind = kind;
            this.executor = executor;
            this.attempt = attempt;
            this.isWanted = isWanted;
        }

        CompletableFuture<T> start() {
            try {
                executor.execute(this::attemptOnce);
            } catch (RejectedExecutionException e) {
                result.completeExceptionally(new IOException("the worker is stopping"));
            }
            return result;
        }

        /** Starts a request that has no result. */
        CompletableFuture<Void> run() {
            return start().thenAccept(done -> {});
        }

        void attemptOnce() {
            if (!isWanted.getAsBoolean()) {
                result.completeExceptionally(new IOException("the request is not needed any more"));
                return;
            }
            firstAttemptAt = failures == 0 ? loop.millis() : firstAttemptAt;
            int before = progress.getAsInt();
            try {
                stats.onAttempt(kind);
                T value = attempt.run();
                stats.onSucceeded(kind);
                result.complete(value);
            } catch (BucketException e) {
                failures = progress.getAsInt() > before ? 0 : failures + 1;
                onFailure(e);
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                result.completeExceptionally(e);
            }
        }

        void onFailure(BucketException failure) {
            boolean isMissing = failure.kind() == Kind.MISSING;
            if (!isMissing) {
                stats.onError(kind);
            }
            // What is missing gets dropped, so that answer must come twice.
            int attempts = failure.kind() == Kind.TEMPORARY ? MAX_ATTEMPTS : 2;
            if (failures == 0 || (failures < attempts && loop.millis() - firstAttemptAt < RETRY_FOR_MILLIS)) {
                long backoff = (long) FIRST_BACKOFF_MILLIS << failures;
                loop.schedule(backoff / 2 + Math.floorMod(random.getAsLong(), backoff), this::start);
                return;
            }
            String problem = "cannot " + kind.verb + " " + url + ": " + failure.getMessage();
            if (isMissing) {
                stats.onSucceeded(kind);
            } else {
                stats.onGivenUp(kind, problem, loop.millis());
            }
            result.completeExceptionally(new BucketException(failure.kind(), problem));
        }
    }
}
