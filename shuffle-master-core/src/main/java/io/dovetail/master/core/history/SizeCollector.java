package io.dovetail.master.core.history;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import io.dovetail.api.client.SerialRpcQueue;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.SizesResponse;
import io.dovetail.api.wire.HistoryMessages.Sum;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.model.WorkerRef;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.roaringbitmap.RoaringBitmap;

/**
 * Collects from the workers the sizes that producers committed. It asks one worker at a time, for one attempt of each
 * unmeasured producer, so that no replica or retry counts twice and each size crosses the wire once, as part of a sum.
 * For the loop only.
 */
final class SizeCollector {
    private static final long TIMEOUT_MILLIS = 2_000;

    /** Attempts before a producer's latest few have long since failed. */
    private static final int MAX_ATTEMPTS = 4;

    /** In a larger batch, a regular round asks each worker only for the partitions that were seen on it. */
    private static final int MAX_ASKED_OF_ALL = 64;

    private record Producer(ResultStatistics result, int index) {}

    private record Attempt(long epoch, int partition) {}

    /** Attempts of different producers, by their partition's number in the epoch. */
    private record Batch(long epoch, Map<Integer, Producer> producers) {
        boolean isUnmeasured(int partition) {
            Producer producer = producers.get(partition);
            return producer != null && !producer.result.isMeasured(producer.index);
        }
    }

    private final SerialRpcQueue rpc;
    private final JobCoordinator job;
    private final Runnable onChange;

    /** Each list has the latest attempt first. */
    private final Map<Producer, List<Attempt>> unmeasured = new LinkedHashMap<>();

    SizeCollector(SerialRpcQueue rpc, JobCoordinator job, Runnable onChange) {
        this.rpc = rpc;
        this.job = job;
        this.onChange = onChange;
    }

    void expect(ResultStatistics result, int producer, long epoch, int partition) {
        if (!result.isMeasured(producer)) {
            List<Attempt> attempts =
                    unmeasured.computeIfAbsent(new Producer(result, producer), key -> new ArrayList<>(1));
            attempts.add(0, new Attempt(epoch, partition));
            if (attempts.size() > MAX_ATTEMPTS) {
                attempts.remove(MAX_ATTEMPTS);
            }
        }
    }

    void forget(ResultStatistics result) {
        unmeasured.keySet().removeIf(producer -> producer.result.equals(result));
    }

    boolean isComplete() {
        return unmeasured.isEmpty();
    }

    /**
     * Asks for all unmeasured sizes. Only one round may run at a time. The future never fails, and the next round asks
     * again for what is missing.
     *
     * @param thorough whether to cover also partitions that went to an unplanned worker and are not reported yet
     */
    CompletableFuture<Void> round(boolean thorough) {
        List<WorkerRef> workers = job.workers();
        Set<WorkerRef> failed = new HashSet<>();
        CompletableFuture<Void> done = CompletableFuture.completedFuture(null);
        for (Batch batch : batches()) {
            for (WorkerRef worker : workers) {
                if (worker.reachable()) {
                    done = done.thenCompose(before -> ask(worker, batch, thorough, failed));
                }
            }
        }
        return done;
    }

    private List<Batch> batches() {
        List<Batch> batches = new ArrayList<>();
        for (int age = 0; age < MAX_ATTEMPTS; age++) {
            Map<Long, Batch> byEpoch = new LinkedHashMap<>();
            for (Map.Entry<Producer, List<Attempt>> entry : unmeasured.entrySet()) {
                if (age < entry.getValue().size()) {
                    Attempt attempt = entry.getValue().get(age);
                    Batch batch = byEpoch.computeIfAbsent(attempt.epoch, epoch -> new Batch(epoch, new HashMap<>()));
                    batch.producers.put(attempt.partition, entry.getKey());
                }
            }
            batches.addAll(byEpoch.values());
        }
        return batches;
    }

    private CompletableFuture<Void> ask(WorkerRef worker, Batch batch, boolean thorough, Set<WorkerRef> failed) {
        IntStream candidates = thorough || batch.producers.size() <= MAX_ASKED_OF_ALL
                ? batch.producers.keySet().stream().mapToInt(partition -> partition)
                : job.partitionsSeenOn(worker, batch.epoch).stream();
        RoaringBitmap partitions = new RoaringBitmap();
        candidates.filter(batch::isUnmeasured).forEach(partitions::add);
        if (partitions.isEmpty() || failed.contains(worker)) {
            return CompletableFuture.completedFuture(null);
        }
        partitions.runOptimize();
        return rpc.call(worker.endpoint(), new GetSizes(batch.epoch, partitions), SizesResponse.class, TIMEOUT_MILLIS)
                .thenCompose(answer -> {
                    answer.sums().forEach(sum -> add(batch, sum));
                    return answer.more() && !answer.sums().isEmpty()
                            ? ask(worker, batch, thorough, failed)
                            : CompletableFuture.completedFuture(null);
                })
                .exceptionally(failure -> {
                    failed.add(worker);
                    return null;
                });
    }

    private void add(Batch batch, Sum sum) {
        List<Producer> producers = sum.partitions().stream()
                .mapToObj(partition -> requireNonNull(batch.producers.remove(partition), "it was not asked for"))
                .toList();
        ResultStatistics result = producers.get(0).result;
        checkArgument(producers.stream().allMatch(producer -> producer.result.equals(result)), "it mixes results");
        RoaringBitmap indexes = new RoaringBitmap();
        producers.forEach(producer -> indexes.add(producer.index));
        producers.forEach(unmeasured::remove);
        result.add(indexes, sum);
        onChange.run();
    }
}
