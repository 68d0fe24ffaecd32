package io.dovetail.worker.store;

import com.google.common.collect.Maps;
import io.dovetail.api.Futures;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.block.Block;
import io.dovetail.api.history.ObjectStoreInfo;
import io.dovetail.api.net.Loop;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.BucketMessages.BucketOrder;
import io.dovetail.api.wire.BucketMessages.BucketReport;
import io.dovetail.worker.objectstore.BucketClient;
import io.dovetail.worker.objectstore.BucketProbe;
import io.dovetail.worker.objectstore.BucketStats;
import io.dovetail.worker.objectstore.BucketSweeper;
import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Puts a bucket behind the disks of a {@link PartitionStore}. Its decisions run on the client's loop. Any thread may call
 * the public methods.
 */
public final class BucketTier {
    private static final Logger LOG = LoggerFactory.getLogger(BucketTier.class);

    /** Large enough for 64 requests a GB, and small enough to upload in parallel and to repeat after an error. */
    public static final int PART_BYTES = 16 << 20;

    private static final int PROBE_SECONDS = 5;
    private static final long MASTER_SILENCE_MILLIS = 30_000;

    /** How long a read waits for an epoch's first listing, before it says that the partitions are missing. */
    private static final long FIRST_LISTING_MILLIS = 2_000;

    final PartitionStore store;
    final BucketClient client;
    final int partBytes;
    final ChunkCache cache;
    final Uploader uploader;

    private final Loop loop;
    private final BucketProbe probe;
    private final BucketSweeper sweeper;
    private final Map<DiskSpace, DiskOverflow> overflows = new ConcurrentHashMap<>();

    /** Only the loop changes it. An epoch is added once it has anything to do with the bucket. */
    private final Map<EpochCatalog, BucketEpoch> byCatalog = new ConcurrentHashMap<>();

    private final Set<BucketEpoch> epochs = new LinkedHashSet<>();
    private long second;
    private long progressAtLastTick;
    private volatile boolean isAdvancing;
    private volatile Map<Long, Long> storedBytes = Map.of();
    private volatile long backupLagBytes;
    private volatile long backupLagMillis;

    BucketTier(PartitionStore store, BucketClient client, int partBytes) {
        this.store = store;
        this.client = client;
        this.partBytes = partBytes;
        this.loop = client.loop();
        this.cache = new ChunkCache(this);
        this.uploader = new Uploader(this);
        this.probe = new BucketProbe(client);
        this.sweeper = new BucketSweeper(client, probe, this::hasMaster);
        loop.execute(new Ticker(loop, 1000, this::tick)::start);
    }

    public BucketClient client() {
        return client;
    }

    private boolean hasMaster(long epoch) {
        EpochCatalog catalog = store.epochFor(Principal.ADMIN, epoch);
        return catalog != null && catalog.wasHeardWithin(MASTER_SILENCE_MILLIS);
    }

    private void tick() {
        // A previous process may have left uploads.
        store.epochs().stream()
                .filter(epoch -> epoch.account.hasOwner() && !epoch.hasEnded() && epoch.wasRestored())
                .forEach(this::epochOf);
        for (BucketEpoch epoch : List.copyOf(epochs)) {
            if (!epoch.tick()) {
                epochs.remove(epoch);
                byCatalog.remove(epoch.catalog);
                epoch.close();
            }
        }
        uploader.tick();
        cache.tick();
        sweeper.tick();
        store.disks.forEach(disk -> overflowOf(disk).checkSoon());
        // Nothing else may be sending the kind of request that has failed.
        if (++second % PROBE_SECONDS == 0 && !client.stats().problem().isEmpty()) {
            probe.run();
        }
        measure();
    }

    private void measure() {
        isAdvancing = progress() != progressAtLastTick;
        progressAtLastTick = progress();
        Map<Long, Long> byUploader = new HashMap<>();
        for (BucketEpoch epoch : epochs) {
            epoch.catalog
                    .bucket
                    .uploads()
                    .forEach(upload ->
                            byUploader.merge(upload.id().uploader(), (long) upload.marker.totalBytes(), Long::sum));
        }
        storedBytes = byUploader;
        backupLagBytes =
                epochs.stream().mapToLong(epoch -> epoch.backup.lagBytes()).sum();
        backupLagMillis = epochs.stream()
                .mapToLong(epoch -> epoch.backup.lagMillis(loop.millis()))
                .max()
                .orElse(0);
    }

    /** For the loop only. The epoch must have an owner. */
    BucketEpoch epochOf(EpochCatalog catalog) {
        BucketEpoch epoch = byCatalog.get(catalog);
        if (epoch == null) {
            epoch = new BucketEpoch(this, catalog);
            byCatalog.put(catalog, epoch);
            epochs.add(epoch);
            if (catalog.wasRestored()) {
                epoch.lister.list();
            }
        }
        return epoch;
    }

    /** For the loop only. */
    Collection<BucketEpoch> epochs() {
        return epochs;
    }

    private void withEpoch(EpochCatalog catalog, Consumer<BucketEpoch> action) {
        if (catalog.account.hasOwner()) {
            loop.execute(() -> action.accept(epochOf(catalog)));
        }
    }

    DiskOverflow overflowOf(Disk disk) {
        return overflows.computeIfAbsent(disk.space, space -> new DiskOverflow(this, space));
    }

    void checkWaitingDisks() {
        store.disks.stream()
                .map(this::overflowOf)
                .filter(overflow -> !overflow.queue.isEmpty())
                .forEach(DiskOverflow::checkSoon);
    }

    /** Changes while data moves to or from the bucket. Probes and the bytes of failing uploads do not count. */
    long progress() {
        long uploaded = problem().isEmpty() ? client.stats().bytesUploaded() : 0;
        return (uploaded + client.stats().bytesDownloaded()) / Block.MAX_CONTENT_BYTES;
    }

    /** Returns why data cannot move, or an empty string. */
    public String problem() {
        String problem = client.stats().problem();
        return problem.isEmpty() ? uploader.problem() : problem;
    }

    /** Returns what to tell a waiting writer: the problem, an empty string while data moves, and otherwise nothing. */
    public Optional<String> throttling() {
        return Optional.of(problem()).filter(problem -> isAdvancing || !problem.isEmpty());
    }

    IOException gone(Upload upload) {
        return new IOException(upload + " is no longer in " + client.url());
    }

    /** Gives up an upload that the bucket has lost or damaged, so that its partitions are uploaded or made again. */
    void onDamaged(EpochCatalog epoch, Upload upload, String what) {
        int lost = epoch.bucket.drop(upload);
        if (lost > 0) {
            store.countDamaged(lost);
            LOG.warn("Dropped {} partitions with {}: {}", lost, upload, what);
        }
    }

    public void onOrder(EpochCatalog catalog, BucketOrder order) {
        // The order is kept, so it must not be larger than what the worker has.
        RoaringBitmap assigned = catalog.committedAmong(order.assigned());
        BucketOrder kept =
                new BucketOrder(order.epoch(), order.fencingToken(), order.backup(), assigned, order.listVersion());
        withEpoch(catalog, epoch -> epoch.onOrder(kept));
    }

    public BucketReport report(EpochCatalog catalog) {
        BucketEpoch epoch = byCatalog.get(catalog);
        boolean isCurrent = epoch != null && loop.millis() - epoch.lister.listedAt <= BucketReport.CURRENT_MILLIS;
        return catalog.bucket.report(catalog.id(), isCurrent);
    }

    /** A reader has looked for a partition for the job's whole wait. */
    void onMissed(EpochCatalog catalog) {
        withEpoch(catalog, epoch -> epoch.lister.onMissed());
    }

    /** Completes after the epoch's first listing, or a short wait. Returns null if there is nothing to wait for. */
    @Nullable
    CompletableFuture<Void> awaitFirstListing(EpochCatalog catalog) {
        BucketEpoch epoch = byCatalog.get(catalog);
        if (!catalog.account.hasOwner()
                || (epoch != null && epoch.lister.hasListed)
                || !client.stats().problem().isEmpty()) {
            return null;
        }
        return loop.awaitAtMost(
                FIRST_LISTING_MILLIS, loop.submit(() -> epochOf(catalog).lister.listUnlessListing()));
    }

    /** Lists the epochs' uploads for a recovering master. Completes with false if a listing has failed. */
    public CompletableFuture<Boolean> list(List<EpochCatalog> catalogs) {
        return loop.submit(() -> Futures.allOf(catalogs.stream()
                        .filter(epoch -> epoch.account.hasOwner())
                        .map(epoch -> epochOf(epoch).lister.list())))
                .handle((done, failure) -> failure == null);
    }

    /** Lists the partitions in the bucket with their sizes, except those that were described from a disk and still are there. */
    public List<DescribeCursor> describe(List<EpochCatalog> catalogs, List<StoredPartition> described) {
        return BucketDescribeCursor.of(this, catalogs, described);
    }

    /** Uploads these partitions, in place of those of the previous call. */
    public void drain(Map<EpochCatalog, RoaringBitmap> partitions) {
        loop.execute(() -> {
            epochs.forEach(epoch -> epoch.backup.setToDrain(new RoaringBitmap()));
            Maps.filterKeys(partitions, catalog -> catalog.account.hasOwner())
                    .forEach((catalog, numbers) -> epochOf(catalog).backup.setToDrain(numbers));
        });
    }

    void onReleased(EpochCatalog catalog) {
        withEpoch(catalog, BucketEpoch::onReleased);
    }

    /** Fails with the cause unless each kind of request works. */
    public CompletableFuture<Void> check() {
        return probe.run();
    }

    public ObjectStoreInfo info() {
        BucketStats stats = client.stats();
        return new ObjectStoreInfo(
                client.url(),
                problem(),
                storedBytes,
                stats.bytesUploaded(),
                stats.bytesDownloaded(),
                stats.requests(),
                stats.errors(),
                backupLagBytes,
                backupLagMillis);
    }
}
