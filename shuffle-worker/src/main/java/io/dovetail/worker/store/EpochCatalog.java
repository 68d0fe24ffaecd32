package io.dovetail.worker.store;

import com.google.common.collect.Collections2;
import com.google.common.collect.Maps;
import io.dovetail.api.Futures;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Open;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The partitions and the lease of one epoch (one registration of a job). Thread-safe, with no I/O under its lock. */
public final class EpochCatalog {
    private static final Logger LOG = LoggerFactory.getLogger(EpochCatalog.class);

    private final long id;
    final Quotas.Account account;
    final BucketCatalog bucket = new BucketCatalog();
    private final JobLease jobLease;
    private final Eviction eviction;
    private final @Nullable BucketTier tier;
    private final EpochDirectories directories = new EpochDirectories(this);
    private final SegmentPool segments = new SegmentPool();
    private final CommittedPartitions committed;

    private final Map<Integer, PartitionFileWriter> writing = new HashMap<>();

    private final RoaringBitmap aborted = new RoaringBitmap();

    private final TaskReports taskReports = new TaskReports();

    /** Whether the epoch may have existed before this worker started, and so have data in any of its directories. */
    final boolean mayPredateStart;

    private volatile boolean wasRestored;
    private volatile boolean hasOverflowed;

    EpochCatalog(
            long id,
            long leaseMillis,
            Quotas quotas,
            IndexCache indexes,
            Eviction eviction,
            @Nullable BucketTier tier,
            boolean mayPredateStart) {
        this.tier = tier;
        this.mayPredateStart = mayPredateStart;
        this.eviction = eviction;
        this.id = id;
        this.account = quotas.new Account();
        this.committed = new CommittedPartitions(account, segments, indexes);
        this.jobLease = new JobLease(leaseMillis, directories::recordLease);
    }

    public long id() {
        return id;
    }

    /** Returns the name of the key that created the epoch, or an empty string if there were no keys. */
    public String owner() {
        return account.owner();
    }

    public TaskReports taskReports() {
        return taskReports;
    }

    /** Adds a directory that was unreadable at startup. Loading it is retried in the background. */
    synchronized void addUnreadable(EpochDirectory directory) {
        directory.unreadable = true;
        directories.add(directory);
    }

    /** Adds the contents of a directory that existed at startup and has now been loaded. */
    synchronized void restore(EpochDirectory directory, Collection<StoredPartition> partitions) {
        directories.add(directory);
        if (jobLease.hasEnded()) {
            return;
        }
        Journal.LeaseRecord leaseRecord = directory.recordedLease();
        if (leaseRecord != null) {
            account.assign(leaseRecord.owner());
            jobLease.restore(leaseRecord);
        }
        committed.restore(partitions);
        bucket.onAdopted(jobLease.fencingToken());
        wasRestored = true;
        directory.unreadable = false;
    }

    synchronized Journal.LeaseRecord leaseRecord() {
        return jobLease.toRecord(owner());
    }

    synchronized PartitionSink open(Open open, DiskSet disks) throws RefusedException {
        PartitionSpec spec = open.spec();
        int number = spec.number();
        jobLease.onOpen();
        checkLease();
        if (!isLive(number)) {
            throw released(number);
        }
        // A replica with read errors stays until its replacement is committed.
        StoredPartition existing = committed.findWithoutErrors(number);
        if (existing != null) {
            return PartitionSink.ofCommitted(existing.disk().writeMemory, existing.blocks());
        }
        PartitionFileWriter writer = writing.get(number);
        BucketCatalog.Location uploaded = bucket.isSafe(number) ? bucket.find(number) : null;
        if (writer == null && uploaded != null) {
            return PartitionSink.ofCommitted(
                    disks.anyWriteMemory(), uploaded.piece().endBlock());
        }
        if (writer == null) {
            writer = newWriter(open, disks);
            writing.put(number, writer);
        } else if (writer.spec.subpartitions() != spec.subpartitions()) {
            throw new RefusedException(Reason.INVALID, "the partition was opened with other subpartitions");
        }
        return writer.attach();
    }

    private PartitionFileWriter newWriter(Open open, DiskSet disks) throws RefusedException {
        account.check(Quotas.Source.WRITTEN, open.knownBytes() - open.copiedBytes());
        account.charge(Quotas.Source.COPIED, open.copiedBytes());

        Disk disk;
        try {
            disk = disks.choose(open, owner(), this::mayWriteTo);
        } catch (RefusedException e) {
            account.add(Quotas.Source.COPIED, -open.copiedBytes());
            throw e;
        }
        Segment segment = segments.take(directoryOn(disk), open.spec().result());
        return new PartitionFileWriter(this, open.spec(), segment, open.copiedBytes(), eviction, tier);
    }

    synchronized boolean mayWriteTo(Disk disk) {
        return !jobLease.hasEnded() && !directories.isUnreadableOn(disk);
    }

    synchronized EpochDirectory directoryOn(Disk disk) {
        return directories.on(disk);
    }

    /** Returns a segment of its own for a writer that has sealed a part. */
    synchronized Segment newSegmentBeside(Segment previous) {
        Segment segment = previous.directory.newSegment(previous.result);
        segment.users++;
        return segment;
    }

    /** Like {@link #publish}, for a partition that its writer has put into the bucket. */
    synchronized boolean publishEvicted(PartitionFileWriter writer, Footprint footprint) {
        if (!writing.remove(writer.spec.number(), writer)) {
            return false;
        }
        committed.release(writer.spec.number());
        committed.evicted.put(writer.spec.number(), footprint);
        return true;
    }

    /** Keeps the quota of an abandoned write whose parts stay in the bucket until the partition is released. */
    synchronized void chargeForParts(int number, Footprint parts) {
        if (isLive(number) && !jobLease.hasEnded() && bucket.coveredBlocks(number) > 0) {
            account.add(parts, 1);
            committed.evicted.put(number, parts);
        }
    }

    /** Adds an upload, less what has been released meanwhile. */
    synchronized void addUpload(Upload upload) {
        bucket.add(upload);
        upload.marker.pieces().stream()
                .map(piece -> piece.spec().number())
                .filter(number -> !isLive(number))
                .forEach(bucket::release);
    }

    /** Whether these are all the users of their segment, and the bucket has each. */
    synchronized boolean mayEvict(List<StoredPartition> members) {
        return members.get(0).segment.users == members.size()
                && members.stream().allMatch(member -> committed.isCurrent(member) && bucket.isSafe(member.number()));
    }

    /** Deletes a segment that the bucket has, if that still holds. Completes once its space is free. */
    synchronized CompletableFuture<Void> evictUploaded(List<StoredPartition> members) {
        if (!mayEvict(members)) {
            return CompletableFuture.completedFuture(null);
        }
        onOverflowed();
        members.forEach(committed::evict);
        return members.get(0).segment.deleted;
    }

    void onOverflowed() {
        hasOverflowed = true;
    }

    /** Whether some of its data has had to leave a disk. */
    boolean hasOverflowed() {
        return hasOverflowed;
    }

    boolean isSmallerThan(long bytes) {
        return !hasOverflowed && storedBytes() < bytes;
    }

    /** Whether a previous process has written to it. */
    boolean wasRestored() {
        return wasRestored;
    }

    synchronized boolean hasEnded() {
        return jobLease.hasEnded();
    }

    /** Whether its master has released every partition and unregistered the job. */
    synchronized boolean isFinished() {
        return jobLease.isFinished();
    }

    synchronized boolean isAnyLive(RoaringBitmap numbers) {
        return !jobLease.hasEnded() && numbers.stream().anyMatch(this::isLive);
    }

    synchronized boolean areAllLive(RoaringBitmap numbers) {
        return numbers.stream().allMatch(this::isLive);
    }

    /** Returns the partitions that need no replica on this worker, since the bucket has them. */
    public RoaringBitmap safeInBucket() {
        return bucket.isTrusted() ? bucket.complete() : new RoaringBitmap();
    }

    /** Makes a partition readable unless it was released meanwhile. It takes over its writer's use of the segment. */
    synchronized boolean publish(PartitionFileWriter writer, StoredPartition partition) {
        if (!writing.remove(partition.number(), writer)) {
            return false;
        }
        committed.put(partition);
        segments.onCommitted(partition);
        return true;
    }

    synchronized void removeWriter(PartitionFileWriter writer) {
        measureResults();
        writing.remove(writer.spec.number(), writer);
    }

    /** Discards a write unless it has just been committed. Completes when its space is free. */
    synchronized CompletableFuture<Void> evict(PartitionFileWriter writer, RefusedException why) {
        measureResults();
        return writing.remove(writer.spec.number(), writer)
                ? writer.discard(why)
                : CompletableFuture.completedFuture(null);
    }

    synchronized void releaseSegment(Segment segment) {
        segments.release(segment);
    }

    /** Returns null unless the partition is committed and its disk is readable. */
    public synchronized @Nullable StoredPartition find(int number) {
        return committed.find(number);
    }

    /** Returns those of the partitions that are committed and have no read errors. */
    synchronized List<StoredPartition> findAll(RoaringBitmap numbers) {
        return numbers.stream()
                .mapToObj(committed::findWithoutErrors)
                .filter(Objects::nonNull)
                .toList();
    }

    synchronized RoaringBitmap committedAmong(RoaringBitmap numbers) {
        return numbers.isEmpty() ? numbers : RoaringBitmap.and(numbers, committed.numbers());
    }

    synchronized @Nullable PartitionFileWriter findUnfinished(int number) {
        return writing.get(number);
    }

    public synchronized List<StoredPartition> partitions() {
        return List.copyOf(Collections2.filter(committed.all(), each -> each.segment.disk.isServing()));
    }

    synchronized List<MergedSegment> mergedSegmentsWithin(
            RoaringBitmap numbers, int width, Function<MergedSegment, MergeTask> newTask) {
        return committed.merges.findOrStart(numbers, committed::find, width, newTask);
    }

    synchronized void mergeEarly(int number, int mergeGroup, Function<MergedSegment, MergeTask> newTask) {
        StoredPartition partition = committed.find(number);
        if (partition != null) {
            committed.merges.onCommitted(partition, mergeGroup, newTask);
        }
    }

    synchronized void invalidateMergedSegmentOf(StoredPartition partition) {
        committed.merges.invalidate(partition);
    }

    synchronized CompletableFuture<Void> dropMergedSegmentsOn(Disk disk) {
        return committed.merges.dropAllOn(disk);
    }

    synchronized List<PartitionFileWriter> writesOn(DiskSpace space) {
        return List.copyOf(Collections2.filter(writing.values(), writer -> writer.disk.space.equals(space)));
    }

    /** Returns the bytes that this epoch's job stores on the disk's file system, over all of the job's epochs. */
    long jobBytesOn(Disk disk, Collection<EpochCatalog> all) {
        return all.stream()
                .filter(epoch -> account.isOfSameJob(epoch.account))
                .mapToLong(epoch -> epoch.bytesOn(disk))
                .sum();
    }

    private synchronized long bytesOn(Disk disk) {
        return bytesOf(writesOn(disk.space))
                + committed.all().stream()
                        .filter(partition -> partition.disk().sharesSpaceWith(disk))
                        .mapToLong(StoredPartition::bytes)
                        .sum();
    }

    synchronized long partitionsOn(Disk disk) {
        return committed.countOn(disk);
    }

    /** A partition that is still being written may already have its journal record. */
    synchronized boolean needsRecord(EpochDirectory directory, StoredPartition.Entry entry) {
        return writing.containsKey(entry.spec().number()) || committed.hasEntry(directory, entry);
    }

    /** Records a read error. Returns true if the partition had none before. */
    synchronized boolean onUnreadable(StoredPartition partition, FileRange range) {
        return committed.onUnreadable(partition, range);
    }

    /** Removes a damaged replica. The partition stays live, so an intact replica may replace it. */
    synchronized boolean drop(StoredPartition partition) {
        return committed.drop(partition);
    }

    /** Deletes a partition for its producer. Once a recovering master has adopted the epoch, only that one deletes. */
    synchronized void abort(int number) {
        if (!jobLease.isAdopted()) {
            aborted.add(number);
            measureResults();
            releaseUnlessLive(RoaringBitmap.bitmapOf(number));
        }
    }

    /** Returns false if a master with a higher fencing token holds the epoch. */
    synchronized boolean adopt(long newToken) {
        boolean holds = jobLease.adopt(newToken);
        bucket.onAdopted(jobLease.fencingToken());
        return holds;
    }

    synchronized PartitionReport apply(Lease lease) {
        if (!adopt(lease.fencingToken())) {
            return PartitionReport.empty(id, true);
        }
        measureResults();
        if (jobLease.accept(lease)) {
            RoaringBitmap present = committed.numbers();
            writing.keySet().forEach(present::add);
            committed.evicted.numbers().forEach(present::add);
            present.or(bucket.numbers());
            present.andNot(lease.livePartitions().live());
            releaseUnlessLive(present);
            jobLease.renew(lease, mayHaveData());
        }
        return inventory().toReport();
    }

    private void measureResults() {
        committed.resultSizes.measure(writing.values());
    }

    /** Returns the most that each result has stored between the previous call and the last lease. */
    public synchronized Map<Long, Long> takeResultPeaks() {
        return committed.resultSizes.takePeaks();
    }

    synchronized void extendLease(long fencingToken) {
        jobLease.extend(fencingToken);
    }

    synchronized long growthBy(Lease lease) {
        return jobLease.growthBy(lease);
    }

    synchronized long growthBy(LeaseState next) {
        return jobLease.growthBy(next.livePartitions(), next.workerList());
    }

    synchronized long heapBytes() {
        long committedBytes = committed.all().size() * (long) MetadataLimiter.COMMITTED_BYTES;
        long inBucket = bucket.ownHeapBytes()
                + (long) EvictedPartitions.HEAP_BYTES
                        * committed.evicted.numbers().size();
        return committedBytes + inBucket + (long) MetadataLimiter.UNFINISHED_BYTES * writing.size() + leaseHeapBytes();
    }

    /** Returns the part of {@link #heapBytes} that the lease, aborts and task reports use. */
    synchronized long leaseHeapBytes() {
        return jobLease.heapBytes()
                + MetadataLimiter.bytesOf(aborted)
                + taskReports.heapBytes()
                + committed.resultSizes.heapBytes();
    }

    /** Imports the lease state of a draining worker. Deletes nothing. */
    synchronized void importLease(LeaseState leaseState) throws RefusedException {
        checkLease();
        jobLease.importLease(leaseState, mayHaveData());
        bucket.onAdopted(jobLease.fencingToken());
    }

    private void checkLease() throws RefusedException {
        if (jobLease.hasEnded()) {
            throw new RefusedException(Reason.UNAVAILABLE, "the job's lease has expired");
        }
    }

    public synchronized LeaseState leaseState() {
        return jobLease.state();
    }

    public synchronized EpochInventory inventory() {
        return new EpochInventory(
                id,
                committed.readableNumbers(),
                committed.numbers(),
                bucket.complete(),
                Map.copyOf(Maps.transformValues(writing, PartitionFileWriter::bytes)),
                committed.droppedNumbers(),
                jobLease.state(),
                jobLease.hasMaster(),
                jobLease.hasEnded(),
                jobLease.seenElsewhere());
    }

    public synchronized boolean hasUnreadableDirectory() {
        return directories.isAnyUnreadable();
    }

    /** Returns whether the epoch may have partitions that are unreadable now and so missing from reports. */
    synchronized boolean hasUnreadableData() {
        return hasUnreadableDirectory() || committed.hasUnreadable();
    }

    private boolean mayHaveData() {
        return partitionCount() > 0 || hasUnreadableDirectory();
    }

    public synchronized boolean hasWriters() {
        return writing.values().stream().anyMatch(PartitionFileWriter::hasStream);
    }

    /** Discards an unfinished replica. Unlike after an abort, the partition may be opened again. */
    public synchronized void discardUnfinished(int number) {
        PartitionFileWriter writer = writing.remove(number);
        if (writer != null) {
            writer.discard(new RefusedException(Reason.UNAVAILABLE, "its writer has moved it to another worker"));
        }
    }

    public synchronized boolean wasRenewedWithin(long millis) {
        return jobLease.wasRenewedWithin(millis);
    }

    synchronized boolean wasHeardWithin(long millis) {
        return jobLease.wasHeardWithin(millis);
    }

    synchronized boolean isUnclaimed() {
        return jobLease.isUnclaimed() && mayHaveData();
    }

    /** Counts one second off the lease unless it is paused. Returns true once, when the lease expires. */
    synchronized boolean tick(boolean isPaused) {
        for (PartitionFileWriter writer : List.copyOf(writing.values())) {
            if (writer.tickAndCheckAbandoned()) {
                removeWriter(writer);
                writer.discard(new RefusedException(Reason.UNAVAILABLE, "the writer was disconnected for too long"));
            }
        }
        directories.tick();
        committed.tick();
        taskReports.tick();
        // Until a master renews the lease, its length is known only to the unreadable journal.
        return jobLease.tick(isPaused || (hasUnreadableDirectory() && jobLease.awaitsFirstRenewal()));
    }

    /** Ends the lease at once. Returns false if it had already ended. */
    synchronized boolean expire() {
        return jobLease.end();
    }

    /** Ends the lease of an epoch that has neither data nor a master. */
    synchronized boolean expireIfUnused() {
        return !mayHaveData() && jobLease.isAbandoned() && expire();
    }

    /** Deletes all data of an epoch whose lease has ended. */
    synchronized CompletableFuture<Void> delete() {
        int count = committed.all().size();
        if (count > 0) {
            LOG.info("The lease of epoch {} has ended here; deleting {} partitions.", Ids.format(id), count);
        }
        CompletableFuture<Void> writersGone =
                Futures.allOf(writing.values().stream().map(writer -> writer.discard(released(writer.spec.number()))));
        writing.clear();
        committed.clear();
        return directories.deleteAfter(writersGone);
    }

    /** Counts committed and unfinished partitions, as far as they are on the disks. */
    public synchronized long storedBytes() {
        return committed.bytes() + bytesOf(writing.values());
    }

    /** Counts committed and unfinished partitions. */
    public synchronized int partitionCount() {
        return committed.all().size() + writing.size();
    }

    RefusedException released(int number) {
        return new RefusedException(Reason.RELEASED, Ids.describePartition(id, number) + " was released");
    }

    private boolean isLive(int number) {
        return jobLease.livePartitions().contains(number) && !aborted.contains(number);
    }

    private void releaseUnlessLive(RoaringBitmap numbers) {
        for (int number : numbers) {
            if (!isLive(number)) {
                committed.release(number);
                bucket.release(number);
                PartitionFileWriter writer = writing.remove(number);
                if (writer != null) {
                    writer.discard(released(number));
                }
            }
        }
    }

    private static long bytesOf(Collection<PartitionFileWriter> writers) {
        return writers.stream().mapToLong(PartitionFileWriter::bytesOnDisk).sum();
    }
}
