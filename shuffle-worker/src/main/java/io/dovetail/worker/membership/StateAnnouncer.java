package io.dovetail.worker.membership;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.net.Loop;
import io.dovetail.api.net.ResolvedName;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.worker.server.OwnState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Tells every known or listed worker of this one's start, and of each change of its state. The others then know it
 * without a master, and know why it is silent after a drain or SIGTERM. The loop owns its state.
 */
public final class StateAnnouncer {
    private static final long TICK_MILLIS = 1_000;
    private static final long MAX_RETRY_MILLIS = 30_000;

    /** Silent workers must not keep the others from being told. */
    private static final long TIMEOUT_MILLIS = 5_000;

    private static final int AT_ONCE = 64;

    /** For each notice. Asking every worker for its peers would be quadratic. */
    private static final int PEER_LIST_REQUESTS = 3;

    private static final class Recipient {
        final Endpoint endpoint;
        final OptionalLong id;

        @Nullable
        StateNotice offered;

        boolean mayRetry = true;
        boolean busy;
        long dueAt;
        long retryMillis = TICK_MILLIS;

        Recipient(Endpoint endpoint, OptionalLong id) {
            this.endpoint = endpoint;
            this.id = id;
        }
    }

    private final OwnState ownState;
    private final PeerRegistry registry;
    private final StateSender sender;
    private final Loop loop;
    private final PeerUpkeep upkeep;
    private final List<ResolvedName> listed;
    private final List<ResolvedName> names = new ArrayList<>();
    private final Queue<Recipient> queue = new ArrayDeque<>();
    private Map<String, Recipient> recipients = new HashMap<>();
    private CompletableFuture<Void> idle = new CompletableFuture<>();
    private int sending;
    private int peerListsWanted;
    private @Nullable StateNotice current;

    /** {@code listed} holds {@code --peers}. */
    public StateAnnouncer(OwnState ownState, PeerRegistry registry, StateSender sender, List<WorkerAddress> listed) {
        this.ownState = ownState;
        this.registry = registry;
        this.sender = sender;
        this.loop = sender.loop();
        this.upkeep = new PeerUpkeep(
                registry,
                () -> ownState.notice().workerId(),
                (to, withPeers) -> send(ownState.notice(), to.endpoint(), OptionalLong.of(to.id()), withPeers),
                loop.millis());
        this.listed = listed.stream().map(sender::resolved).toList();
        names.addAll(this.listed);
        sender.advertised().ifPresent(names::add);
    }

    /** Any thread may call this, once. */
    public void start() {
        loop.execute(new Ticker(loop, TICK_MILLIS, this::advance)::start);
        loop.execute(this::advance);
    }

    /** Completes once every worker was offered the current state. Any thread may call it. */
    public CompletableFuture<Void> announce() {
        return loop.submit(() -> {
            CompletableFuture<Void> offered = idle;
            advance();
            return offered;
        });
    }

    private void advance() {
        names.stream()
                .filter(ResolvedName::isDue)
                .forEach(name -> name.lookUp().whenCompleteAsync((found, failure) -> advance(), loop));
        if (sender.advertised().stream().allMatch(ResolvedName::hasBeenTried)) {
            updateRecipients();
            recipients.values().forEach(this::queueIfDue);
            sendQueued();
        }
        if (sending == 0 && names.stream().allMatch(ResolvedName::hasBeenTried)) {
            CompletableFuture<Void> reached = idle;
            idle = new CompletableFuture<>();
            reached.complete(null);
        }
    }

    /** Leaves drained workers to {@link PeerUpkeep}, since most have exited and nothing should wait for them. */
    private void updateRecipients() {
        Map<String, Recipient> next = new LinkedHashMap<>();
        Set<String> skipped = new HashSet<>();
        long ownId = ownState.notice().workerId();
        Map<String, Endpoint> inPeers = new LinkedHashMap<>();
        listed.forEach(name -> name.endpoints().forEach(endpoint -> inPeers.put(endpoint.ipAndPort(), endpoint)));
        for (KnownWorker worker : registry.all()) {
            String address = worker.endpoint().ipAndPort();
            if (worker.id() == ownId || registry.isDrained(worker.id())) {
                skipped.add(address);
            } else if (!inPeers.containsKey(address)) {
                keep(next, worker.endpoint(), OptionalLong.of(worker.id())).mayRetry = registry.isRecent(worker);
            }
        }
        upkeep.advance(loop.millis(), Set.copyOf(inPeers.keySet()));
        inPeers.keySet().removeAll(skipped);
        inPeers.values().forEach(endpoint -> keep(next, endpoint, OptionalLong.empty()));
        recipients = next;
    }

    private Recipient keep(Map<String, Recipient> next, Endpoint endpoint, OptionalLong id) {
        Recipient before = recipients.get(endpoint.ipAndPort());
        boolean isSame = before != null && (before.busy || (before.id.equals(id) && before.endpoint.equals(endpoint)));
        Recipient recipient = isSame ? requireNonNull(before) : new Recipient(endpoint, id);
        next.put(endpoint.ipAndPort(), recipient);
        return recipient;
    }

    private void queueIfDue(Recipient recipient) {
        if (!recipient.busy && (!ownState.notice().equals(recipient.offered) || loop.millis() >= recipient.dueAt)) {
            recipient.busy = true;
            queue.add(recipient);
        }
    }

    private void sendQueued() {
        if (!ownState.notice().equals(current)) {
            current = ownState.notice();
            // While this worker was drained, the others may have told it nothing.
            peerListsWanted = PEER_LIST_REQUESTS;
            upkeep.onOwnChange();
        }
        while (sending < AT_ONCE && !queue.isEmpty()) {
            Recipient recipient = queue.remove();
            StateNotice notice = ownState.notice();
            boolean withPeers = peerListsWanted > 0;
            peerListsWanted -= withPeers ? 1 : 0;
            sending++;
            recipient.offered = notice;
            send(notice, recipient.endpoint, recipient.id, withPeers)
                    .thenAccept(isTold -> onSent(recipient, withPeers, isTold));
        }
    }

    private CompletableFuture<Boolean> send(StateNotice notice, Endpoint to, OptionalLong id, boolean withPeers) {
        return loop.orTimeout(sender.send(notice, to, id, withPeers).copy(), TIMEOUT_MILLIS, "no answer")
                .handleAsync((done, failure) -> failure == null, loop);
    }

    private void onSent(Recipient recipient, boolean withPeers, boolean isTold) {
        sending--;
        peerListsWanted += withPeers && !isTold ? 1 : 0;
        recipient.busy = false;
        recipient.dueAt = isTold || !recipient.mayRetry ? Long.MAX_VALUE : loop.millis() + recipient.retryMillis;
        recipient.retryMillis = isTold ? TICK_MILLIS : Math.min(MAX_RETRY_MILLIS, 2 * recipient.retryMillis);
        queueIfDue(recipient);
        sendQueued();
        // A peer list may name workers that have not been told.
        if (sending == 0 || (withPeers && isTold)) {
            advance();
        }
    }
}
