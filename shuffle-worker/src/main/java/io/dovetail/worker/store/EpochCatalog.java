package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.api.wire.ControlMessages.LivePartitions;
import io.dovetail.api.wire.ControlMessages.Locate;
import io.dovetail.api.wire.ControlMessages.Located;
import io.dovetail.api.wire.ControlMessages.Missed;
import io.dovetail.api.wire.ControlMessages.Overflow;
import io.dovetail.api.wire.ControlMessages.PartitionReport;
import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Open;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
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
    private final Map<Integer, StoredPartition> committed = new HashMap<>();
    private final Map<Disk, RoaringBitmap> committedByDisk = new LinkedHashMap<>();
    /** Second copies that a start has found on another disk. Nothing says which of the two is the sound one. */
    private final Map<Integer, StoredPartition> duplicates = new HashMap<>();

    private final Map<Integer, PartitionFileWriter> writing = new HashMap<>();
    private final List<Segment> spareSegments = new ArrayList<>();
    private final MergePlanner bundles = new MergePlanner();
    private final RoaringBitmap aborted = new RoaringBitmap();
    private final RoaringBitmap dropped = new RoaringBitmap();
    private final ReadErrors readErrors = new ReadErrors();
    private final TaskReports taskReports = new TaskReports();
    private long committedBytes;

    EpochCatalog(long id, long leaseMillis, Quotas quotas, Eviction eviction) {
        this.eviction = eviction;
        this.id = id;
        this.account = quotas.new Account();
        this.tenure = new JobLease(leaseMillis, this::writeClaim);
    }

    public long id() {
        return id;
    }

    /** The name of the key that made the epoch, or empty if there were no keys. */
    public String owner() {
        return account.owner();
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
        partitions.forEach(partition -> partition.segment().users++);
        for (StoredPartition partition : partitions) {
            if (!committed.containsKey(partition.number())) {
                add(partition);
                account.add(partition, 1);
            } else if (duplicates.putIfAbsent(partition.number(), partition) != null) {
                leave(partition.segment());
            }
        }
        folder.setUnreadable(false);
    }

    /** Puts the second copy of a partition in the first one's place, if there is one. */
    private void useDuplicate(int number, boolean keepsFirst) {
        StoredPartition second = duplicates.remove(number);
        if (second != null) {
            StoredPartition first = committed.get(number);
            if (first != null && keepsFirst) {
                first.segment().users++;
                duplicates.put(number, first);
            }
            remove(number);
            add(second);
            account.add(second, 1);
        }
    }

    private void replaceUnreadableByDuplicates() {
        for (StoredPartition second : List.copyOf(duplicates.values())) {
            StoredPartition first = find(second.number());
            if (second.disk().isServing() && (first == null || readErrors.contains(first))) {
                useDuplicate(second.number(), true);
            }
        }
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
        StoredPartition whole = find(number);
        if (whole != null && !readErrors.contains(whole)) {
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

        Segment segment = spareSegments.stream()
                .filter(spare -> spare.result == result && spare.disk().equals(disk))
                .findFirst()
                .orElseGet(() -> folder.newSegment(result));
        spareSegments.remove(segment);
        segment.users++;
        return segment;
    }

    /** Makes a partition readable, unless it was released meanwhile. Its writer's use of the segment passes to it. */
    synchronized boolean publish(PartitionFileWriter appender, StoredPartition partition) {
        if (!writing.remove(partition.number(), appender)) {
            return false;
        }
        remove(partition.number());
        add(partition);
        Segment segment = partition.segment();
        segment.dataEnd += partition.bytes();
        segment.indexEnd = partition.entry().sizesStart() + partition.entry().sizesBytes();
        if (segment.dataEnd < Segment.SHARED_BELOW_BYTES) {
            spareSegments.add(segment);
        }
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
        if (--segment.users == 0) {
            spareSegments.remove(segment);
            segment.deleteLater();
        }
    }

    /** Returns null unless the partition is committed and its disk serves. */
    public synchronized @Nullable StoredPartition find(int number) {
        StoredPartition partition = committed.get(number);
        return partition != null && partition.disk().isServing() ? partition : null;
    }

    synchronized @Nullable PartitionFileWriter findUnfinished(int number) {
        return writing.get(number);
    }

    public synchronized List<StoredPartition> partitions() {
        return committed.values().stream()
                .filter(partition -> partition.disk().isServing())
                .toList();
    }

    synchronized List<MergedSegment> bundlesCovering(
            List<StoredPartition> partitions, int width, Function<MergedSegment, MergeTask> merges) {
        List<StoredPartition> current = partitions.stream()
                .filter(partition -> partition.equals(committed.get(partition.number())))
                .toList();
        return bundles.covering(current, width, merges);
    }

    synchronized void distrustBundleOf(StoredPartition partition) {
        bundles.distrust(partition);
    }

    synchronized void dropBundlesOn(Disk disk) {
        bundles.dropAllOn(disk);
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
                + committed.values().stream()
                        .filter(partition -> partition.disk().equals(disk))
                        .mapToLong(StoredPartition::bytes)
                        .sum();
    }

    synchronized long partitionsOn(Disk disk) {
        RoaringBitmap numbers = committedByDisk.get(disk);
        return (numbers == null ? 0 : numbers.getLongCardinality())
                + duplicates.values().stream()
                        .filter(copy -> copy.disk().equals(disk))
                        .count();
    }

    /** A partition that is being written may be between its record and its place in the catalog. */
    synchronized boolean needsRecord(EpochDirectory folder, StoredPartition.Entry entry) {
        int number = entry.spec().number();
        return writing.containsKey(number)
                || Stream.of(committed.get(number), duplicates.get(number))
                        .anyMatch(copy -> copy != null
                                && copy.segment().folder.equals(folder)
                                && copy.segment().number == entry.segment());
    }

    /** Returns whether this is the partition's first error of late. */
    synchronized boolean onUnreadable(StoredPartition partition, Scan.Span range) {
        spareSegments.remove(partition.segment());
        return partition.equals(committed.get(partition.number())) && readErrors.add(partition, range);
    }

    synchronized void onMissed(Locate lookup) {
        taskReports.onMissed(lookup);
    }

    synchronized long growthBy(Locate lookup) {
        return taskReports.growthBy(lookup);
    }

    synchronized void onOverflow(int number, String cause) {
        taskReports.onOverflow(new Overflow(id, number, cause));
    }

    public synchronized Missed missed() {
        return taskReports.missed(id);
    }

    public synchronized List<Overflow> overflows() {
        return taskReports.overflows();
    }

    /** Forgets a damaged copy. The partition is still wanted, so a sound copy may take its place. */
    synchronized boolean drop(StoredPartition partition) {
        boolean isCurrent = partition.equals(committed.get(partition.number()));
        if (isCurrent) {
            remove(partition.number());
            spareSegments.remove(partition.segment());
            dropped.add(partition.number());
            useDuplicate(partition.number(), false);
        }
        return isCurrent;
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
            RoaringBitmap present = writingNumbers();
            committedByDisk.values().forEach(present::or);
            present.andNot(lease.wanted().live());
            releaseUnwanted(present);
            tenure.renew(lease, mayHaveData());
        }
        return new PartitionReport(id, false, readableNumbers(), writingNumbers(), dropped.clone());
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
        return (long) MetadataLimiter.COMMITTED_BYTES * committed.size()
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
        return tenure.terms(tenure.roster());
    }

    public synchronized EpochReplicas stake() {
        return new EpochReplicas(
                id,
                tenure.terms(JobWorkerList.NO_NEWS),
                tenure.hasMaster(),
                tenure.hasEnded() ? new RoaringBitmap() : readableNumbers(),
                Map.copyOf(Maps.transformValues(writing, PartitionFileWriter::bytes)));
    }

    /** Also those on a disk that does not serve now. */
    public synchronized RoaringBitmap committedOnAnyDisk() {
        RoaringBitmap numbers = new RoaringBitmap();
        committedByDisk.values().forEach(numbers::or);
        return numbers;
    }

    /** What the master last told this worker while it drained. */
    public synchronized RoaringBitmap seenElsewhere() {
        return tenure.seenElsewhere();
    }

    public synchronized boolean hasUnreadableFolder() {
        return folders.values().stream().anyMatch(each -> each.folder().isUnreadable());
    }

    /** Whether it may have partitions that it cannot read now, and leaves out of reports. */
    public synchronized boolean hasHiddenData() {
        return hasUnreadableFolder()
                || !readErrors.hidden().isEmpty()
                || committedByDisk.entrySet().stream()
                        .anyMatch(each ->
                                !each.getKey().isServing() && !each.getValue().isEmpty());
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

    synchronized Located locate() {
        LivePartitions wanted = tenure.wanted();
        // A master that has fallen silent cannot keep readers waiting.
        LivePartitions word = tenure.hasMaster() ? wanted : new LivePartitions(wanted.next(), wanted.live());
        return new Located(readableNumbers(), word, tenure.roster(), tenure.rank());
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
        replaceUnreadableByDuplicates();
        readErrors.tick();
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
        if (!committed.isEmpty()) {
            LOG.info("The lease of epoch {} has ended here; deleting {} partitions.", Ids.format(id), committed.size());
        }
        CompletableFuture<Void> writersGone = CompletableFuture.allOf(writing.values().stream()
                .map(appender -> appender.discard(released(appender.spec().number())))
                .toArray(CompletableFuture<?>[]::new));
        writing.clear();
        duplicates.clear();
        List.copyOf(committed.keySet()).forEach(this::remove);
        return CompletableFuture.allOf(folders.values().stream()
                .map(folder -> folder.deleteAfter(writersGone))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Committed and unfinished bytes. */
    public synchronized long storedBytes() {
        return committedBytes
                + writing.values().stream()
                        .mapToLong(PartitionFileWriter::bytes)
                        .sum();
    }

    /** Committed and unfinished partitions. */
    public synchronized int partitionCount() {
        return committed.size() + writing.size();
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
                useDuplicate(number, false);
                remove(number);
                PartitionFileWriter appender = writing.remove(number);
                if (appender != null) {
                    appender.discard(released(number));
                }
            }
        }
    }

    private void add(StoredPartition partition) {
        committed.put(partition.number(), partition);
        dropped.remove(partition.number());
        committedByDisk
                .computeIfAbsent(partition.disk(), disk -> new RoaringBitmap())
                .add(partition.number());
        committedBytes += partition.bytes();
    }

    private void remove(int number) {
        StoredPartition partition = committed.remove(number);
        if (partition != null) {
            requireNonNull(committedByDisk.get(partition.disk())).remove(number);
            committedBytes -= partition.bytes();
            account.add(partition, -1);
            readErrors.remove(partition);
            bundles.onRemoved(partition);
            leave(partition.segment());
        }
    }

    private RoaringBitmap readableNumbers() {
        RoaringBitmap numbers = new RoaringBitmap();
        committedByDisk.forEach((disk, onDisk) -> {
            if (disk.isServing()) {
                numbers.or(onDisk);
            }
        });
        numbers.andNot(readErrors.hidden());
        numbers.runOptimize();
        return numbers;
    }

    private RoaringBitmap writingNumbers() {
        RoaringBitmap numbers = new RoaringBitmap();
        writing.keySet().forEach(numbers::add);
        return numbers;
    }
}
