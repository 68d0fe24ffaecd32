package io.dovetail.worker.cluster;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.worker.membership.PeerRegistry;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Polls every known worker once, and then the workers that they name, until the timeout. For the loop only. */
final class ClusterScan {
    /**
     * Each scan asks this many workers for their peers, and as many again that were never asked. If it asked all, the
     * answers would grow with the square of the service's size.
     */
    private static final int PEER_LIST_REQUESTS = 16;

    private static final class PollResult {
        final Peer peer;

        @Nullable
        WorkerInfo info;

        Optional<Map<Long, String>> owners = Optional.empty();
        String error = CoalescedRequest.TIMEOUT_MESSAGE;

        PollResult(Peer peer) {
            this.peer = peer;
        }
    }

    private final ClusterQueryService service;
    private final PeerRegistry registry;
    private final long selfId;
    private final Map<String, PollResult> asked = new LinkedHashMap<>();
    private final Map<WorkerAddress, String> unresolved = new LinkedHashMap<>();
    private final CompletableFuture<Void> done = new CompletableFuture<>();
    private long changesAsked;
    private int outstanding = 1;
    private int askedForPeers;
    private int firstAskedForPeers;

    ClusterScan(ClusterQueryService service, long selfId) {
        this.service = service;
        this.registry = service.registry;
        this.selfId = selfId;
    }

    /** Lists all workers but this one. */
    CompletableFuture<List<WorkerView>> run() {
        service.loop.completeOnTimeout(done, null, CoalescedRequest.TIMEOUT_MILLIS);
        askKnown();
        service.names.forEach(this::resolve);
        onAnswer();
        return done.thenApply(nothing -> toViews());
    }

    private void askKnown() {
        if (changesAsked != registry.changes()) {
            changesAsked = registry.changes();
            registry.all().stream().filter(worker -> worker.id() != selfId).forEach(worker -> ask(worker.endpoint()));
        }
    }

    private void resolve(WorkerAddress name, CoalescedRequest<List<Endpoint>> lookup) {
        outstanding++;
        unresolved.put(name, "the name did not resolve in time");
        lookup.ask().whenComplete((found, failure) -> {
            if (failure == null) {
                unresolved.remove(name);
                found.forEach(this::ask);
            } else {
                unresolved.put(name, Failures.describe(failure));
            }
            onAnswer();
        });
    }

    private void ask(Endpoint endpoint) {
        if (done.isDone() || asked.containsKey(endpoint.ipAndPort())) {
            return;
        }
        PollResult result = new PollResult(service.peerAt(endpoint));
        asked.put(endpoint.ipAndPort(), result);
        if (!isSelf(result.peer)) {
            outstanding++;
            result.peer.poll(shouldAskForPeers(result.peer)).whenComplete((answer, failure) -> {
                if (failure == null) {
                    result.info = answer.info();
                    result.owners = answer.owners();
                }
                result.error = failure == null ? "" : Failures.describe(failure);
                onAnswer();
            });
        }
    }

    private boolean shouldAskForPeers(Peer peer) {
        if (peer.isSilent()) {
            return askedForPeers < PEER_LIST_REQUESTS;
        }
        return askedForPeers++ < PEER_LIST_REQUESTS
                || (!peer.hasListedPeers() && firstAskedForPeers++ < PEER_LIST_REQUESTS);
    }

    private boolean isSelf(Peer peer) {
        return peer.id().equals(OptionalLong.of(selfId));
    }

    private void onAnswer() {
        askKnown();
        if (--outstanding == 0) {
            done.complete(null);
        }
    }

    /** Lists each worker once, whatever its addresses. An address that answered wins over a silent one. */
    private List<WorkerView> toViews() {
        service.peers.keySet().retainAll(asked.keySet());
        Map<Long, WorkerView> byId = new LinkedHashMap<>();
        asked.values().stream()
                .filter(result -> isSelf(result.peer))
                .findFirst()
                .ifPresent(result -> registry.onSeen(selfId, result.peer.endpoint));
        for (PollResult result : asked.values()) {
            if (result.info != null && !isSelf(result.peer) && !byId.containsKey(result.info.id())) {
                registry.onSeen(result.info.id(), result.peer.endpoint);
                byId.put(
                        result.info.id(),
                        view(result, OptionalLong.of(result.info.id()), OptionalLong.of(service.clock.millis())));
            }
        }
        Set<String> shownAddresses = new HashSet<>();
        for (KnownWorker known : registry.all()) {
            PollResult result = asked.get(known.endpoint().ipAndPort());
            if (result != null && result.info == null && known.id() != selfId && !byId.containsKey(known.id())) {
                if (!registry.onSilent(known.id())) {
                    shownAddresses.add(known.endpoint().ipAndPort());
                    byId.put(known.id(), view(result, OptionalLong.of(known.id()), OptionalLong.of(known.seenAt())));
                }
            }
        }
        List<WorkerView> views = new ArrayList<>(byId.values());
        for (String address : service.listedAddresses()) {
            PollResult result = asked.get(address);
            if (result != null
                    && result.info == null
                    && !isSelf(result.peer)
                    && result.peer.id().stream().noneMatch(byId::containsKey)
                    && !shownAddresses.contains(address)) {
                views.add(view(result, result.peer.id(), OptionalLong.empty()));
            }
        }
        unresolved.forEach((name, why) -> views.add(WorkerView.unresolved(name.toString(), why)));
        return views;
    }

    private static WorkerView view(PollResult result, OptionalLong id, OptionalLong lastSeen) {
        Endpoint endpoint = result.peer.endpoint;
        return new WorkerView(
                id,
                endpoint.ipAndPort(),
                false,
                endpoint,
                result.info,
                result.owners,
                result.error,
                lastSeen,
                result.peer.storedJobs());
    }
}
