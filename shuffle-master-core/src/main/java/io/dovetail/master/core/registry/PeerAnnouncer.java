package io.dovetail.master.core.registry;

import com.google.common.collect.Sets;
import io.dovetail.api.client.SerialRpcQueue;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.master.core.model.WorkerRef;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Announces workers to each other. In a large service only a few hubs are told of all workers, and the rest ask the
 * hubs, so that the cost of a change does not grow with the square of the workers. For the loop only.
 */
public final class PeerAnnouncer {
    private static final int SMALL_SERVICE = 32;
    private static final int HUBS = 3;
    private static final long REPEAT_MILLIS = 3_600_000;
    private static final long RETRY_MILLIS = 10_000;

    /** Until {@code againAt}, the recipient is told only of workers that are not in {@code peers}. */
    private record Announced(Set<KnownWorker> peers, long againAt) {}

    private final SerialRpcQueue rpc;
    private final Map<Long, Announced> announced = new HashMap<>();

    public PeerAnnouncer(SerialRpcQueue rpc) {
        this.rpc = rpc;
    }

    /** The first {@code workers} become the hubs, so their order should be stable. */
    public void announceIfDue(List<WorkerRef> workers, int serviceSize, long now) {
        List<WorkerRef> recipients =
                workers.stream().filter(WorkerRef::reachable).toList();
        // The recipient sets the time, by its own clock.
        List<KnownWorker> all = recipients.stream()
                .map(worker -> new KnownWorker(worker.id(), worker.advertised(), 0))
                .toList();
        announced.keySet().retainAll(all.stream().map(KnownWorker::id).collect(Collectors.toSet()));
        for (int i = 0; i < all.size(); i++) {
            Set<KnownWorker> peers =
                    new LinkedHashSet<>(i < HUBS || serviceSize <= SMALL_SERVICE ? all : all.subList(0, HUBS));
            peers.add(all.get(i));
            announce(recipients.get(i), peers, now);
        }
    }

    private void announce(WorkerRef recipient, Set<KnownWorker> peers, long now) {
        Announced before = announced.get(recipient.id());
        if (before == null || now >= before.againAt) {
            before = new Announced(Set.of(), now + REPEAT_MILLIS);
        }
        List<KnownWorker> newPeers = List.copyOf(Sets.difference(peers, before.peers));
        if (newPeers.isEmpty()) {
            return;
        }
        announced.put(recipient.id(), new Announced(peers, before.againAt));
        rpc.call(recipient.endpoint(), new AnnouncePeers(newPeers), Done.class, RETRY_MILLIS)
                .exceptionally(failure -> {
                    announced.computeIfPresent(
                            recipient.id(), (id, sent) -> new Announced(sent.peers, now + RETRY_MILLIS));
                    return null;
                });
    }
}
