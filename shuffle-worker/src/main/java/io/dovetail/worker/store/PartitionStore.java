package io.dovetail.worker.store;

import io.dovetail.api.Failures;
import io.dovetail.api.Futures;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Abort;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.objectstore.BucketClient;
import io.dovetail.worker.objectstore.Marker;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds all partitions of a worker. Thread-safe. Only {@link #add} waits for a disk. */
public final class PartitionStore implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionStore.class);
    /** This is longer than a master takes to retry. */
    private static final int PAUSE_SECONDS = 10;

    /** Applies to a directory whose journal has lost its lease record. */
    private static final long DEFAULT_LEASE_MILLIS = Duration.ofMinutes(10).toMillis();

    /** A master that runs reaches a restarted worker within this time. */
    private static final int MASTERS_KNOWN_SECONDS = 15;

    final List<Disk> disks = new CopyOnWriteArrayList<>();
    final IndexCache indexes;
    private final DiskSet diskSet;
    private final @Nullable BucketTier tier;
    private final Quotas quotas;
    private final Map<Long, EpochCatalog> epochs = new ConcurrentHashMap<>();
    private final Eviction eviction = new Eviction(epochs.values());

    /** For each owner, the seconds for which its leases remain paused. */
    private final Map<String, Integer> pausedLeases = new ConcurrentHashMap<>();

    /** Supplies the names of the current keys. */
    private final Supplier<Set<String>> tenants;

    private final MetadataLimiter metadataLimiter;
    private final LongAdder damaged = new LongAdder();
    private final LongAdder expired = new LongAdder();
    /** Limits the log to one line a second, because a failing disk has many unreadable partitions. */
    private final AtomicBoolean unreadableLogged = new AtomicBoolean();

    private final AtomicLong secondsRunning = new AtomicLong();

    /** The limits derive from the JVM's heap size. */
    public PartitionStore(long heapBytes, Quotas quotas, Supplier<Set<String>> tenants) {
        this(heapBytes, quotas, tenants, null, 0);
    }

    /** With a {@code bucket}, uploads consist of objects of {@code partBytes}. */
    public PartitionStore(
            long heapBytes,
            Quotas quotas,
            Supplier<Set<String>> tenants,
            @Nullable BucketClient bucket,
            int partBytes) {
        this.metadataLimiter = new MetadataLimiter(heapBytes);
        this.diskSet = new DiskSet(
                disks, metadataLimiter, () -> bucket().map(BucketTier::problem).orElse(""));
        this.indexes = new IndexCache(heapBytes / 4);
        this.quotas = quotas;
        this.tenants = tenants;
        this.tier = bucket == null ? null : new BucketTier(this, bucket, partBytes);
    }

    public Optional<BucketTier> bucket() {
        return Optional.ofNullable(tier);
    }

    /**
     * Loads a disk's committed partitions and deletes its unfinished ones, even while the store is in use. After an
     * {@link IOException}, nothing has changed.
     */
    public void add(Disk disk) throws IOException {
        disk.space.hasBucket = tier != null;
        disk.probe();
        List<Path> directories = DirectoryLayout.list(disk.directory().resolve(DirectoryLayout.EPOCHS));
        // Reads go through the list of disks, so the disk must be in it before any of its partitions can be found.
        disk.isLoading = true;
        disks.add(disk);
        for (Path directory : directories) {
            Ids.parse(directory.getFileName().toString()).ifPresent(epoch -> restore(new EpochDirectory(disk, epoch)));
        }
        if (disk.files.usage.hasLimit()) {
            disk.sampleSpaceOrReport();
        }
        disk.isLoading = false;
    }

    private void restore(EpochDirectory directory) {
        try {
            Collection<StoredPartition> partitions = directory.load();
            epochOf(directory).restore(directory, partitions);
        } catch (IOException e) {
            String cause = DiskErrors.describe(e);
            LOG.warn("Cannot read {}, so its partitions are unavailable until it can be: {}", directory.path, cause);
            epochOf(directory).addUnreadable(directory);
        }
    }

    private EpochCatalog epochOf(EpochDirectory directory) {
        Journal.LeaseRecord leaseRecord = directory.recordedLease();
        long leaseMillis = leaseRecord == null ? DEFAULT_LEASE_MILLIS : leaseRecord.leaseMillis();
        return epochs.computeIfAbsent(directory.epoch, id -> newEpoch(id, leaseMillis));
    }

    private EpochCatalog newEpoch(long id, long leaseMillis) {
        return new EpochCatalog(id, leaseMillis, quotas, indexes, eviction, tier, mayStillMeetOlderEpochs());
    }

    /** The master of a job that is older than this process may be failing over, which takes at most its lease. */
    private boolean mayStillMeetOlderEpochs() {
        return secondsRunning.get() * 1000 < DEFAULT_LEASE_MILLIS;
    }

    /** Returns whether the epoch, which may be unknown here, may have partitions that are missing from reports. */
    public boolean mayHideDataOf(@Nullable EpochCatalog epoch) {
        if (epoch == null) {
            return mayStillMeetOlderEpochs() && diskSet.hasUnopened();
        }
        return (epoch.mayPredateStart && diskSet.hasUnopened()) || epoch.hasUnreadableData();
    }

    /** Returns whether a running job may have data in a directory that has not been opened. */
    public boolean mayNeedUnopenedDirectory() {
        return diskSet.hasUnopened()
                && (secondsRunning.get() < MASTERS_KNOWN_SECONDS
                        || epochs.values().stream().anyMatch(epoch -> epoch.mayPredateStart));
    }

    public Quotas quotas() {
        return quotas;
    }

    /** Counts the jobs that these epochs belong to. A recovered job has several epochs. */
    public static long countJobs(Collection<EpochCatalog> epochs) {
        return epochs.stream().map(epoch -> epoch.account.job()).distinct().count();
    }

    public DiskSet disks() {
        return diskSet;
    }

    /** Combines the store's statistics with those of the connections. */
    public WorkerStats stats(long bytesWritten, long bytesRead, int openStreams) {
        Collection<EpochCatalog> all = epochs.values();
        long storedBytes = all.stream().mapToLong(EpochCatalog::storedBytes).sum();
        int partitions = all.stream().mapToInt(EpochCatalog::partitionCount).sum();
        int files = disks.stream().mapToInt(disk -> disk.files.openCount()).sum();
        long reads = disks.stream().mapToLong(disk -> disk.files.reads()).sum();
        long buffered = disks.stream()
                .mapToLong(disk -> disk.readMemory.usedBytes() + disk.writeMemory.usedBytes())
                .sum();
        return new WorkerStats(bytesWritten, bytesRead, storedBytes, partitions, openStreams, files, reads, buffered);
    }

    /** Returns how many damaged replicas were dropped since startup. */
    public long damagedPartitions() {
        return damaged.sum();
    }

    void countDamaged(int partitions) {
        damaged.add(partitions);
    }

    void takeHeapForUpload(EpochCatalog epoch, Marker marker) throws RefusedException {
        metadataLimiter.takeForUpload(epoch.owner(), BucketCatalog.heapBytesOf(marker));
    }

    /** Returns how many partitions were deleted since startup because their lease expired. */
    public long expiredPartitions() {
        return expired.sum();
    }

    public Collection<EpochCatalog> epochs() {
        return Collections.unmodifiableCollection(epochs.values());
    }

    public @Nullable StoredPartition find(long epoch, int partition) {
        EpochCatalog catalog = epochs.get(epoch);
        return catalog == null ? null : catalog.find(partition);
    }

    /** The caller detaches the sink when its stream ends. */
    public PartitionSink open(Principal writer, Open open) throws RefusedException {
        EpochCatalog epoch = findOrCreate(writer, open.epoch(), open.leaseMillis(), 0);
        if (epoch != null) {
            return epoch.open(open, diskSet);
        }
        String name = "epoch " + Ids.format(open.epoch());
        if (writer.hasMarkOn(open.epoch())) {
            String why = " could be another tenant's, and no JobManager has shown this worker that it is not";
            throw new RefusedException(Reason.UNAVAILABLE, name + why + "; if that lasts, run the job again");
        }
        String advice = "; the JobManager and the TaskManagers need the same dovetail.tenant";
        throw new RefusedException(Reason.DENIED, name + " does not belong to " + writer + advice);
    }

    public void abort(Principal writer, Abort abort) throws RefusedException {
        EpochCatalog catalog = epochFor(writer, abort.epoch());
        if (catalog != null) {
            long numberBytes = MetadataLimiter.bytesOf(RoaringBitmap.bitmapOf(abort.partition()));
            metadataLimiter.takeForLeases(catalog.owner(), numberBytes + TaskReports.bytesOf(abort.overflow()));
            catalog.abort(abort.partition());
            if (!abort.overflow().isEmpty()) {
                catalog.taskReports().onOverflow(new Overflow(catalog.id(), abort.partition(), abort.overflow()));
            }
        }
    }

    /** Imports the lease of an epoch whose data a draining worker is about to send. */
    public void importLease(Principal sender, TransferLease transfer) throws RefusedException {
        EpochCatalog epoch =
                findOrCreate(sender, transfer.epoch(), transfer.lease().leaseMillis(), 0);
        if (epoch == null) {
            throw new RefusedException(Reason.DENIED, "the epoch does not belong to " + sender);
        }
        metadataLimiter.takeForLeases(epoch.owner(), epoch.growthBy(transfer.lease()));
        epoch.importLease(transfer.lease());
    }

    /** {@code nonce} is the number from which the master derived the epoch, or 0. */
    public PartitionReport apply(Principal master, Lease lease, long nonce) throws RefusedException {
        long id = lease.epoch();
        EpochCatalog epoch;
        try {
            epoch = lease.renew() ? findOrCreate(master, id, lease.millis(), nonce) : epochFor(master, id);
        } catch (RefusedException tooMany) {
            // The master's other leases must still be renewed. This job's writers get the error when they open.
            epoch = null;
        }
        if (epoch == null) {
            return PartitionReport.empty(id, false);
        }
        metadataLimiter.takeForLeases(epoch.owner(), epoch.growthBy(lease));
        return epoch.apply(lease);
    }

    /** Counts an adopted epoch towards the quota of the job that adopted it. */
    public void joinJob(Principal master, EpochOrigin origin) {
        EpochCatalog adopted = epochFor(master, origin.epoch());
        EpochCatalog newest = epochFor(master, origin.jobEpoch());
        if (adopted != null && newest != null) {
            adopted.account.joinJobOf(newest.account);
        }
    }

    /** Extends a lease whose renewal was refused. Its master is alive, so the lease must not expire. */
    public void extendLease(Principal master, Lease lease) {
        EpochCatalog catalog = epochFor(master, lease.epoch());
        if (catalog != null && lease.renew()) {
            catalog.extendLease(lease.fencingToken());
        }
    }

    /** Pauses the leases of a client whose request was refused unread, because it may be a master renewing them. */
    public void pauseLeasesOf(String owner) {
        pausedLeases.put(owner, PAUSE_SECONDS);
    }

    /** Records the partitions that a reader cannot get, for the next heartbeat response. */
    public void onMissed(Principal reader, Locate lookup) throws RefusedException {
        EpochCatalog catalog = epochFor(reader, lookup.epoch());
        if (catalog != null && !lookup.missed().isEmpty()) {
            metadataLimiter.takeForLeases(catalog.owner(), catalog.taskReports().growthBy(lookup));
            catalog.taskReports().onMissed(lookup);
        }
    }

    /** Records what holds up a task, for the next heartbeat response. {@code millis} is the time now. */
    public void onDelay(Principal task, Delay delay, long millis) throws RefusedException {
        EpochCatalog catalog = epochFor(task, delay.epoch());
        if (catalog == null) {
            throw new RefusedException(Reason.UNAVAILABLE, "it has no lease of the job");
        }
        metadataLimiter.takeForLeases(catalog.owner(), TaskReports.bytesOf(delay));
        catalog.taskReports().onDelay(delay, millis);
    }

    /** Makes an epoch known that a recovering master asks for, since the bucket may have its partitions. */
    public void expectInBucket(Principal master, long epoch) throws RefusedException {
        if (tier != null) {
            findOrCreate(master, epoch, DEFAULT_LEASE_MILLIS, 0);
        }
    }

    /** Returns the epoch's committed partitions, or none if a master with a higher fencing token holds it. */
    public List<StoredPartition> adopt(Principal master, long epoch, long fencingToken) {
        EpochCatalog catalog = epochFor(master, epoch);
        return catalog != null && catalog.adopt(fencingToken) ? catalog.partitions() : List.of();
    }

    public LocateResponse locate(Principal reader, Locate lookup) {
        EpochCatalog catalog = epochFor(reader, lookup.epoch());
        if (tier != null && catalog != null && !lookup.missed().isEmpty()) {
            tier.onMissed(catalog);
        }
        return catalog == null
                ? new LocateResponse(new RoaringBitmap(), LivePartitions.all(), JobWorkerList.UNCHANGED, 0)
                : catalog.inventory().toLocateResponse();
    }

    public List<Long> unclaimed(Principal master) {
        return epochs.values().stream()
                .filter(epoch -> epoch.isUnclaimed() && grantsAccess(epoch, master))
                .map(EpochCatalog::id)
                .toList();
    }

    /** Lists these partitions with their sizes, through one cursor for each disk. */
    public List<DescribeCursor> describe(List<StoredPartition> partitions) {
        List<Disk> current = List.copyOf(disks);
        return current.stream()
                .<DescribeCursor>map(disk -> new DiskDescribeCursor(this, disk, partitions, current.size()))
                .toList();
    }

    /** Plans the reads of a request. The future may complete on a disk thread. */
    public CompletableFuture<ReadCursor> plan(Principal reader, Read read) {
        return new ReadPlanner(this, read, epochFor(reader, read.epoch())).plan();
    }

    /** Call this once the partition is committed. It starts a merge if enough of its group have small slices. */
    public void mergeEarly(Open open) {
        EpochCatalog epoch = epochs.get(open.epoch());
        if (epoch != null && open.mergeGroup() != Open.NO_MERGE_GROUP) {
            epoch.mergeEarly(open.spec().number(), open.mergeGroup(), merge -> new MergeTask(this, merge));
        }
    }

    void invalidate(MergedSegment mergedSegment) {
        if (!mergedSegment.isDropped()) {
            invalidateMergedSegmentOf(mergedSegment.members.get(0));
        }
    }

    void invalidateMergedSegmentOf(StoredPartition partition) {
        EpochCatalog epoch = epochs.get(partition.epoch());
        if (epoch != null) {
            epoch.invalidateMergedSegmentOf(partition);
        }
    }

    /** Drops a damaged replica, so that the master replaces or reproduces it. A merely unreadable one is kept. */
    public void onReadFailed(StoredPartition partition, IOException cause) {
        EpochCatalog epoch = epochs.get(partition.epoch());
        if (epoch != null && cause instanceof DamagedFileException && epoch.drop(partition)) {
            damaged.increment();
            LOG.warn("Dropped {}: {}", partition, Failures.describe(cause));
        } else if (epoch != null && cause instanceof UnreadableFileException error) {
            if (epoch.onUnreadable(partition, error.range) && unreadableLogged.compareAndSet(false, true)) {
                LOG.warn("Keeping {}, and trying it again: {}", partition, Failures.describe(cause));
            }
        }
    }

    /** Advances leases and disk probes. One thread calls it once a second; time without calls does not count. */
    public void tick() {
        secondsRunning.incrementAndGet();
        disks.forEach(Disk::tick);
        disks.forEach(eviction::dropMergedFilesIfLowOnSpace);
        unreadableLogged.set(false);
        for (String owner : pausedLeases.keySet()) {
            pausedLeases.computeIfPresent(owner, (key, left) -> left > 1 ? left - 1 : null);
        }
        boolean isNearEpochLimit = metadataLimiter.recount(epochs.values());
        for (EpochCatalog epoch : epochs.values()) {
            if (epoch.tick(pausedLeases.containsKey(epoch.owner())) || (isNearEpochLimit && epoch.expireIfUnused())) {
                expired.add(epoch.partitionCount());
                delete(epoch);
            }
        }
    }

    /** Deletes an epoch, in the bucket too, and returns the bytes that it held on the disks. */
    public long release(long id) {
        EpochCatalog epoch = epochs.get(id);
        if (epoch == null || !epoch.expire()) {
            return 0;
        }
        long bytes = epoch.storedBytes();
        delete(epoch);
        if (tier != null) {
            tier.onReleased(epoch);
        }
        return bytes;
    }

    /** Deletes everything on the disks. Completes once the files are gone. */
    public CompletableFuture<Void> releaseAll() {
        return Futures.allOf(
                epochs.values().stream().filter(EpochCatalog::expire).map(this::delete));
    }

    private CompletableFuture<Void> delete(EpochCatalog epoch) {
        return epoch.delete().whenComplete((done, failure) -> epochs.remove(epoch.id()));
    }

    /** Every request finds its epoch here. Returns null for another tenant's epoch, just as for an unknown one. */
    public @Nullable EpochCatalog epochFor(Principal principal, long id) {
        EpochCatalog epoch = epochs.get(id);
        return epoch != null && grantsAccess(epoch, principal) ? epoch : null;
    }

    private boolean grantsAccess(EpochCatalog epoch, Principal principal) {
        long id = epoch.id();
        boolean isOnlyClient = tier != null && principal.equals(Principal.ANYONE);
        if (!epoch.account.hasOwner()
                && (isOnlyClient || (principal.hasMarkOn(id) && !matchesOtherTenant(principal, id)))) {
            // If the journal has lost the owner, the tenant's mark in the epoch id is the best remaining evidence.
            epoch.account.assign(principal.name());
        }
        return principal.mayUseDataOf(epoch.owner());
    }

    /** A tenant's mark in an epoch id is short, so one epoch in 65,536 also matches any given other tenant. */
    private boolean matchesOtherTenant(Principal tenant, long id) {
        return tenants.get().stream()
                .anyMatch(name -> !name.equals(tenant.name()) && new Principal(name).hasMarkOn(id));
    }

    private @Nullable EpochCatalog findOrCreate(Principal principal, long id, long leaseMillis, long nonce)
            throws RefusedException {
        if (!epochs.containsKey(id) && (principal.mayAdminister() || principal.hasMarkOn(id))) {
            // The limit comes first, because it bounds how often a tenant can make the worker hash every tenant's name.
            metadataLimiter.takeEpoch(principal.name());
            if (principal.mayAdminister() || principal.epochOf(nonce) == id || !matchesOtherTenant(principal, id)) {
                EpochCatalog epoch = newEpoch(id, leaseMillis);
                epoch.account.assign(principal.name());
                epochs.putIfAbsent(id, epoch);
            }
        }
        return epochFor(principal, id);
    }

    /** The disks' threads must have stopped before this call. */
    @Override
    public void close() {
        disks.forEach(disk -> disk.files.close());
    }
}
