package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** An epoch's committed partitions. Each uses quota and a segment. Guarded by the epoch's lock. */
final class CommittedPartitions {
    final MergePlanner merges = new MergePlanner();
    final ResultSizes resultSizes = new ResultSizes();
    final EvictedPartitions evicted;

    private final Quotas.Account account;
    private final SegmentPool segments;
    private final IndexCache indexes;
    private final Map<Integer, StoredPartition> byNumber = new HashMap<>();
    private final Map<Disk, RoaringBitmap> byDisk = new LinkedHashMap<>();
    /** Second replicas that were found on another disk at startup. Either of the two may be the intact one. */
    private final Map<Integer, StoredPartition> duplicates = new HashMap<>();

    private final RoaringBitmap dropped = new RoaringBitmap();
    private final ReadErrors readErrors = new ReadErrors();
    private long bytes;

    CommittedPartitions(Quotas.Account account, SegmentPool segments, IndexCache indexes) {
        this.indexes = indexes;
        this.account = account;
        this.segments = segments;
        this.evicted = new EvictedPartitions(account, resultSizes);
    }

    /** Adds the partitions that one directory held at startup. */
    void restore(Collection<StoredPartition> partitions) {
        partitions.forEach(partition -> partition.segment.users++);
        for (StoredPartition partition : partitions) {
            if (!byNumber.containsKey(partition.number())) {
                put(partition);
                account.add(partition.footprint(), 1);
            } else if (duplicates.putIfAbsent(partition.number(), partition) != null) {
                segments.release(partition.segment);
            }
        }
    }

    /** Adds or replaces a partition. The caller has already charged its quota. */
    void put(StoredPartition partition) {
        remove(partition.number());
        evicted.remove(partition.number());
        byNumber.put(partition.number(), partition);
        dropped.remove(partition.number());
        byDisk.computeIfAbsent(partition.disk(), disk -> new RoaringBitmap()).add(partition.number());
        bytes += partition.bytes();
        resultSizes.add(partition.footprint(), 1);
    }

    /** Removes the partition and any duplicate of it. */
    void release(int number) {
        useDuplicate(number, false);
        remove(number);
        evicted.remove(number);
    }

    /** Removes a partition that the bucket has. It keeps its quota. */
    void evict(StoredPartition partition) {
        release(partition.number());
        account.add(partition.footprint(), 1);
        evicted.put(partition.number(), partition.footprint());
    }

    /** Removes all partitions, before the epoch's directories are deleted. */
    void clear() {
        duplicates.clear();
        List.copyOf(byNumber.keySet()).forEach(this::remove);
        List.copyOf(evicted.numbers()).forEach(evicted::remove);
    }

    private void remove(int number) {
        StoredPartition partition = byNumber.remove(number);
        if (partition != null) {
            requireNonNull(byDisk.get(partition.disk())).remove(number);
            bytes -= partition.bytes();
            resultSizes.add(partition.footprint(), -1);
            account.add(partition.footprint(), -1);
            readErrors.remove(partition);
            merges.onRemoved(partition);
            indexes.remove(partition);
            segments.release(partition.segment);
        }
    }

    /** Replaces the current replica with its duplicate, if there is one. */
    private void useDuplicate(int number, boolean keepsFirst) {
        StoredPartition second = duplicates.remove(number);
        if (second != null) {
            StoredPartition first = byNumber.get(number);
            if (first != null && keepsFirst) {
                first.segment.users++;
                duplicates.put(number, first);
            }
            put(second);
            account.add(second.footprint(), 1);
        }
    }

    /** Removes a damaged replica. Returns false if it was already removed or replaced. */
    boolean drop(StoredPartition partition) {
        boolean isCurrent = isCurrent(partition);
        if (isCurrent) {
            remove(partition.number());
            segments.retire(partition.segment);
            dropped.add(partition.number());
            useDuplicate(partition.number(), false);
        }
        return isCurrent;
    }

    /** Records a read error. Returns true if the partition had none before. */
    boolean onUnreadable(StoredPartition partition, FileRange range) {
        segments.retire(partition.segment);
        return isCurrent(partition) && readErrors.add(partition, range);
    }

    void tick() {
        for (StoredPartition second : List.copyOf(duplicates.values())) {
            if (second.disk().isServing() && findWithoutErrors(second.number()) == null) {
                useDuplicate(second.number(), true);
            }
        }
        readErrors.tick();
    }

    boolean isCurrent(StoredPartition partition) {
        return partition.equals(byNumber.get(partition.number()));
    }

    /** Returns null unless the partition is stored here on a readable disk. */
    @Nullable
    StoredPartition find(int number) {
        StoredPartition partition = byNumber.get(number);
        return partition != null && partition.disk().isServing() ? partition : null;
    }

    @Nullable
    StoredPartition findWithoutErrors(int number) {
        StoredPartition partition = find(number);
        return partition == null || readErrors.contains(partition) ? null : partition;
    }

    Collection<StoredPartition> all() {
        return byNumber.values();
    }

    long bytes() {
        return bytes;
    }

    /** Counts duplicates too. */
    long countOn(Disk disk) {
        RoaringBitmap numbers = byDisk.get(disk);
        Map<Integer, StoredPartition> onDisk = Maps.filterValues(duplicates, replica -> disk.equals(replica.disk()));
        return (numbers == null ? 0 : numbers.getLongCardinality()) + onDisk.size();
    }

    /** Returns whether the journal entry describes a stored partition or duplicate. */
    boolean hasEntry(EpochDirectory directory, StoredPartition.Entry entry) {
        int number = entry.spec().number();
        return Stream.of(byNumber.get(number), duplicates.get(number))
                .anyMatch(replica -> replica != null
                        && replica.segment.directory.equals(directory)
                        && replica.segment.number == entry.segment());
    }

    RoaringBitmap numbers() {
        return RoaringBitmap.or(byDisk.values().iterator());
    }

    RoaringBitmap readableNumbers() {
        RoaringBitmap numbers = RoaringBitmap.or(
                Maps.filterKeys(byDisk, Disk::isServing).values().iterator());
        numbers.andNot(readErrors.hidden());
        numbers.runOptimize();
        return numbers;
    }

    RoaringBitmap droppedNumbers() {
        return dropped.clone();
    }

    boolean hasUnreadable() {
        return !readErrors.hidden().isEmpty()
                || byDisk.entrySet().stream()
                        .anyMatch(each ->
                                !each.getKey().isServing() && !each.getValue().isEmpty());
    }
}
