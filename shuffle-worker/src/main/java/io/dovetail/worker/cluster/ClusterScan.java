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
    private final PeerRegistry addresses;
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
        this.addresses = service.addresses;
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
        if (changesAsked != addresses.changes()) {
            changesAsked = addresses.changes();
            addresses.all().stream().filter(worker -> worker.id() != selfId).forEach(worker -> ask(worker.endpoint()));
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
        PollResult one = new PollResult(service.at(endpoint));
        asked.put(endpoint.ipAndPort(), one);
        if (!isSelf(one.peer)) {
            outstanding++;
            one.peer.poll(shouldAskForPeers(one.peer)).whenComplete((answer, failure) -> {
                if (failure == null) {
                    one.info = answer.info();
                    one.owners = answer.owners();
                }
                one.error = failure == null ? "" : Failures.describe(failure);
                onAnswer();
            });
        }
    }

    private boolean shouldAskForPeers(Peer peer) {
        if (peer.isSilent()) {
            return askedForPeers < PEER_LIST_REQUESTS;
        }
        return askedForPeers++ < PEER_LIST_REQUESTS
                || (!peer.hasNamedItsPeers() && firstAskedForPeers++ < PEER_LIST_REQUESTS);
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
                .filter(one -> isSelf(one.peer))
                .findFirst()
                .ifPresent(one -> addresses.onSeen(selfId, one.peer.endpoint));
        for (PollResult one : asked.values()) {
            if (one.info != null && !isSelf(one.peer) && !byId.containsKey(one.info.id())) {
                addresses.onSeen(one.info.id(), one.peer.endpoint);
                byId.put(
                        one.info.id(),
                        view(one, OptionalLong.of(one.info.id()), OptionalLong.of(service.clock.millis())));
            }
        }
        Set<String> explained = new HashSet<>();
        for (KnownWorker known : addresses.all()) {
            PollResult one = asked.get(known.endpoint().ipAndPort());
            if (one != null && one.info == null && known.id() != selfId && !byId.containsKey(known.id())) {
                if (!addresses.onSilent(known.id())) {
                    explained.add(known.endpoint().ipAndPort());
                    byId.put(known.id(), view(one, OptionalLong.of(known.id()), OptionalLong.of(known.seenAt())));
                }
            }
        }
        List<WorkerView> views = new ArrayList<>(byId.values());
        for (String place : service.listedPlaces()) {
            PollResult one = asked.get(place);
            if (one != null
                    && one.info == null
                    && !isSelf(one.peer)
                    && one.peer.id().stream().noneMatch(byId::containsKey)
                    && !explained.contains(place)) {
                views.add(view(one, one.peer.id(), OptionalLong.empty()));
            }
        }
        unresolved.forEach((name, why) -> views.add(WorkerView.unresolved(name.toString(), why)));
        return views;
    }

    private static WorkerView view(PollResult one, OptionalLong id, OptionalLong lastSeen) {
        Endpoint at = one.peer.endpoint;
        return new WorkerView(
                id, at.ipAndPort(), false, at, one.info, one.owners, one.error, lastSeen, one.peer.storedJobs());
    }
}
