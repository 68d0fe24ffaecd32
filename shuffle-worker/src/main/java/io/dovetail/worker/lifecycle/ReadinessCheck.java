package io.dovetail.worker.lifecycle;

import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.worker.server.WorkerContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * After a restart, waits until the open writes that lack a copy have it again, so that the next worker can be stopped.
 * Committed partitions need no such wait, since they outlive a restart. For the loop only.
 */
final class ReadinessCheck {
    private static final long ROUND_MILLIS = 500;

    private record Write(long epoch, int partition) {}

    private final WorkerContext service;
    private final ReplicaScanner canvasser;
    private final Loop loop;
    private final CompletableFuture<Void> whole = new CompletableFuture<>();

    /** With the bytes of each one's longest copy. Null until the first round. */
    private @Nullable Map<Write, Long> awaited;

    ReadinessCheck(WorkerContext service, DrainContext surroundings) {
        this.service = service;
        this.canvasser = new ReplicaScanner(service, surroundings);
        this.loop = service.loop();
    }

    /** Cancelling the future ends the wait. */
    CompletableFuture<Void> start() {
        ask();
        return whole;
    }

    private void ask() {
        if (!whole.isDone()) {
            canvasser.ask().thenAccept(round -> loop.execute(() -> review(round.neighbours())));
        }
    }

    /** Later writes do not count, or a busy service would never be whole. */
    private void review(List<PeerReplicas> neighbours) {
        List<EpochReplicas> all = new ArrayList<>();
        service.store().epochs().forEach(epoch -> all.add(epoch.inventory().toReplicas()));
        neighbours.forEach(worker -> all.addAll(worker.stakes.values()));
        Map<Write, Long> longest = new HashMap<>();
        for (EpochReplicas stake : all) {
            stake.writing()
                    .forEach(
                            (partition, bytes) -> longest.merge(new Write(stake.epoch(), partition), bytes, Math::max));
        }
        Map<Long, List<EpochReplicas>> byEpoch = all.stream().collect(Collectors.groupingBy(EpochReplicas::epoch));
        long workers =
                1 + neighbours.stream().filter(PeerReplicas::takesPartitions).count();
        Map<Write, Long> before = awaited == null ? Map.copyOf(longest) : awaited;
        longest.keySet()
                .removeIf(write -> !before.containsKey(write)
                        || hasCopies(write, before.get(write), byEpoch.getOrDefault(write.epoch, List.of()), workers));
        awaited = longest;
        if (longest.isEmpty()) {
            whole.complete(null);
        } else {
            loop.schedule(ROUND_MILLIS, this::ask);
        }
    }

    /** A copy has caught up once it is as long as the longest was a round ago. */
    private static boolean hasCopies(Write write, long bytes, List<EpochReplicas> stakes, long workers) {
        int replicas =
                stakes.stream().mapToInt(stake -> stake.terms().replicas()).reduce(1, Math::max);
        long copies = stakes.stream()
                .filter(stake -> stake.committed().contains(write.partition)
                        || stake.writing().getOrDefault(write.partition, -1L) >= bytes)
                .count();
        return copies >= Math.min(workers, replicas);
    }
}
