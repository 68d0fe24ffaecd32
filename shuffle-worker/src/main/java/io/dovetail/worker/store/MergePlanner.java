package io.dovetail.worker.store;

import com.google.common.collect.Collections2;
import com.google.common.collect.Lists;
import com.google.common.math.IntMath;
import io.dovetail.api.PartitionSpec;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Decides which partitions of an epoch to merge when their first consumer reads. Guarded by the epoch's lock. */
final class MergePlanner {
    /** Below this size a cloud disk's IOPS limit costs more than its throughput limit, counting the merge's writes. */
    private static final int SMALL_READ_BYTES = 16 * 1024;

    /** Fewer reads than this take about a second on any disk. */
    private static final int MIN_READS = 4096;

    private static final int MIN_MEMBERS = 8;
    private static final int MIN_CONSUMERS = 8;

    private record Group(Disk disk, long result, int subpartitions) {}

    private final Map<StoredPartition, MergedSegment> byMember = new LinkedHashMap<>();

    /** The members of merged segments that failed. They are not merged again. */
    private final Set<StoredPartition> excluded = new HashSet<>();

    /** The merges of a disk run one after another, so that the first merged segment is ready early. */
    private final Map<Disk, CompletableFuture<?>> lastMerges = new HashMap<>();

    /** Returns the merged segments, old or new, of only these partitions. A read spans {@code width} subpartitions. */
    List<MergedSegment> findOrStart(
            List<StoredPartition> partitions, int width, Function<MergedSegment, MergeTask> newTask) {
        Map<MergedSegment, Integer> hits = new LinkedHashMap<>();
        Map<Group, List<StoredPartition>> candidates = new LinkedHashMap<>();
        for (StoredPartition partition : partitions) {
            MergedSegment merge = byMember.get(partition);
            if (merge != null) {
                hits.merge(merge, 1, Integer::sum);
            } else if (hasSmallReads(partition, width) && !excluded.contains(partition)) {
                PartitionSpec spec = partition.spec();
                Group group = new Group(partition.disk(), spec.result(), spec.subpartitions());
                candidates.computeIfAbsent(group, key -> new ArrayList<>()).add(partition);
            }
        }
        hits.entrySet().removeIf(hit -> hit.getValue() != hit.getKey().members.size());
        List<MergedSegment> usable = new ArrayList<>(hits.keySet());
        candidates.forEach((group, members) ->
                split(group.disk, members, width).forEach(part -> usable.add(start(part, newTask))));
        return usable;
    }

    private static boolean hasSmallReads(StoredPartition partition, int width) {
        return partition.slices() > 0
                && partition.spec().subpartitions() / width >= MIN_CONSUMERS
                && partition.bytes() / partition.slices() * width < SMALL_READ_BYTES;
    }

    /**
     * Splits a group into merges. More members make a consumer's reads larger and the merge's own reads smaller. Both
     * equal the square root of slice size times merge memory, which is at least 20 KB with the default memory, so the
     * number of reads grows with the bytes and not with the slices.
     */
    private static List<List<StoredPartition>> split(Disk disk, List<StoredPartition> members, int width) {
        long bytes = members.stream().mapToLong(StoredPartition::bytes).sum();
        long slices = members.stream().mapToLong(StoredPartition::slices).sum();
        boolean hasSpace = disk.unavailableReason().isEmpty() && disk.space.spareBytes() > 2 * bytes;
        if (members.size() < MIN_MEMBERS || slices / width < MIN_READS || !hasSpace) {
            return List.of();
        }
        double best = Math.max(MIN_MEMBERS, Math.sqrt((double) disk.mergeBytes * slices / bytes));
        int parts = (int) Math.max(1, Math.round(members.size() / best));
        return Lists.partition(members, IntMath.divide(members.size(), parts, RoundingMode.UP));
    }

    private MergedSegment start(List<StoredPartition> members, Function<MergedSegment, MergeTask> newTask) {
        MergedSegment merge = new MergedSegment(members);
        members.forEach(member -> byMember.put(member, merge));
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
    }

    /** Drops the member's merged segment, which may be damaged, and never merges its members again. */
    void invalidate(StoredPartition member) {
        MergedSegment merge = byMember.get(member);
        if (merge != null) {
            excluded.addAll(merge.members);
            drop(merge);
        }
    }

    void dropAllOn(Disk disk) {
        new LinkedHashSet<>(Collections2.filter(byMember.values(), merge -> merge.disk.equals(disk)))
                .forEach(this::drop);
    }

    private void drop(MergedSegment merge) {
        merge.members.forEach(byMember::remove);
        merge.drop();
    }
}
