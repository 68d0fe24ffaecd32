package io.dovetail.worker.history;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.dovetail.api.Encoders;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.SizesResponse;
import io.dovetail.api.wire.HistoryMessages.Sum;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.StoredPartition;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Sums the sizes of committed partitions for their master. A partition is often released before its master asks, so the
 * sizes of recent commits are cached; older ones are read from the store. Safe for all threads.
 */
final class PartitionSizeCache {
    private static final int MAX_SIZES_PER_ANSWER = 150_000;

    /** The fixed overhead of a sum in an answer, counted in sizes. */
    private static final int SIZES_PER_SUM = 32;

    private static final int ENTRY_BYTES = 192;

    private record Key(long epoch, int partition) {}

    private record Commit(String owner, long result, int subpartitions, long compressedBytes, byte[] packedSizes) {}

    private record Group(long result, int subpartitions) {}

    private final PartitionStore store;
    private final Cache<Key, Commit> recent;

    PartitionSizeCache(PartitionStore store, long memoryBytes) {
        this.store = store;
        this.recent = CacheBuilder.newBuilder()
                .concurrencyLevel(1)
                .maximumWeight(memoryBytes)
                .<Key, Commit>weigher((key, commit) -> ENTRY_BYTES + commit.packedSizes.length)
                .build();
    }

    void remember(long epoch, PartitionSpec spec, long[] sizes) {
        StoredPartition partition = store.find(epoch, spec.number());
        EpochCatalog held = store.epochFor(Principal.ADMIN, epoch);
        if (partition != null && held != null) {
            ByteBuf packed = Unpooled.buffer();
            Encoders.writeSizes(packed, sizes);
            Commit commit = new Commit(
                    held.owner(), spec.result(), sizes.length, partition.bytes(), Encoders.readBytes(packed));
            recent.put(new Key(epoch, spec.number()), commit);
        }
    }

    /** Omits other tenants' partitions. It waits for the disks, so the calling threads bound the answers in memory. */
    SizesResponse measure(HistoryAccess access, GetSizes request) {
        Map<Group, Sum> sums = new LinkedHashMap<>();
        int sizesLeft = MAX_SIZES_PER_ANSWER;
        boolean more = false;
        for (int number : access.coversEpoch(request.epoch()) ? request.partitions() : new RoaringBitmap()) {
            Commit commit = find(request.epoch(), number);
            if (commit == null || !access.caller().maySee(commit.owner)) {
                continue;
            }
            Group group = new Group(commit.result, commit.subpartitions);
            Sum sum = sums.get(group);
            if (sum == null) {
                if (commit.subpartitions + SIZES_PER_SUM > sizesLeft) {
                    more = true;
                    continue;
                }
                sizesLeft -= commit.subpartitions + SIZES_PER_SUM;
                sum = new Sum(new RoaringBitmap(), 0, new long[commit.subpartitions]);
            }
            sums.put(group, add(sum, number, commit));
        }
        return new SizesResponse(List.copyOf(sums.values()), more);
    }

    private static Sum add(Sum sum, int number, Commit commit) {
        long[] sizes = Encoders.unpackSizes(commit.packedSizes);
        Arrays.setAll(sum.sizes(), i -> sum.sizes()[i] + sizes[i]);
        sum.partitions().add(number);
        return new Sum(sum.partitions(), sum.compressedBytes() + commit.compressedBytes, sum.sizes());
    }

    private @Nullable Commit find(long epoch, int number) {
        Commit remembered = recent.getIfPresent(new Key(epoch, number));
        StoredPartition partition = remembered == null ? store.find(epoch, number) : null;
        EpochCatalog held = store.epochFor(Principal.ADMIN, epoch);
        if (partition == null || held == null) {
            return remembered;
        }
        PartitionSpec spec = partition.spec();
        try {
            byte[] sizes = partition.readPackedSizes();
            return new Commit(held.owner(), spec.result(), spec.subpartitions(), partition.bytes(), sizes);
        } catch (IOException e) {
            // The partition counts as unmeasured. Its readers find out whether it is damaged.
            return null;
        }
    }
}
