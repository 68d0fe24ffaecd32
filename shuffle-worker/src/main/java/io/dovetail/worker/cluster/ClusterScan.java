package io.dovetail.worker.cluster;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.common.ConnectionProblem;
import io.dovetail.worker.membership.PeerRegistry;
import java.util.ArrayList;
import java.util.HashMap;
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

    /** How long a scan waits to find out whether a drained worker runs. If that was too short, later scans do not wait. */
    private static final long DRAINED_WAIT_MILLIS = 200;

    private static final class PollResult {
        final Peer peer;
        final CompletableFuture<Void> ended = new CompletableFuture<>();

        @Nullable
        PollAnswer answer;

        ConnectionProblem problem = ConnectionProblem.TIMED_OUT;

        PollResult(Peer peer) {
            this.peer = peer;
        }
    }

    private final ClusterQueryService service;
    private final PeerRegistry registry;
    private final long selfId;
    private final Map<String, PollResult> asked = new LinkedHashMap<>();
    private final Map<WorkerAddress, ConnectionProblem> unresolved = new LinkedHashMap<>();

    /** The polls of drained workers, by id. The scan does not count them as outstanding. */
    private final Map<Long, PollResult> ofDrained = new HashMap<>();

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
        askAllKnown();
        service.names.forEach(this::resolve);
        onAnswer();
        return done.thenApply(nothing -> toViews());
    }

    private void askAllKnown() {
        if (changesAsked != registry.changes()) {
            changesAsked = registry.changes();
            registry.all().stream().filter(worker -> worker.id() != selfId).forEach(this::askKnown);
        }
    }

    private void resolve(WorkerAddress name, CoalescedRequest<List<Endpoint>> lookup) {
        outstanding++;
        unresolved.put(name, ConnectionProblem.UNKNOWN_HOST);
        lookup.ask().whenComplete((found, failure) -> {
            if (failure == null) {
                unresolved.remove(name);
                askAllKnown();
                found.forEach(endpoint -> ask(endpoint).ifPresent(result -> waitFor(result.ended)));
            }
            onAnswer();
        });
    }

    private void askKnown(KnownWorker worker) {
        ask(worker.endpoint()).ifPresent(result -> {
            Optional<StateNotice> drained =
                    registry.stateOf(worker.id()).filter(notice -> notice.state() == WorkerState.DRAINED);
            if (drained.isEmpty() || result.peer.hasRefused()) {
                waitFor(result.ended);
                return;
            }
            // It is polled all the same, since it may run again without having said so.
            ofDrained.put(worker.id(), result);
            if (!result.peer.wasSlowSince(drained.get())) {
                waitFor(service.loop
                        .awaitAtMost(DRAINED_WAIT_MILLIS, result.ended)
                        .thenRun(() -> {
                            if (!result.ended.isDone()) {
                                result.peer.onSlowAfter(drained.get());
                            }
                        }));
            }
        });
    }

    /** Returns nothing if the address was asked before, or is this worker's. */
    private Optional<PollResult> ask(Endpoint endpoint) {
        if (done.isDone() || asked.containsKey(endpoint.ipAndPort())) {
            return Optional.empty();
        }
        PollResult result = new PollResult(service.peerAt(endpoint));
        asked.put(endpoint.ipAndPort(), result);
        if (isSelf(result.peer)) {
            return Optional.empty();
        }
        result.peer.poll(shouldAskForPeers(result.peer)).whenComplete((answer, failure) -> {
            if (failure == null) {
                result.answer = answer;
            } else {
                result.problem = ConnectionProblem.of(failure);
            }
            result.ended.complete(null);
        });
        return Optional.of(result);
    }

    private void waitFor(CompletableFuture<?> event) {
        outstanding++;
        event.thenRun(this::onAnswer);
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
        askAllKnown();
        if (outstanding == 1) {
            // Another worker may have reported that a drained one is back in service.
            List<Long> back = ofDrained.keySet().stream()
                    .filter(id -> !registry.isDrained(id))
                    .toList();
            back.stream().map(ofDrained::remove).toList().forEach(result -> waitFor(requireNonNull(result).ended));
        }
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
            PollAnswer answer = result.answer;
            if (answer != null
                    && !isSelf(result.peer)
                    && !byId.containsKey(answer.info().id())) {
                byId.put(answer.info().id(), onAnswered(result.peer, answer));
            }
        }
        Set<String> listed = service.listedAddresses();
        Set<String> shownAddresses = new HashSet<>();
        for (KnownWorker known : registry.all()) {
            PollResult result = asked.get(known.endpoint().ipAndPort());
            boolean isUnlisted = known.id() != selfId && !byId.containsKey(known.id());
            // If it were forgotten, its address in --peers would show as down.
            boolean stays = listed.contains(known.endpoint().ipAndPort()) && registry.isDrained(known.id());
            if (result != null && result.answer == null && isUnlisted && (stays || !registry.onSilent(known.id()))) {
                shownAddresses.add(known.endpoint().ipAndPort());
                byId.put(known.id(), silentView(known, result));
            }
        }
        List<WorkerView> views = new ArrayList<>(byId.values());
        for (String address : listed) {
            PollResult result = asked.get(address);
            if (result != null
                    && result.answer == null
                    && !isSelf(result.peer)
                    && result.peer.id().stream().noneMatch(byId::containsKey)
                    && !shownAddresses.contains(address)) {
                views.add(WorkerView.silent(
                        result.peer,
                        result.peer.id(),
                        WorkerCondition.ofUnknown(result.problem),
                        OptionalLong.empty()));
            }
        }
        unresolved.forEach((name, why) -> views.add(WorkerView.unresolved(name.toString(), why)));
        return views;
    }

    private WorkerView onAnswered(Peer peer, PollAnswer answer) {
        long now = service.clock.millis();
        registry.onSeen(answer.info().id(), peer.endpoint);
        if (service.principal.maySetStates()) {
            // The registry has ignored the notice if the worker was new to it.
            registry.learnState(answer.notice().shift(now - answer.info().time()), false);
        }
        return WorkerView.answered(peer.endpoint.ipAndPort(), peer.endpoint, answer, now, peer.storedJobs());
    }

    private WorkerView silentView(KnownWorker known, PollResult result) {
        WorkerCondition condition = registry.stateOf(known.id())
                .map(notice -> WorkerCondition.of(notice, result.problem, service.clock.millis()))
                .orElseGet(() -> WorkerCondition.ofUnknown(result.problem));
        return WorkerView.silent(result.peer, OptionalLong.of(known.id()), condition, OptionalLong.of(known.seenAt()));
    }
}
