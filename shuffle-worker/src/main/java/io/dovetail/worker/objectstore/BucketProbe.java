package io.dovetail.worker.objectstore;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.dovetail.worker.objectstore.BucketException.Kind;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Tries each kind of request that a worker needs. Callers share a probe that is running. Thread-safe. */
public final class BucketProbe {
    /** All workers use one key, so crashes leave at most one object. It is among the leases, where a sweep finds it. */
    static final String KEY = EpochKeys.LEASES + "probe";

    private static final byte[] CONTENT = "dovetail".getBytes(UTF_8);

    /** Callers within this time get the last result, so that no client can run up a bill. */
    private static final long REUSE_MILLIS = 1_000;

    private final BucketClient client;
    private @Nullable CompletableFuture<Void> last;
    private long startedAt;

    public BucketProbe(BucketClient client) {
        this.client = client;
    }

    public synchronized CompletableFuture<Void> run() {
        if (last == null || (last.isDone() && client.loop().millis() - startedAt >= REUSE_MILLIS)) {
            startedAt = client.loop().millis();
            // The listing is first, since a server may reset a refused PUT before its answer has arrived.
            last = client.list(KEY)
                    .thenCompose(listed -> client.put(KEY, CONTENT))
                    .thenCompose(written -> read())
                    .thenCompose(read -> client.delete(List.of(KEY)));
        }
        return last.copy();
    }

    /** Another worker's probe may just have deleted the object. */
    private CompletableFuture<byte[]> read() {
        return client.read(new Bucket.Item(KEY, CONTENT.length, ""))
                .exceptionallyCompose(failure ->
                        BucketException.is(failure, Kind.MISSING) ? completedFuture(CONTENT) : failedFuture(failure));
    }
}
