package io.dovetail.worker.store;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.dovetail.api.Futures;
import io.dovetail.api.net.Loop;
import io.dovetail.worker.objectstore.Bucket;
import io.dovetail.worker.objectstore.BucketClient;
import io.dovetail.worker.objectstore.Marker;
import io.dovetail.worker.objectstore.UploadId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** One upload: its plan, the epoch's lease, its parts in parallel, and last its marker. Confined to the tier's loop. */
final class UploadTask {
    private static final long RETRY_MILLIS = 2_000;

    final BucketEpoch epoch;
    final UploadGroup.Key group;
    final boolean isForSpace;

    /** The partitions that it may take blocks of. */
    final RoaringBitmap numbers = new RoaringBitmap();

    private final BucketTier tier;
    private final BucketClient client;
    private final Loop loop;
    private final List<UploadSource> sources;
    private final long maxBytes;
    private volatile boolean isCancelled;

    UploadTask(BucketTier tier, UploadGroup group, List<UploadSource> sources, long maxBytes, boolean isForSpace) {
        this.tier = tier;
        this.client = tier.client;
        this.loop = client.loop();
        this.epoch = group.epoch;
        this.group = group.key;
        this.sources = sources;
        this.maxBytes = maxBytes;
        this.isForSpace = isForSpace;
        sources.forEach(source -> numbers.add(source.number()));
    }

    long bytes() {
        return Math.min(
                maxBytes,
                sources.stream().mapToLong(source -> source.blocks().bytes()).sum());
    }

    /** Stops the upload once all its partitions are released. Returns whether it is still needed. */
    boolean checkIfNeeded() {
        isCancelled |= !epoch.catalog.isAnyLive(numbers);
        return !isCancelled;
    }

    /** Completes on the loop. */
    CompletableFuture<Void> start() {
        UploadId id = epoch.nextUploadId();
        return Futures.<Optional<UploadPlan>>callOn(
                        group.disk().io,
                        () -> Optional.ofNullable(
                                UploadPlan.of(tier.store, epoch.catalog.bucket, sources, maxBytes, id, tier.partBytes)))
                .thenComposeAsync(plan -> plan.map(this::upload).orElse(completedFuture(null)), loop)
                .whenCompleteAsync((done, failure) -> {}, loop);
    }

    private CompletableFuture<Void> upload(UploadPlan plan) {
        Upload upload = new Upload(epoch.keys, plan.marker, true);
        return epoch.lease
                .writeIfDue()
                .thenCompose(written -> putParts(plan)
                        .handleAsync(
                                (done, failure) -> {
                                    if (failure == null) {
                                        return putMarker(upload);
                                    }
                                    epoch.catalog.bucket.discard(upload);
                                    return CompletableFuture.<Void>failedFuture(failure);
                                },
                                loop)
                        .thenCompose(committed -> committed));
    }

    /** Ends after the last request, and fails with the first failure. */
    private CompletableFuture<Void> putParts(UploadPlan plan) {
        Marker marker = plan.marker;
        AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();
        BooleanSupplier isWanted = () -> !isCancelled && firstFailure.get() == null;
        List<CompletableFuture<Void>> parts = new ArrayList<>();
        for (int part = 0; part < marker.parts(); part++) {
            int start = part * marker.partBytes();
            int length = Math.min(marker.partBytes(), marker.totalBytes() - start);
            Bucket.Body body = () -> new UploadStream(tier.store, plan, start, length, isWanted);
            parts.add(client.upload(epoch.keys.part(marker.id(), part), length, body, isWanted)
                    .exceptionally(failure -> {
                        firstFailure.compareAndSet(null, failure);
                        return null;
                    }));
        }
        return Futures.allOf(parts.stream()).thenCompose(ended -> {
            Throwable failure = firstFailure.get();
            return failure == null ? completedFuture(null) : failedFuture(failure);
        });
    }

    /**
     * A PUT that has failed may still take effect, and another worker may then rely on the upload. So the marker is
     * repeated for as long as one of its partitions is needed.
     */
    private CompletableFuture<Void> putMarker(Upload upload) {
        CompletableFuture<Void> committed = new CompletableFuture<>();
        tryMarker(upload, committed);
        return committed;
    }

    private void tryMarker(Upload upload, CompletableFuture<Void> committed) {
        client.put(epoch.keys.marker(upload.id()), upload.marker.encode())
                .whenCompleteAsync(
                        (done, failure) -> {
                            if (failure == null || !checkIfNeeded()) {
                                epoch.catalog.addUpload(upload);
                                committed.complete(null);
                            } else {
                                tier.uploader.onProblem(failure);
                                loop.schedule(RETRY_MILLIS, () -> tryMarker(upload, committed));
                            }
                        },
                        loop);
    }
}
