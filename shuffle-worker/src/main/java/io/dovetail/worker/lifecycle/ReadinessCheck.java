package io.dovetail.worker.lifecycle;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.worker.server.WorkerContext;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * After a restart, waits until open writes have all their replicas again, so that the next worker can be stopped.
 * Committed partitions need no such wait, since they survive a restart. For the loop only.
 */
final class ReadinessCheck {
    private static final long ROUND_MILLIS = 500;

    private record Write(long epoch, int partition) {}

    private final WorkerContext context;
    private final ReplicaScanner scanner;
    private final Loop loop;
    private final CompletableFuture<Void> ready = new CompletableFuture<>();

    /** The writes that lack a replica, with the length of their longest one. Null until the first round. */
    private @Nullable Map<Write, Long> awaited;

    ReadinessCheck(WorkerContext context, DrainContext drainContext) {
        this.context = context;
        this.scanner = new ReplicaScanner(context, drainContext);
        this.loop = context.loop();
    }

    /** Cancelling the future ends the wait. */
    CompletableFuture<Void> start() {
        ask();
        return ready;
    }

    private void ask() {
        if (!ready.isDone()) {
            scanner.ask().thenAccept(round -> loop.execute(() -> onScanned(round.peers())));
        }
    }

    /** Ignores writes that began after the first round, or a worker in a busy service would never become ready. */
    private void onScanned(List<PeerReplicas> peers) {
        List<EpochReplicas> all = new ArrayList<>();
        context.store().epochs().forEach(epoch -> all.add(epoch.inventory().toReplicas()));
        peers.forEach(worker -> all.addAll(worker.byEpoch.values()));
        Map<Write, Long> longest = new HashMap<>();
        for (EpochReplicas held : all) {
            held.writing().forEach((number, bytes) -> longest.merge(new Write(held.epoch(), number), bytes, Math::max));
        }
        ListMultimap<Long, EpochReplicas> byEpoch = Multimaps.index(all, EpochReplicas::epoch);
        long workers =
                1 + peers.stream().filter(PeerReplicas::acceptsPartitions).count();
        Map<Write, Long> before = awaited == null ? Map.copyOf(longest) : awaited;
        longest.keySet()
                .removeIf(write -> !before.containsKey(write)
                        || hasReplicas(write, before.get(write), byEpoch.get(write.epoch), workers));
        awaited = longest;
        if (longest.isEmpty()) {
            ready.complete(null);
        } else {
            loop.schedule(ROUND_MILLIS, this::ask);
        }
    }

    /** A replica has caught up once it is as long as the longest one was in the previous round. */
    private static boolean hasReplicas(Write write, long bytes, List<EpochReplicas> allReplicas, long workers) {
        long caughtUp = allReplicas.stream()
                .filter(held -> held.committed().contains(write.partition)
                        || held.writing().getOrDefault(write.partition, -1L) >= bytes)
                .count();
        return caughtUp >= Math.min(workers, ReplicaStatus.requiredReplicas(allReplicas));
    }
}
