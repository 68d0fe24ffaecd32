package io.dovetail.worker.store;

import com.google.common.collect.Maps;
import io.dovetail.api.Futures;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.api.wire.ControlMessages.LivePartitions;
import io.dovetail.api.wire.ControlMessages.PartitionReport;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Open;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The catalog of one registration of a job: its partitions, its lease, and what was released. Safe for all threads; no
 * I/O happens under its lock.
 */
public final class EpochCatalog {
    private static final Logger LOG = LoggerFactory.getLogger(EpochCatalog.class);

    private final long id;
    private final Quotas.Account account;
    private final JobLease tenure;
    private final Eviction eviction;
    private final Map<Disk, DirectoryMaintenance> folders = new LinkedHashMap<>();
    private final SegmentPool segments = new SegmentPool();
    private final CommittedPartitions committed;

    private final Map<Integer, PartitionFileWriter> writing = new HashMap<>();

    private final RoaringBitmap aborted = new RoaringBitmap();

    private final TaskReports taskReports = new TaskReports();

    EpochCatalog(long id, long leaseMillis, Quotas quotas, Eviction eviction) {
        this.eviction = eviction;
        this.id = id;
        this.account = quotas.new Account();
        this.committed = new CommittedPartitions(account, segments);
        this.tenure = new JobLease(leaseMillis, this::writeClaim);
    }

    public long id() {
        return id;
    }

    /** The name of the key that made the epoch, or empty if there were no keys. */
    public String owner() {
        return account.owner();
    }

    public TaskReports taskReports() {
        return taskReports;
    }

    Quotas.Account account() {
        return account;
    }

    /** Keeps a folder that was found at start and cannot be read, until it can. */
    synchronized void addUnreadable(EpochDirectory folder) {
        folder.setUnreadable(true);
        folders.put(folder.disk(), new DirectoryMaintenance(this, folder));
    }

    /** Takes in a folder that was found at start, and has now been read. */
    synchronized void restore(EpochDirectory folder, Collection<StoredPartition> partitions) {
        if (tenure.hasEnded()) {
            return;
        }
        folders.computeIfAbsent(folder.disk(), disk -> new DirectoryMaintenance(this, folder));
        Journal.Claim claim = folder.recordedClaim();
        if (claim != null) {
            account.assign(claim.owner());
            tenure.restore(claim);
        }
        committed.restore(partitions);
        folder.setUnreadable(false);
    }

    synchronized Journal.Claim claim() {
        return tenure.claim(owner());
    }

    synchronized PartitionSink open(Open open, DiskChooser disks) throws RefusedException {
        PartitionSpec spec = open.spec();
        int number = spec.number();
        tenure.onOpen();
        checkLease();
        if (!isWanted(number)) {
            throw released(number);
        }
        // A copy that cannot be read now stays until its replacement is whole.
        StoredPartition whole = committed.findWithoutErrors(number);
        if (whole != null) {
            return PartitionSink.ofCommitted(whole);
        }
        PartitionFileWriter appender = writing.get(number);
        if (appender == null) {
            appender = newAppender(open, disks);
            writing.put(number, appender);
        } else if (appender.spec().subpartitions() != spec.subpartitions()) {
            throw new RefusedException(Reason.INVALID, "the partition was opened with other subpartitions");
        }
        return appender.attach();
    }

    private PartitionFileWriter newAppender(Open open, DiskChooser disks) throws RefusedException {
        account.check(Quotas.Inflow.WRITTEN, open.knownBytes() - open.copiedBytes());
        account.charge(Quotas.Inflow.COPIED, open.copiedBytes());
        Disk disk;
        try {
            disk = disks.choose(each ->
                    !folders.containsKey(each) || !folders.get(each).folder().isUnreadable());
        } catch (RefusedException e) {
            account.add(Quotas.Inflow.COPIED, -open.copiedBytes());
            throw e;
        }
        return new PartitionFileWriter(
                this, open.spec(), takeSegment(disk, open.spec().result()), open.copiedBytes(), eviction);
    }

    interface DiskChooser {
        /** Sets aside the space for what is copied. */
        Disk choose(Predicate<Disk> isUsable) throws RefusedException;
    }

    private Segment takeSegment(Disk disk, long result) {
        EpochDirectory folder = folders.computeIfAbsent(
                        disk, key -> new DirectoryMaintenance(this, new EpochDirectory(disk, id)))
                .folder();

        return segments.take(folder, result);
    }

    /** Makes a partition readable, unless it was released meanwhile. Its writer's use of the segment passes to it. */
    synchronized boolean publish(PartitionFileWriter appender, StoredPartition partition) {
        if (!writing.remove(partition.number(), appender)) {
            return false;
        }
        committed.put(partition);
        segments.onCommitted(partition);
        return true;
    }

    synchronized void forget(PartitionFileWriter appender) {
        writing.remove(appender.spec().number(), appender);
    }

    /** Completes when the write's space is free. One that has just been committed stays. */
    synchronized CompletableFuture<Void> evict(PartitionFileWriter appender, RefusedException why) {
        return writing.remove(appender.spec().number(), appender)
                ? appender.discard(why)
                : CompletableFuture.completedFuture(null);
    }

    synchronized void leave(Segment segment) {
        segments.release(segment);
    }

    /** Returns null unless the partition is committed and its disk serves. */
    public synchronized @Nullable StoredPartition find(int number) {
        return committed.find(number);
    }

    synchronized @Nullable PartitionFileWriter findUnfinished(int number) {
        return writing.get(number);
    }

    public synchronized List<StoredPartition> partitions() {
        return committed.all().stream()
                .filter(partition -> partition.disk().isServing())
                .toList();
    }

    synchronized List<MergedSegment> bundlesCovering(
            List<StoredPartition> partitions, int width, Function<MergedSegment, MergeTask> merges) {
        return committed.merges.covering(
                partitions.stream().filter(committed::isCurrent).toList(), width, merges);
    }

    synchronized void distrustBundleOf(StoredPartition partition) {
        committed.merges.distrust(partition);
    }

    synchronized void dropBundlesOn(Disk disk) {
        committed.merges.dropAllOn(disk);
    }

    synchronized List<PartitionFileWriter> writesOn(Disk disk) {
        return writing.values().stream()
                .filter(appender -> appender.disk().equals(disk))
                .toList();
    }

    /** What the job of this epoch has on the disk, in this and its other epochs. */
    long jobBytesOn(Disk disk, Collection<EpochCatalog> all) {
        return all.stream()
                .filter(epoch -> account.isOfSameJob(epoch.account))
                .mapToLong(epoch -> epoch.bytesOn(disk))
                .sum();
    }

    private synchronized long bytesOn(Disk disk) {
        return writesOn(disk).stream().mapToLong(PartitionFileWriter::bytes).sum()
                + committed.all().stream()
                        .filter(partition -> partition.disk().equals(disk))
                        .mapToLong(StoredPartition::bytes)
                        .sum();
    }

    synchronized long partitionsOn(Disk disk) {
        return committed.countOn(disk);
    }

    /** A partition that is being written may be between its record and its place in the catalog. */
    synchronized boolean needsRecord(EpochDirectory folder, StoredPartition.Entry entry) {
        return writing.containsKey(entry.spec().number()) || committed.hasEntry(folder, entry);
    }

    /** Returns whether this is the partition's first error of late. */
    synchronized boolean onUnreadable(StoredPartition partition, Scan.Span range) {
        return committed.onUnreadable(partition, range);
    }

    /** Forgets a damaged copy. The partition is still wanted, so a sound copy may take its place. */
    synchronized boolean drop(StoredPartition partition) {
        return committed.drop(partition);
    }

    /** A producer's own delete. Once a successor has adopted the epoch, only that master decides. */
    synchronized void abort(int number) {
        if (!tenure.isAdopted()) {
            aborted.add(number);
            releaseUnwanted(RoaringBitmap.bitmapOf(number));
        }
    }

    /** Returns false if a master of a higher rank holds the epoch. */
    synchronized boolean adopt(long newRank) {
        return tenure.adopt(newRank);
    }

    synchronized PartitionReport apply(Lease lease) {
        if (!adopt(lease.rank())) {
            return PartitionReport.nothing(id, true);
        }
        if (tenure.hear(lease)) {
            RoaringBitmap present = committed.numbers();
            writing.keySet().forEach(present::add);
            present.andNot(lease.wanted().live());
            releaseUnwanted(present);
            tenure.renew(lease, mayHaveData());
        }
        return inventory().toReport();
    }

    synchronized void extendLease(long rank) {
        tenure.extend(rank);
    }

    synchronized long growthBy(Lease lease) {
        return tenure.growthBy(lease);
    }

    synchronized long growthBy(LivePartitions next, JobWorkerList news) {
        return tenure.growthBy(next, news);
    }

    synchronized long heapBytes() {
        return (long) MetadataLimiter.COMMITTED_BYTES * committed.all().size()
                + (long) MetadataLimiter.UNFINISHED_BYTES * writing.size()
                + upkeepBytes();
    }

    /** The part of {@link #heapBytes} that leases and deletes take. */
    synchronized long upkeepBytes() {
        return tenure.heapBytes() + MetadataLimiter.bytesOf(aborted) + taskReports.heapBytes();
    }

    /** Takes in a draining worker's terms, and deletes nothing. */
    synchronized void entrust(LeaseState terms) throws RefusedException {
        checkLease();
        tenure.entrust(terms, mayHaveData());
    }

    private void checkLease() throws RefusedException {
        if (tenure.hasEnded()) {
            throw new RefusedException(Reason.UNAVAILABLE, "the job's lease has run out");
        }
    }

    public synchronized LeaseState terms() {
        return tenure.terms();
    }

    public synchronized EpochInventory inventory() {
        return new EpochInventory(
                id,
                committed.readableNumbers(),
                committed.numbers(),
                Map.copyOf(Maps.transformValues(writing, PartitionFileWriter::bytes)),
                committed.droppedNumbers(),
                tenure.terms(),
                tenure.hasMaster(),
                tenure.hasEnded(),
                tenure.seenElsewhere());
    }

    public synchronized boolean hasUnreadableFolder() {
        return folders.values().stream().anyMatch(each -> each.folder().isUnreadable());
    }

    /** Whether it may have partitions that it cannot read now, and leaves out of reports. */
    public synchronized boolean hasHiddenData() {
        return hasUnreadableFolder() || committed.hasUnreadable();
    }

    private boolean mayHaveData() {
        return partitionCount() > 0 || hasUnreadableFolder();
    }

    public synchronized boolean hasWriters() {
        return writing.values().stream().anyMatch(PartitionFileWriter::hasStream);
    }

    /** Drops an unfinished copy. Unlike after an abort, the partition may be opened again. */
    public synchronized void withdraw(int number) {
        PartitionFileWriter appender = writing.remove(number);
        if (appender != null) {
            appender.discard(new RefusedException(Reason.UNAVAILABLE, "its writer has moved it to another worker"));
        }
    }

    private void writeClaim() {
        folders.values().forEach(DirectoryMaintenance::recordClaim);
    }

    public synchronized boolean wasRenewedWithin(long millis) {
        return tenure.wasRenewedWithin(millis);
    }

    synchronized boolean isUnclaimed() {
        return tenure.isUnclaimed() && mayHaveData();
    }

    /** Counts one second off the lease, unless that is paused. Returns true, once, when it has run out. */
    synchronized boolean tick(boolean isPaused) {
        for (PartitionFileWriter appender : List.copyOf(writing.values())) {
            if (appender.tickAndCheckAbandoned()) {
                forget(appender);
                appender.discard(new RefusedException(Reason.UNAVAILABLE, "the writer was away for too long"));
            }
        }
        folders.values().forEach(DirectoryMaintenance::tick);
        committed.tick();
        taskReports.tick();
        // Until a master tells it, the length of the lease is in the journal that cannot be read.
        return tenure.tick(isPaused || (hasUnreadableFolder() && tenure.awaitsFirstRenewal()));
    }

    /** Ends the lease at once. Returns false if it had run out already. */
    synchronized boolean expire() {
        return tenure.end();
    }

    /** Ends the lease of an epoch that has neither data nor a master. */
    synchronized boolean expireIfDeserted() {
        return !mayHaveData() && tenure.isDeserted() && expire();
    }

    /** Deletes everything of an epoch whose lease has run out. */
    synchronized CompletableFuture<Void> delete() {
        if (!committed.all().isEmpty()) {
            LOG.info(
                    "The lease of epoch {} has ended here; deleting {} partitions.",
                    Ids.format(id),
                    committed.all().size());
        }
        CompletableFuture<Void> writersGone = Futures.allOf(writing.values().stream()
                .map(appender -> appender.discard(released(appender.spec().number()))));
        writing.clear();
        committed.clear();
        return Futures.allOf(folders.values().stream().map(folder -> folder.deleteAfter(writersGone)));
    }

    /** Committed and unfinished bytes. */
    public synchronized long storedBytes() {
        return committed.bytes()
                + writing.values().stream()
                        .mapToLong(PartitionFileWriter::bytes)
                        .sum();
    }

    /** Committed and unfinished partitions. */
    public synchronized int partitionCount() {
        return committed.all().size() + writing.size();
    }

    RefusedException released(int number) {
        return new RefusedException(Reason.RELEASED, Ids.describePartition(id, number) + " was released");
    }

    private boolean isWanted(int number) {
        return tenure.wanted().contains(number) && !aborted.contains(number);
    }

    private void releaseUnwanted(RoaringBitmap numbers) {
        for (int number : numbers) {
            if (!isWanted(number)) {
                committed.release(number);
                PartitionFileWriter appender = writing.remove(number);
                if (appender != null) {
                    appender.discard(released(number));
                }
            }
        }
    }
}
