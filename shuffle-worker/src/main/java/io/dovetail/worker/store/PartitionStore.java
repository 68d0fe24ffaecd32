package io.dovetail.worker.store;

import io.dovetail.api.Failures;
import io.dovetail.api.Futures;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.JobWorkerList;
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
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All partitions of a worker. Safe for all threads; after {@link #load}, no method waits for a disk. */
public final class PartitionStore implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PartitionStore.class);
    /** Longer than a master takes to try again. */
    private static final int PAUSE_SECONDS = 10;

    /** For a folder whose journal has lost its claim. */
    private static final long DEFAULT_LEASE_MILLIS = Duration.ofMinutes(10).toMillis();

    final List<Disk> disks;
    final IndexCache indexes;
    private final DiskSet diskSet;
    private final Quotas quotas;
    private final Map<Long, EpochCatalog> epochs = new ConcurrentHashMap<>();
    private final Eviction eviction = new Eviction(epochs.values());

    /** By owner, the seconds for which its leases do not run. */
    private final Map<String, Integer> pausedLeases = new ConcurrentHashMap<>();

    private final Supplier<Set<String>> tenants;
    private final MetadataLimiter metadataLimiter;
    private final LongAdder damaged = new LongAdder();
    private final LongAdder expired = new LongAdder();
    /** A disk that fails has many such partitions, and one line a second will do. */
    private final AtomicBoolean unreadableLogged = new AtomicBoolean();

    private PartitionStore(List<Disk> disks, long heapBytes, Quotas quotas, Supplier<Set<String>> tenants) {
        this.disks = disks;
        this.metadataLimiter = new MetadataLimiter(heapBytes);
        this.diskSet = new DiskSet(disks, metadataLimiter);
        this.indexes = new IndexCache(heapBytes / 4);
        this.quotas = quotas;
        this.tenants = tenants;
    }

    /**
     * Finds the committed partitions on the disks, and drops torn ones.
     *
     * @param heapBytes the JVM's heap, from which the limits follow
     * @param tenants the names of the keys in force
     */
    public static PartitionStore load(List<Disk> disks, long heapBytes, Quotas quotas, Supplier<Set<String>> tenants)
            throws IOException {
        PartitionStore store = new PartitionStore(disks, heapBytes, quotas, tenants);
        for (Disk disk : disks) {
            disk.probe();
            Path root = disk.directory().resolve(DataDirectory.EPOCHS);
            if (!Files.notExists(root)) {
                try (Stream<Path> directories = Files.list(root)) {
                    directories
                            .sorted()
                            .flatMapToLong(directory ->
                                    Ids.parse(directory.getFileName().toString()).stream())
                            .forEach(epoch -> store.restore(new EpochDirectory(disk, epoch)));
                }
            }
        }
        return store;
    }

    private void restore(EpochDirectory directory) {
        try {
            Collection<StoredPartition> partitions = directory.load();
            epochOf(directory).restore(directory, partitions);
        } catch (IOException e) {
            LOG.warn("Cannot read {}, so its partitions are away until it can be: {}", directory.path, e.toString());
            epochOf(directory).addUnreadable(directory);
        }
    }

    private EpochCatalog epochOf(EpochDirectory directory) {
        Journal.LeaseRecord leaseRecord = directory.recordedLease();
        long leaseMillis = leaseRecord == null ? DEFAULT_LEASE_MILLIS : leaseRecord.leaseMillis();
        return epochs.computeIfAbsent(directory.epoch, id -> new EpochCatalog(id, leaseMillis, quotas, eviction));
    }

    public DiskSet disks() {
        return diskSet;
    }

    /** Adds the store's figures to those of the connections. */
    public WorkerStats stats(long bytesWritten, long bytesRead, int openStreams) {
        long storedBytes =
                epochs.values().stream().mapToLong(EpochCatalog::storedBytes).sum();
        int partitions =
                epochs.values().stream().mapToInt(EpochCatalog::partitionCount).sum();
        int files = disks.stream().mapToInt(disk -> disk.files.openCount()).sum();
        long reads = disks.stream().mapToLong(disk -> disk.files.reads()).sum();
        long buffered = disks.stream()
                .mapToLong(disk -> disk.readMemory.usedBytes() + disk.writeMemory.usedBytes())
                .sum();
        return new WorkerStats(bytesWritten, bytesRead, storedBytes, partitions, openStreams, files, reads, buffered);
    }

    /** How many copies were dropped since the start, as damaged. */
    public long damagedPartitions() {
        return damaged.sum();
    }

    /** How many partitions were deleted since the start, because their lease ran out. */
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

    /** The caller detaches the upload when its stream ends. */
    public PartitionSink open(Principal writer, Open open) throws RefusedException {
        EpochCatalog epoch = findOrCreate(writer, open.epoch(), open.leaseMillis(), 0);
        if (epoch == null) {
            throw writer.hasMarkOn(open.epoch())
                    ? new RefusedException(
                            Reason.UNAVAILABLE,
                            "epoch " + Ids.format(open.epoch()) + " could be another tenant's, and no JobManager has"
                                    + " shown this worker that it is not; if that lasts, run the job again")
                    : new RefusedException(
                            Reason.DENIED,
                            "epoch " + Ids.format(open.epoch()) + " does not belong to " + writer
                                    + "; the JobManager and the TaskManagers need the same dovetail.tenant");
        }
        return epoch.open(open, diskSet);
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

    /** Takes over the terms of an epoch whose data another worker is about to send. */
    public void importLease(Principal sender, TransferLease transfer) throws RefusedException {
        EpochCatalog epoch =
                findOrCreate(sender, transfer.epoch(), transfer.lease().leaseMillis(), 0);
        if (epoch == null) {
            throw new RefusedException(Reason.DENIED, "the epoch does not belong to " + sender);
        }
        metadataLimiter.takeForLeases(epoch.owner(), epoch.growthBy(transfer.lease()));
        epoch.importLease(transfer.lease());
    }

    /** {@code nonce} is that from which the master derived the epoch, or 0. */
    public PartitionReport apply(Principal master, Lease lease, long nonce) throws RefusedException {
        EpochCatalog epoch;
        try {
            epoch = lease.renew()
                    ? findOrCreate(master, lease.epoch(), lease.millis(), nonce)
                    : epochFor(master, lease.epoch());
        } catch (RefusedException tooMany) {
            // The master's other leases must go on. This job's writers will hear why.
            epoch = null;
        }
        if (epoch == null) {
            return PartitionReport.nothing(lease.epoch(), false);
        }
        metadataLimiter.takeForLeases(epoch.owner(), epoch.growthBy(lease));
        return epoch.apply(lease);
    }

    /** Counts an adopted epoch towards the quota of the job that has it now. */
    public void joinJob(Principal master, EpochOrigin origin) {
        EpochCatalog adopted = epochFor(master, origin.epoch());
        EpochCatalog newest = epochFor(master, origin.jobEpoch());
        if (adopted != null && newest != null) {
            adopted.account.joinJobOf(newest.account);
        }
    }

    /** For a renewal that was refused. Its master is alive, so the lease must not end. */
    public void extendLease(Principal master, Lease lease) {
        EpochCatalog catalog = epochFor(master, lease.epoch());
        if (catalog != null && lease.renew()) {
            catalog.extendLease(lease.fencingToken());
        }
    }

    /** For a client that was refused before it could say what it wants, and may be a master with leases to renew. */
    public void pauseLeasesOf(String owner) {
        pausedLeases.put(owner, PAUSE_SECONDS);
    }

    /** Keeps for the master what a reader cannot get. */
    public void onMissed(Principal reader, Locate lookup) throws RefusedException {
        EpochCatalog catalog = epochFor(reader, lookup.epoch());
        if (catalog != null && !lookup.missed().isEmpty()) {
            metadataLimiter.takeForLeases(catalog.owner(), catalog.taskReports().growthBy(lookup));
            catalog.taskReports().onMissed(lookup);
        }
    }

    /** The epoch's committed partitions, or none if a master of a higher rank has adopted it. */
    public List<StoredPartition> adopt(Principal master, long epoch, long fencingToken) {
        EpochCatalog catalog = epochFor(master, epoch);
        return catalog != null && catalog.adopt(fencingToken) ? catalog.partitions() : List.of();
    }

    public LocateResponse locate(Principal reader, long epoch) {
        EpochCatalog catalog = epochFor(reader, epoch);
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
        return disks.stream()
                .map(disk -> new DescribeCursor(this, disk, partitions, disks.size()))
                .toList();
    }

    /** Works out what a request has to read. It may complete on a disk thread. */
    public CompletableFuture<ReadCursor> plan(Principal reader, Read read) {
        return new ReadPlanner(this, read).plan(epochFor(reader, read.epoch()));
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

    /** Drops a copy that is damaged, so that the master replaces it or has it made again. Any other is kept. */
    public void onReadFailed(StoredPartition partition, IOException cause) {
        EpochCatalog epoch = epochs.get(partition.epoch());
        if (epoch != null && cause instanceof DamagedFileException && epoch.drop(partition)) {
            damaged.increment();
            LOG.warn("Dropped {}: {}", partition, Failures.describe(cause));
        } else if (epoch != null
                && cause instanceof UnreadableFileException error
                && epoch.onUnreadable(partition, error.range)
                && unreadableLogged.compareAndSet(false, true)) {
            LOG.warn("Keeping {}, and trying it again: {}", partition, Failures.describe(cause));
        }
    }

    /** Runs leases and disk probes. Call it once a second, from one thread; time without calls does not count. */
    public void tick() {
        disks.forEach(Disk::tick);
        disks.forEach(eviction::dropMergedFilesIfLowOnSpace);
        unreadableLogged.set(false);
        pausedLeases
                .keySet()
                .forEach(owner -> pausedLeases.computeIfPresent(owner, (key, left) -> left > 1 ? left - 1 : null));
        boolean isNearEpochLimit = metadataLimiter.recount(epochs.values());
        for (EpochCatalog epoch : epochs.values()) {
            if (epoch.tick(pausedLeases.containsKey(epoch.owner())) || (isNearEpochLimit && epoch.expireIfUnused())) {
                expired.add(epoch.partitionCount());
                delete(epoch);
            }
        }
    }

    /** Deletes an epoch as if its lease had run out, and returns the bytes that it held. */
    public long release(long id) {
        EpochCatalog epoch = epochs.get(id);
        if (epoch == null || !epoch.expire()) {
            return 0;
        }
        long bytes = epoch.storedBytes();
        delete(epoch);
        return bytes;
    }

    /** Deletes everything. Completes once the files are gone. */
    public CompletableFuture<Void> releaseAll() {
        return Futures.allOf(
                epochs.values().stream().filter(EpochCatalog::expire).map(this::delete));
    }

    private CompletableFuture<Void> delete(EpochCatalog epoch) {
        return epoch.delete().whenComplete((done, failure) -> epochs.remove(epoch.id()));
    }

    /** Every request reaches its epoch through here. Another tenant's looks like one that this worker never met. */
    public @Nullable EpochCatalog epochFor(Principal principal, long id) {
        EpochCatalog epoch = epochs.get(id);
        return epoch != null && grantsAccess(epoch, principal) ? epoch : null;
    }

    private boolean grantsAccess(EpochCatalog epoch, Principal principal) {
        if (!epoch.account.hasOwner()
                && principal.hasMarkOn(epoch.id())
                && !matchesOtherTenant(principal, epoch.id())) {
            // If the journal has lost the owner, the epoch's mark is the best evidence left.
            epoch.account.assign(principal.name());
        }
        return principal.mayUseDataOf(epoch.owner());
    }

    /** The mark is short, so one epoch in 65,536 fits any given other tenant too. */
    private boolean matchesOtherTenant(Principal tenant, long id) {
        return tenants.get().stream()
                .anyMatch(name -> !name.equals(tenant.name()) && new Principal(name).hasMarkOn(id));
    }

    private @Nullable EpochCatalog findOrCreate(Principal principal, long id, long leaseMillis, long nonce)
            throws RefusedException {
        if (!epochs.containsKey(id) && (principal.mayAdminister() || principal.hasMarkOn(id))) {
            // First, since that bounds how often a tenant can have every name hashed.
            metadataLimiter.takeEpoch(principal.name());
            if (principal.mayAdminister() || principal.epochOf(nonce) == id || !matchesOtherTenant(principal, id)) {
                EpochCatalog epoch = new EpochCatalog(id, leaseMillis, quotas, eviction);
                epoch.account.assign(principal.name());
                epochs.putIfAbsent(id, epoch);
            }
        }
        return epochFor(principal, id);
    }

    /** Call it once the disks' threads have ended. */
    @Override
    public void close() {
        disks.forEach(disk -> disk.files.close());
    }
}
