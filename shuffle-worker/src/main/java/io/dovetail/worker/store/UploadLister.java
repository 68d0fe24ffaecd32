package io.dovetail.worker.store;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.collect.Iterables;
import io.dovetail.api.Futures;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.worker.objectstore.Bucket.Item;
import io.dovetail.worker.objectstore.BucketClient;
import io.dovetail.worker.objectstore.BucketException;
import io.dovetail.worker.objectstore.BucketException.Kind;
import io.dovetail.worker.objectstore.Marker;
import io.dovetail.worker.objectstore.UploadId;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Learns an epoch's uploads from their markers. It lists them only on request, so a job that has nothing in the bucket
 * costs no requests. Confined to the tier's loop, except for the volatile fields.
 */
final class UploadLister {
    private static final Logger LOG = LoggerFactory.getLogger(UploadLister.class);

    private static final long RETRY_MILLIS = 3_000;
    private static final int MARKERS_AT_ONCE = 8;

    private static final long MIN_INTERVAL_MILLIS = 500;
    private static final long MISSED_INTERVAL_MILLIS = 3_000;

    private final BucketTier tier;
    private final BucketEpoch epoch;
    private final BucketClient client;
    private final Loop loop;
    private final BucketCatalog bucket;

    /** The checksum of what was last read of each marker that could not be decoded. */
    private final Map<String, Integer> badMarkers = new HashMap<>();

    private final Set<String> ignoredMarkers = new HashSet<>();

    /** Completes with the next listing to begin. It is null unless one is wanted. */
    private @Nullable CompletableFuture<Void> next;

    private CompletableFuture<Void> current = completedFuture(null);
    private boolean isListing;
    private long retryAt = Long.MIN_VALUE;
    private long attemptedAt = Long.MIN_VALUE / 2;

    /** When the last successful listing began. */
    volatile long listedAt = Long.MIN_VALUE / 2;

    volatile boolean hasListed;

    UploadLister(BucketTier tier, BucketEpoch epoch) {
        this.tier = tier;
        this.epoch = epoch;
        this.client = tier.client;
        this.loop = client.loop();
        this.bucket = epoch.catalog.bucket;
    }

    /** Completes on the loop with a listing that begins after this call. After a failure it is repeated by itself. */
    CompletableFuture<Void> list() {
        CompletableFuture<Void> listed = next == null ? new CompletableFuture<>() : next;
        next = listed;
        advance();
        return listed.copy();
    }

    void onMissed() {
        if (!isListing && loop.millis() - attemptedAt >= MISSED_INTERVAL_MILLIS) {
            list();
        }
    }

    CompletableFuture<Void> listUnlessListing() {
        return isListing ? current.copy() : list();
    }

    void cancel() {
        if (next != null) {
            next.completeExceptionally(new IOException("the job's lease has ended"));
            next = null;
        }
    }

    /** Runs once a second too. */
    void advance() {
        CompletableFuture<Void> listed = next;
        if (listed == null || isListing || loop.millis() < retryAt) {
            return;
        }
        next = null;
        current = listed;
        isListing = true;
        long startedAt = loop.millis();
        attemptedAt = startedAt;
        long token = bucket.fencingToken();
        listAndAdopt(token)
                .whenCompleteAsync(
                        (done, failure) -> {
                            isListing = false;
                            if (failure == null) {
                                retryAt = startedAt + MIN_INTERVAL_MILLIS;
                                bucket.onListed(token);
                                listedAt = startedAt;
                                hasListed = true;
                                listed.complete(null);
                            } else {
                                retryAt = loop.millis() + RETRY_MILLIS;
                                listed.completeExceptionally(failure);
                                list();
                            }
                            advance();
                        },
                        loop);
    }

    /** A new master's token goes into the bucket before the listing that it relies on. */
    private CompletableFuture<Void> listAndAdopt(long token) {
        boolean hasToken = token == 0 || epoch.lease.isWrittenFor(token);
        if (!hasToken) {
            bucket.distrust();
        }
        return listOnce()
                .thenComposeAsync(
                        done -> hasToken || bucket.isEmpty()
                                ? completedFuture(null)
                                : epoch.lease.writeIfDue().thenCompose(written -> listOnce()),
                        loop);
    }

    private CompletableFuture<Void> listOnce() {
        List<Upload> before = bucket.uploads();
        return client.list(epoch.keys.markers()).thenComposeAsync(items -> onListed(items, before), loop);
    }

    private CompletableFuture<Void> onListed(List<Item> items, List<Upload> before) {
        Map<UploadId, Item> listed = new LinkedHashMap<>();
        items.forEach(item -> epoch.keys.uploadOfMarker(item.key()).ifPresent(id -> listed.put(id, item)));
        before.stream().filter(upload -> !listed.containsKey(upload.id())).forEach(bucket::forget);
        listed.entrySet()
                .removeIf(entry -> bucket.knows(entry.getKey())
                        || ignoredMarkers.contains(entry.getValue().key()));
        CompletableFuture<Void> all = completedFuture(null);
        for (List<Map.Entry<UploadId, Item>> batch : Iterables.partition(listed.entrySet(), MARKERS_AT_ONCE)) {
            all = all.thenCompose(done ->
                    Futures.allOf(batch.stream().map(entry -> read(entry.getKey(), entry.getValue()))));
        }
        return all;
    }

    private CompletableFuture<Void> read(UploadId id, Item item) {
        CompletableFuture<byte[]> content =
                item.size() > Marker.MAX_BYTES ? completedFuture(new byte[0]) : client.read(item);
        return content.thenComposeAsync(bytes -> add(id, item.key(), bytes), loop)
                // Another worker may have deleted the upload since it was listed.
                .exceptionallyCompose(failure ->
                        BucketException.is(failure, Kind.MISSING) ? completedFuture(null) : failedFuture(failure));
    }

    private CompletableFuture<Void> add(UploadId id, String key, byte[] bytes) {
        try {
            Marker marker = Marker.decode(id, bytes);
            tier.store.takeHeapForUpload(epoch.catalog, marker);
            epoch.catalog.addUpload(new Upload(epoch.keys, marker, false));
        } catch (RefusedException e) {
            return failedFuture(e);
        } catch (IllegalArgumentException e) {
            String problem = "the marker " + key + " in " + client.url() + " is unusable: " + e.getMessage();
            Integer checksum = Arrays.hashCode(bytes);
            // Bytes that differ from the last time were damaged on their way.
            if (!checksum.equals(badMarkers.put(key, checksum))) {
                return failedFuture(new IOException(problem));
            }
            LOG.warn("Ignoring an upload, since {}.", problem);
            ignoredMarkers.add(key);
        }
        return completedFuture(null);
    }
}
