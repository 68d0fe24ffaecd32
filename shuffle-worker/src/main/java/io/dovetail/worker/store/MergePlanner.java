package io.dovetail.worker.store;

import com.google.common.collect.Collections2;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Lists;
import com.google.common.collect.Table;
import com.google.common.math.IntMath;
import io.dovetail.api.Futures;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Decides which partitions of an epoch to merge: while producers still run if they know how they will be read, and
 * otherwise when their first consumer reads. Guarded by the epoch's lock.
 */
final class MergePlanner {
    /** Below this size a cloud disk's IOPS limit costs more than its throughput limit, counting the merge's writes. */
    private static final int SMALL_READ_BYTES = 16 * 1024;

    /** Fewer reads than this take about a second on any disk. */
    private static final int MIN_READS = 4096;

    private static final int MIN_MEMBERS = 8;
    private static final int MIN_CONSUMERS = 8;

    private record Group(Disk disk, long result, int subpartitions) {
        static Group of(StoredPartition partition) {
            return new Group(
                    partition.disk(),
                    partition.spec().result(),
                    partition.spec().subpartitions());
        }
    }

    private final Map<StoredPartition, MergedSegment> byMember = new LinkedHashMap<>();

    /** The partitions that wait for more to merge early with, by the merge group that their writers gave. */
    private final Table<Group, Integer, Set<StoredPartition>> waiting = HashBasedTable.create();

    /** The early merges that no consumer has used yet. */
    private final Set<MergedSegment> unused = new HashSet<>();

    /** The members of merged segments that failed. They are not merged again. */
    private final Set<StoredPartition> excluded = new HashSet<>();

    /** The merges of a disk run one after another, so that the first merged segment is ready early. */
    private final Map<Disk, CompletableFuture<?>> lastMerges = new HashMap<>();

    /** Starts a merge once the partition's group has as many members as a merge should have. */
    void onCommitted(StoredPartition partition, int mergeGroup, Function<MergedSegment, MergeTask> newTask) {
        if (!isCandidate(partition, 1)) {
            return;
        }
        Set<StoredPartition> group =
                waiting.row(Group.of(partition)).computeIfAbsent(mergeGroup, key -> new LinkedHashSet<>());
        group.add(partition);
        if (group.size() >= bestSize(partition.disk(), group) && hasManyReads(group, 1)) {
            List<StoredPartition> members = List.copyOf(group);
            waiting.remove(Group.of(partition), mergeGroup);
            if (hasSpace(partition.disk(), members)) {
                unused.add(start(members, newTask));
            }
        }
    }

    /** Returns the merged segments, old or new, of only these partitions. A read spans {@code width} subpartitions. */
    List<MergedSegment> findOrStart(
            RoaringBitmap numbers,
            IntFunction<@Nullable StoredPartition> find,
            int width,
            Function<MergedSegment, MergeTask> newTask) {
        List<MergedSegment> usable = new ArrayList<>();
        Map<Group, List<StoredPartition>> candidates = new LinkedHashMap<>();
        RoaringBitmap covered = new RoaringBitmap();
        Set<MergedSegment> seen = new HashSet<>();
        for (int number : numbers) {
            StoredPartition partition = covered.contains(number) ? null : find.apply(number);
            if (partition == null) {
                continue;
            }
            MergedSegment merge = byMember.get(partition);
            if (merge != null && seen.add(merge) && isUsable(merge, numbers)) {
                usable.add(merge);
                covered.or(merge.numbers);
            } else if (isCandidate(partition, width)) {
                candidates
                        .computeIfAbsent(Group.of(partition), key -> new ArrayList<>())
                        .add(partition);
            }
        }
        candidates.forEach((group, members) ->
                split(group.disk, members, width).forEach(part -> usable.add(start(part, newTask))));
        return usable;
    }

    /** Drops an early merge that does not suit its first consumer, so that its members can be merged as they are read. */
    private boolean isUsable(MergedSegment merge, RoaringBitmap wanted) {
        boolean isFirstUse = unused.remove(merge);
        boolean isCovered = wanted.contains(merge.numbers);
        if (isFirstUse && !isCovered) {
            drop(merge);
        }
        return isCovered;
    }

    private boolean isCandidate(StoredPartition partition, int width) {
        return partition.slices() > 0
                && partition.spec().subpartitions() / width >= MIN_CONSUMERS
                && partition.bytes() / partition.slices() * width < SMALL_READ_BYTES
                && !byMember.containsKey(partition)
                && !excluded.contains(partition);
    }

    private static boolean hasManyReads(Collection<StoredPartition> members, int width) {
        return members.size() >= MIN_MEMBERS && slicesOf(members) / width >= MIN_READS;
    }

    private static boolean hasSpace(Disk disk, Collection<StoredPartition> members) {
        return disk.unavailableReason().isEmpty() && disk.space.spareBytes() > 2 * bytesOf(members);
    }

    /**
     * Returns how many members a merge should have. More members make a consumer's reads larger and the merge's own
     * reads smaller. Both equal the square root of slice size times merge memory, which is at least 20 KB with the
     * default memory, so the number of reads grows with the bytes and not with the slices.
     */
    private static double bestSize(Disk disk, Collection<StoredPartition> members) {
        return Math.max(MIN_MEMBERS, Math.sqrt((double) disk.mergeBytes * slicesOf(members) / bytesOf(members)));
    }

    private static long slicesOf(Collection<StoredPartition> members) {
        return members.stream().mapToLong(StoredPartition::slices).sum();
    }

    private static long bytesOf(Collection<StoredPartition> members) {
        return members.stream().mapToLong(StoredPartition::bytes).sum();
    }

    private static List<List<StoredPartition>> split(Disk disk, List<StoredPartition> members, int width) {
        if (!hasManyReads(members, width) || !hasSpace(disk, members)) {
            return List.of();
        }
        int parts = (int) Math.max(1, Math.round(members.size() / bestSize(disk, members)));
        return Lists.partition(members, IntMath.divide(members.size(), parts, RoundingMode.UP));
    }

    private MergedSegment start(List<StoredPartition> members, Function<MergedSegment, MergeTask> newTask) {
        MergedSegment merge = new MergedSegment(members);
        for (StoredPartition member : members) {
            byMember.put(member, merge);
            stopWaiting(member);
        }
        CompletableFuture<?> previous = lastMerges.getOrDefault(merge.disk, CompletableFuture.completedFuture(null));
        lastMerges.put(merge.disk, merge.merged);
        previous.whenCompleteAsync((done, failure) -> newTask.apply(merge).start(), merge.disk.io);
        return merge;
    }

    void onRemoved(StoredPartition partition) {
        MergedSegment merge = byMember.get(partition);
        if (merge != null) {
            drop(merge);
        }
        excluded.remove(partition);
        stopWaiting(partition);
    }

    private void stopWaiting(StoredPartition partition) {
        waiting.row(Group.of(partition)).values().removeIf(group -> group.remove(partition) && group.isEmpty());
    }

    /** Drops the member's merged segment, which may be damaged, and never merges its members again. */
    void invalidate(StoredPartition member) {
        MergedSegment merge = byMember.get(member);
        if (merge != null) {
            excluded.addAll(merge.members);
            drop(merge);
        }
    }

    /** Completes once the files are gone. */
    CompletableFuture<Void> dropAllOn(Disk disk) {
        Set<MergedSegment> onDisk =
                new LinkedHashSet<>(Collections2.filter(byMember.values(), merge -> merge.disk.sharesSpaceWith(disk)));
        return Futures.allOf(onDisk.stream().map(this::drop));
    }

    private CompletableFuture<?> drop(MergedSegment merge) {
        merge.members.forEach(byMember::remove);
        unused.remove(merge);
        return merge.drop();
    }
}
