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
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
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

    /** Omits other tenants' partitions. Call it on {@code executor}, where it continues after each disk read. */
    CompletableFuture<SizesResponse> measure(HistoryAccess access, GetSizes request, Executor executor) {
        Answer answer = new Answer(access.caller());
        if (!access.coversEpoch(request.epoch())) {
            return CompletableFuture.completedFuture(new SizesResponse(List.of(), false));
        }
        addAll(request.epoch(), request.partitions().iterator(), answer, executor);
        return answer.result;
    }

    private void addAll(long epoch, Iterator<Integer> rest, Answer answer, Executor executor) {
        while (rest.hasNext()) {
            int number = rest.next();
            CompletableFuture<Optional<Commit>> found = find(epoch, number);
            if (!found.isDone()) {
                Runnable resume = () -> {
                    found.join().ifPresent(commit -> answer.add(number, commit));
                    addAll(epoch, rest, answer, executor);
                };
                found.thenRunAsync(resume, executor).exceptionally(failure -> {
                    answer.result.completeExceptionally(failure);
                    return null;
                });
                return;
            }
            found.join().ifPresent(commit -> answer.add(number, commit));
        }
        answer.result.complete(new SizesResponse(List.copyOf(answer.sums.values()), answer.more));
    }

    private CompletableFuture<Optional<Commit>> find(long epoch, int number) {
        Commit remembered = recent.getIfPresent(new Key(epoch, number));
        StoredPartition partition = remembered == null ? store.find(epoch, number) : null;
        EpochCatalog held = store.epochFor(Principal.ADMIN, epoch);
        if (partition == null || held == null) {
            return CompletableFuture.completedFuture(Optional.ofNullable(remembered));
        }
        PartitionSpec spec = partition.spec();
        // After an error the partition counts as unmeasured. Its readers find out whether it is damaged.
        return partition
                .packedSizes()
                .thenApply(sizes -> Optional.of(
                        new Commit(held.owner(), spec.result(), spec.subpartitions(), partition.bytes(), sizes)))
                .exceptionally(failure -> Optional.empty());
    }

    private static final class Answer {
        final Principal caller;
        final CompletableFuture<SizesResponse> result = new CompletableFuture<>();
        final Map<Group, Sum> sums = new LinkedHashMap<>();
        int sizesLeft = MAX_SIZES_PER_ANSWER;
        boolean more;

        Answer(Principal caller) {
            this.caller = caller;
        }

        void add(int number, Commit commit) {
            if (!caller.maySee(commit.owner)) {
                return;
            }
            Group group = new Group(commit.result, commit.subpartitions);
            Sum sum = sums.get(group);
            if (sum == null) {
                if (commit.subpartitions + SIZES_PER_SUM > sizesLeft) {
                    more = true;
                    return;
                }
                sizesLeft -= commit.subpartitions + SIZES_PER_SUM;
                sum = new Sum(new RoaringBitmap(), 0, new long[commit.subpartitions]);
            }
            long[] sizes = Encoders.unpackSizes(commit.packedSizes);
            for (int i = 0; i < sizes.length; i++) {
                sum.sizes()[i] += sizes[i];
            }
            sum.partitions().add(number);
            sums.put(group, new Sum(sum.partitions(), sum.compressedBytes() + commit.compressedBytes, sum.sizes()));
        }
    }
}
