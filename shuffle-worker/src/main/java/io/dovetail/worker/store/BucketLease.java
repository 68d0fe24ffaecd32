package io.dovetail.worker.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.dovetail.api.Ids;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.worker.objectstore.Bucket.Item;
import io.dovetail.worker.objectstore.BucketClient;
import io.dovetail.worker.objectstore.EpochKeys;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An epoch's lease object. It keeps other workers' sweeps from deleting the epoch, and its fencing token keeps a
 * previous master's releases from doing so. Confined to the tier's loop.
 */
final class BucketLease {
    private static final long MAX_INTERVAL_MILLIS = 150_000;
    private static final long RETRY_MILLIS = 2_000;

    private final BucketClient client;
    private final EpochKeys keys;
    private final EpochCatalog catalog;
    private EpochKeys.@Nullable Lease written;
    private long writtenAt;
    private long retryAt = Long.MIN_VALUE;
    private CompletableFuture<Void> writing = completedFuture(null);

    BucketLease(BucketClient client, EpochKeys keys, EpochCatalog catalog) {
        this.client = client;
        this.keys = keys;
        this.catalog = catalog;
    }

    /** Returns whether no later master than the one with this token has a lease among these objects. */
    boolean isHeldBy(long fencingToken, List<Item> leases) {
        return leases.stream()
                .flatMap(item -> keys.leaseOf(item.key()).stream())
                .allMatch(lease -> lease.fencingToken() <= fencingToken);
    }

    /** Rewrites the object if a master has renewed the lease since the last time, and the next time is due. */
    void renew() {
        long now = client.loop().millis();
        if (writing.isDone()
                && now >= retryAt
                && catalog.wasHeardWithin(written == null ? MAX_INTERVAL_MILLIS : now - writtenAt)) {
            writeIfDue();
        }
    }

    /** Completes on the loop, once a recent object has the current master's token. */
    CompletableFuture<Void> writeIfDue() {
        if (!writing.isDone()) {
            return writing.thenCompose(done -> writeIfDue());
        }
        LeaseState state = catalog.leaseState();
        EpochKeys.Lease lease = new EpochKeys.Lease(state.fencingToken(), state.leaseMillis());
        long now = client.loop().millis();
        if (lease.equals(written) && now - writtenAt < Math.min(lease.millis() / 4, MAX_INTERVAL_MILLIS)) {
            return completedFuture(null);
        }
        // New content gives the object a new ETag, which is what a sweep compares.
        writing = client.put(keys.lease(lease), Ids.format(client.newId()).getBytes(UTF_8))
                .whenCompleteAsync(
                        (done, failure) -> {
                            if (failure == null) {
                                deletePrevious(lease);
                                written = lease;
                                writtenAt = client.loop().millis();
                            } else {
                                retryAt = client.loop().millis() + RETRY_MILLIS;
                            }
                        },
                        client.loop());
        return writing;
    }

    /** If this fails, the object goes with the epoch. */
    private void deletePrevious(EpochKeys.Lease next) {
        if (written != null && !written.equals(next)) {
            client.delete(List.of(keys.lease(written)));
        }
    }

    boolean isWrittenFor(long fencingToken) {
        return written != null && written.fencingToken() == fencingToken;
    }

    void onDeleted() {
        written = null;
    }

    boolean isIdle() {
        return writing.isDone();
    }
}
