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
    /** A scan asks this many workers for their peers, and as many never asked before. Asking all would be quadratic. */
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

        WorkerView toView(OptionalLong id, OptionalLong lastSeen) {
            String address = peer.endpoint.ipAndPort();
            return new WorkerView(id, address, false, peer.endpoint, info, owners, error, lastSeen, peer.storedJobs());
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
                long id = result.info.id();
                registry.onSeen(id, result.peer.endpoint);
                byId.put(id, result.toView(OptionalLong.of(id), OptionalLong.of(service.clock.millis())));
            }
        }
        Set<String> shownAddresses = new HashSet<>();
        for (KnownWorker known : registry.all()) {
            PollResult result = asked.get(known.endpoint().ipAndPort());
            boolean isUnlisted = known.id() != selfId && !byId.containsKey(known.id());
            if (result != null && result.info == null && isUnlisted && !registry.onSilent(known.id())) {
                shownAddresses.add(known.endpoint().ipAndPort());
                byId.put(known.id(), result.toView(OptionalLong.of(known.id()), OptionalLong.of(known.seenAt())));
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
                views.add(result.toView(result.peer.id(), OptionalLong.empty()));
            }
        }
        unresolved.forEach((name, why) -> views.add(WorkerView.unresolved(name.toString(), why)));
        return views;
    }
}
