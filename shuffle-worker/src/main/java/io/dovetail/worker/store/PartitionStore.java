package io.dovetail.worker.store;

import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.ControlMessages.EpochOrigin;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.api.wire.ControlMessages.LivePartitions;
import io.dovetail.api.wire.ControlMessages.Locate;
import io.dovetail.api.wire.ControlMessages.Located;
import io.dovetail.api.wire.ControlMessages.PartitionReport;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Abort;
import io.dovetail.api.wire.WriteMessages.Open;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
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

    /** A disk with less than this part of the free space of another is passed over. */
    private static final int SCARCE_PART = 16;

    /** For a folder whose journal has lost its claim. */
    private static final long DEFAULT_LEASE_MILLIS = Duration.ofMinutes(10).toMillis();

    private final List<Disk> disks;
    private final IndexCache indexes;
    private final Quotas quotas;
    private final Map<Long, EpochCatalog> epochs = new ConcurrentHashMap<>();
    private final Eviction eviction = new Eviction(epochs.values());

    /** By owner, the seconds for which its leases do not run. */
    private final Map<String, Integer> pausedLeases = new ConcurrentHashMap<>();

    private volatile Supplier<Set<String>> tenants = Set::of;
    private volatile MetadataLimiter room =
            new MetadataLimiter(Runtime.getRuntime().maxMemory());
    private final LongAdder damaged = new LongAdder();
    private final LongAdder expired = new LongAdder();
    /** A disk that fails has many such partitions, and one line a second will do. */
    private final AtomicBoolean unreadableLogged = new AtomicBoolean();

    private volatile String refusal = "";

    private PartitionStore(List<Disk> disks, long indexCacheBytes, Quotas quotas) {
        this.disks = disks;
        this.indexes = new IndexCache(indexCacheBytes);
        this.quotas = quotas;
    }

    /** A store without quotas. */
    public static PartitionStore load(List<Disk> disks, long indexCacheBytes) throws IOException {
        return load(disks, indexCacheBytes, new Quotas(Quotas.UNLIMITED, Quotas.UNLIMITED));
    }

    /** Finds the committed partitions in the disks' folders, and drops torn ones. */
    public static PartitionStore load(List<Disk> disks, long indexCacheBytes, Quotas quotas) throws IOException {
        PartitionStore store = new PartitionStore(disks, indexCacheBytes, quotas);
        for (Disk disk : disks) {
            disk.probe();
            Path root = disk.folder().resolve(DataDirectory.EPOCHS);
            if (!Files.notExists(root)) {
                try (Stream<Path> folders = Files.list(root)) {
                    folders.sorted()
                            .flatMapToLong(
                                    folder -> Ids.parse(folder.getFileName().toString()).stream())
                            .forEach(epoch -> store.restore(new EpochDirectory(disk, epoch)));
                }
            }
        }
        return store;
    }

    private void restore(EpochDirectory folder) {
        Collection<StoredPartition> partitions;
        try {
            partitions = folder.load();
        } catch (IOException e) {
            LOG.warn("Cannot read {}, so its partitions are away until it can be: {}", folder.path(), e.toString());
            epochOf(folder).addUnreadable(folder);
            return;
        }
        epochOf(folder).restore(folder, partitions);
    }

    private EpochCatalog epochOf(EpochDirectory folder) {
        Journal.Claim claim = folder.recordedClaim();
        long leaseMillis = claim == null ? DEFAULT_LEASE_MILLIS : claim.leaseMillis();
        return epochs.computeIfAbsent(folder.epoch(), id -> new EpochCatalog(id, leaseMillis, quotas, eviction));
    }

    /** Tells it the names of the keys in force. Call it before the first request. */
    public void setTenants(Supplier<Set<String>> names) {
        tenants = names;
    }

    /** Sets the limits as for a JVM with this much heap. Call it before the first request. */
    public void limitToHeap(long bytes) {
        room = new MetadataLimiter(bytes);
    }

    public List<Disk> disks() {
        return disks;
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
        EpochCatalog known = epochs.get(epoch);
        return known == null ? null : known.find(partition);
    }

    /** The caller detaches the upload when its stream ends. */
    public PartitionSink open(Principal writer, Open open) throws RefusedException {
        EpochCatalog epoch = findOrCreate(writer, open.epoch(), open.leaseMillis(), 0);
        if (epoch == null) {
            throw writer.drew(open.epoch())
                    ? new RefusedException(
                            Reason.UNAVAILABLE,
                            "epoch " + Ids.format(open.epoch()) + " could be another tenant's, and no JobManager has"
                                    + " shown this worker that it is not; if that lasts, run the job again")
                    : new RefusedException(
                            Reason.DENIED,
                            "epoch " + Ids.format(open.epoch()) + " does not belong to " + writer
                                    + "; the JobManager and the TaskManagers need the same dovetail.tenant");
        }
        return epoch.open(open, isUsable -> chooseDisk(open, epoch.owner(), isUsable));
    }

    private Disk chooseDisk(Open open, String owner, Predicate<Disk> isUsable) throws RefusedException {
        List<Disk> usable = disks.stream()
                .filter(disk -> disk.obstacle().isEmpty() && refusal.isEmpty() && isUsable.test(disk))
                .toList();
        if (usable.isEmpty()) {
            String obstacle = obstacle();
            throw new RefusedException(
                    Reason.UNAVAILABLE, obstacle.isEmpty() ? "the job's folder cannot be read" : obstacle);
        }
        room.takePartition(owner);
        long most = usable.stream().mapToLong(Disk::freeBytes).max().orElseThrow();
        Optional<Disk> chosen = usable.stream()
                .filter(disk -> disk.freeBytes() >= Math.max(open.knownBytes(), most / SCARCE_PART))
                .min(Comparator.<Disk>comparingInt(disk -> disk.writers().get())
                        .thenComparingLong(disk -> -disk.freeBytes()));
        if (chosen.isEmpty() || !chosen.get().space().tryPromise(open.copiedBytes())) {
            throw new RefusedException(
                    Reason.NO_ROOM, "it has no room for " + open.knownBytes() + " bytes on any one disk");
        }
        return chosen.get();
    }

    /** Takes no new partitions for this reason, or takes them again if it is empty. Open writes go on. */
    public void refuseNew(String why) {
        refusal = why;
    }

    /** Why the worker takes no new partitions, or empty if it does. */
    public String obstacle() {
        String why = refusal;
        if (!why.isEmpty()) {
            return why;
        }
        List<String> obstacles = disks.stream().map(Disk::obstacle).toList();
        return obstacles.contains("") ? room.obstacle() : String.join("; ", obstacles);
    }

    public long freeBytes() {
        return disks.stream()
                .filter(disk -> disk.obstacle().isEmpty())
                .mapToLong(Disk::freeBytes)
                .sum();
    }

    public void abort(Principal writer, Abort abort) throws RefusedException {
        EpochCatalog known = epochFor(writer, abort.epoch());
        if (known != null) {
            room.takeForUpkeep(
                    known.owner(),
                    MetadataLimiter.bytesOf(RoaringBitmap.bitmapOf(abort.partition()))
                            + TaskReports.bytesOf(abort.overflow()));
            known.abort(abort.partition());
            if (!abort.overflow().isEmpty()) {
                known.onOverflow(abort.partition(), abort.overflow());
            }
        }
    }

    /** Takes over the terms of an epoch whose data another worker is about to send. */
    public void entrust(Principal sender, TransferLease entrust) throws RefusedException {
        EpochCatalog epoch =
                findOrCreate(sender, entrust.epoch(), entrust.terms().leaseMillis(), 0);
        if (epoch == null) {
            throw new RefusedException(Reason.DENIED, "the epoch does not belong to " + sender);
        }
        room.takeForUpkeep(
                epoch.owner(),
                epoch.growthBy(entrust.terms().wanted(), entrust.terms().roster()));
        epoch.entrust(entrust.terms());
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
        room.takeForUpkeep(epoch.owner(), epoch.growthBy(lease));
        return epoch.apply(lease);
    }

    /** Counts an adopted epoch towards the quota of the job that has it now. */
    public void joinJob(Principal master, EpochOrigin origin) {
        EpochCatalog adopted = epochFor(master, origin.epoch());
        EpochCatalog newest = epochFor(master, origin.jobEpoch());
        if (adopted != null && newest != null) {
            adopted.account().joinJobOf(newest.account());
        }
    }

    /** For a renewal that was refused. Its master is alive, so the lease must not end. */
    public void extendLease(Principal master, Lease lease) {
        EpochCatalog known = epochFor(master, lease.epoch());
        if (known != null && lease.renew()) {
            known.extendLease(lease.rank());
        }
    }

    /** For a client that was refused before it could say what it wants, and may be a master with leases to renew. */
    public void pauseLeasesOf(String owner) {
        pausedLeases.put(owner, PAUSE_SECONDS);
    }

    /** Keeps for the master what a reader cannot get. */
    public void onMissed(Principal reader, Locate lookup) throws RefusedException {
        EpochCatalog known = epochFor(reader, lookup.epoch());
        if (known != null && !lookup.missed().isEmpty()) {
            room.takeForUpkeep(known.owner(), known.growthBy(lookup));
            known.onMissed(lookup);
        }
    }

    /** The epoch's committed partitions, or none if a master of a higher rank has adopted it. */
    public List<StoredPartition> adopt(Principal master, long epoch, long rank) {
        EpochCatalog known = epochFor(master, epoch);
        return known != null && known.adopt(rank) ? known.partitions() : List.of();
    }

    public Located locate(Principal reader, long epoch) {
        EpochCatalog known = epochFor(reader, epoch);
        return known == null
                ? new Located(new RoaringBitmap(), LivePartitions.all(), JobWorkerList.NO_NEWS, 0)
                : known.locate();
    }

    public List<Long> unclaimed(Principal master) {
        return epochs.values().stream()
                .filter(epoch -> epoch.isUnclaimed() && admits(epoch, master))
                .map(EpochCatalog::id)
                .toList();
    }

    /** Works out what a request has to read. It may complete on a disk thread. */
    public CompletableFuture<ReadCursor> plan(Principal reader, Read read) {
        return new ReadPlanner(this, indexes, read).plan(epochFor(reader, read.epoch()));
    }

    void distrust(MergedSegment bundle) {
        if (!bundle.isDropped()) {
            distrustBundleOf(bundle.members().get(0));
        }
    }

    void distrustBundleOf(StoredPartition partition) {
        EpochCatalog epoch = epochs.get(partition.epoch());
        if (epoch != null) {
            epoch.distrustBundleOf(partition);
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
                && epoch.onUnreadable(partition, error.range())
                && unreadableLogged.compareAndSet(false, true)) {
            LOG.warn("Keeping {}, and trying it again: {}", partition, Failures.describe(cause));
        }
    }

    /** Runs leases and disk probes. Call it once a second, from one thread; time without calls does not count. */
    public void tick() {
        disks.forEach(Disk::tick);
        disks.forEach(eviction::dropMergedFilesIfInTheWay);
        unreadableLogged.set(false);
        pausedLeases
                .keySet()
                .forEach(owner -> pausedLeases.computeIfPresent(owner, (key, left) -> left > 1 ? left - 1 : null));
        boolean areScarce = room.recount(epochs.values());
        for (EpochCatalog epoch : epochs.values()) {
            if (epoch.tick(pausedLeases.containsKey(epoch.owner())) || (areScarce && epoch.expireIfDeserted())) {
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
        return CompletableFuture.allOf(epochs.values().stream()
                .filter(EpochCatalog::expire)
                .map(this::delete)
                .toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<Void> delete(EpochCatalog epoch) {
        return epoch.delete().whenComplete((done, failure) -> epochs.remove(epoch.id()));
    }

    /** Every request reaches its epoch through here. Another tenant's looks like one that this worker never met. */
    public @Nullable EpochCatalog epochFor(Principal principal, long id) {
        EpochCatalog epoch = epochs.get(id);
        return epoch != null && admits(epoch, principal) ? epoch : null;
    }

    private boolean admits(EpochCatalog epoch, Principal principal) {
        if (!epoch.account().hasOwner() && principal.drew(epoch.id()) && !fitsAnother(principal, epoch.id())) {
            // If the journal has lost the owner, the epoch's mark is the best evidence left.
            epoch.account().assign(principal.name());
        }
        return principal.mayUseDataOf(epoch.owner());
    }

    /** The mark is short, so one epoch in 65,536 fits any given other tenant too. */
    private boolean fitsAnother(Principal tenant, long id) {
        return tenants.get().stream().anyMatch(name -> !name.equals(tenant.name()) && new Principal(name).drew(id));
    }

    private @Nullable EpochCatalog findOrCreate(Principal principal, long id, long leaseMillis, long nonce)
            throws RefusedException {
        if (!epochs.containsKey(id) && (principal.mayAdminister() || principal.drew(id))) {
            // First, since that bounds how often a tenant can have every name hashed.
            room.takeEpoch(principal.name());
            if (principal.mayAdminister() || principal.epochOf(nonce) == id || !fitsAnother(principal, id)) {
                EpochCatalog epoch = new EpochCatalog(id, leaseMillis, quotas, eviction);
                epoch.account().assign(principal.name());
                epochs.putIfAbsent(id, epoch);
            }
        }
        return epochFor(principal, id);
    }

    /** Call it once the disks' threads have ended. */
    @Override
    public void close() {
        disks.forEach(disk -> disk.files().close());
    }
}
