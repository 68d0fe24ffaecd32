package io.dovetail.worker.store;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.collect.Lists;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.BucketMessages.BucketOrder;
import io.dovetail.worker.objectstore.Bucket;
import io.dovetail.worker.objectstore.BucketClient;
import io.dovetail.worker.objectstore.EpochDeletion;
import io.dovetail.worker.objectstore.EpochKeys;
import io.dovetail.worker.objectstore.UploadId;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One epoch's dealings with the bucket: its listings, lease, backup and deletions. It outlives the epoch on this worker
 * until its deletions are done. The end of the local lease deletes nothing, since other workers may still have the lease.
 * Confined to the tier's loop.
 */
final class BucketEpoch {
    private static final long RETRY_MILLIS = 3_000;

    /** How often a worker whose master is fenced looks whether it still is. */
    private static final long FENCED_RETRY_MILLIS = 60_000;

    /** Deletions that fail for this long after the local lease has ended are left to the sweeps. */
    private static final long GIVE_UP_MILLIS = 600_000;

    final EpochCatalog catalog;
    final EpochKeys keys;
    final BucketLease lease;
    final UploadLister lister;
    final EpochBackup backup;

    private final BucketTier tier;
    private final BucketClient client;
    private final Loop loop;
    private final BucketCatalog bucket;
    private final long uploader;
    private int uploads;
    private long listedToken;
    private int listVersion;
    private boolean isReleased;
    private boolean isDeleting;
    private boolean isDeleted;
    private long deleteAt = Long.MIN_VALUE;
    private long endedAt = Long.MAX_VALUE;

    BucketEpoch(BucketTier tier, EpochCatalog catalog) {
        this.tier = tier;
        this.client = tier.client;
        this.loop = client.loop();
        this.catalog = catalog;
        this.bucket = catalog.bucket;
        this.keys = new EpochKeys(catalog.id(), catalog.owner());
        this.uploader = client.newId();
        this.lease = new BucketLease(client, keys, catalog);
        this.lister = new UploadLister(tier, this);
        this.backup = new EpochBackup(this, catalog);
    }

    UploadId nextUploadId() {
        return new UploadId(uploader, uploads++);
    }

    void onOrder(BucketOrder order) {
        backup.setOrder(order);
        if (order.listVersion() != 0 && order.listVersion() != listVersion) {
            listVersion = order.listVersion();
            lister.list();
        }
    }

    /** An operator has released the job, which needs no master's agreement. */
    void onReleased() {
        isReleased = true;
        deleteAt = Long.MIN_VALUE;
    }

    /** Runs once a second. Returns false once nothing is left to do. */
    boolean tick() {
        long now = loop.millis();
        if (catalog.hasEnded()) {
            endedAt = Math.min(endedAt, now);
        } else if (bucket.fencingToken() != listedToken) {
            listedToken = bucket.fencingToken();
            listVersion = 0;
            isDeleted = false;
            deleteAt = Long.MIN_VALUE;
            lister.list();
        }
        backup.tick(now);
        boolean isOver = isReleased || catalog.isFinished();
        if (!isOver && (!bucket.isEmpty() || tier.uploader.isBusyWith(this))) {
            lease.renew();
        }
        lister.advance();
        boolean mustDelete =
                isOver ? !isDeleted : bucket.hasUnwanted() || !bucket.doomed().isEmpty();
        boolean isWriting = tier.uploader.isBusyWith(this) || !lease.isIdle();
        if (mustDelete && !isDeleting && now >= deleteAt && !(isOver && isWriting)) {
            isDeleting = true;
            (isOver ? deleteAll() : deleteUnwanted()).whenCompleteAsync(this::onDeletionEnded, loop);
        }
        boolean isBusy = mustDelete || isDeleting || isWriting;
        return now < endedAt || (isBusy && now - endedAt < GIVE_UP_MILLIS);
    }

    private void onDeletionEnded(@Nullable Boolean wasAllowed, @Nullable Throwable failure) {
        isDeleting = false;
        deleteAt = loop.millis()
                + (failure != null ? RETRY_MILLIS : Boolean.TRUE.equals(wasAllowed) ? 0 : FENCED_RETRY_MILLIS);
    }

    private CompletableFuture<Boolean> deleteAll() {
        long token = bucket.fencingToken();
        boolean isForced = isReleased;
        // Another master may take over while the objects are being listed.
        Predicate<List<Bucket.Item>> mayDelete = leases ->
                isForced || (lease.isHeldBy(token, leases) && catalog.isFinished() && token == bucket.fencingToken());
        return EpochDeletion.run(client, keys, mayDelete)
                .thenApplyAsync(
                        wasAllowed -> {
                            // A later master's workers delete the objects when it is done with them.
                            isDeleted = token == bucket.fencingToken()
                                    && isForced == isReleased
                                    && (isForced || catalog.isFinished());
                            if (wasAllowed) {
                                lease.onDeleted();
                                bucket.uploads().forEach(bucket::forget);
                                bucket.onDeleted(bucket.doomed());
                            }
                            return true;
                        },
                        loop);
    }

    /** Completes with false if a later master holds the epoch, which may need what this one has released. */
    private CompletableFuture<Boolean> deleteUnwanted() {
        long token = bucket.fencingToken();
        CompletableFuture<Boolean> isHeld = bucket.hasUnwanted()
                ? client.list(keys.leases()).thenApply(leases -> lease.isHeldBy(token, leases))
                : completedFuture(true);
        return isHeld.thenCompose(mayDelete -> {
            if (mayDelete) {
                bucket.doomUnwanted(token);
            }
            List<Upload> doomed = bucket.doomed();
            return client.delete(Lists.transform(doomed, upload -> keys.marker(upload.id())))
                    .thenCompose(done -> client.delete(doomed.stream()
                            .flatMap(upload -> keys.parts(upload.marker).stream())
                            .toList()))
                    .thenApply(done -> {
                        bucket.onDeleted(doomed);
                        return mayDelete;
                    });
        });
    }

    /** Fails what waits for a listing. */
    void close() {
        lister.cancel();
        bucket.uploads().forEach(bucket::forget);
    }
}
