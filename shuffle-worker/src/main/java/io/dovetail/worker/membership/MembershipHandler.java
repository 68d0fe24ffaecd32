package io.dovetail.worker.membership;

import io.dovetail.api.Threads;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.ClusterMessages.UnregisterWorker;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.StateMessages.AnnounceResponse;
import io.dovetail.api.wire.StateMessages.AnnounceState;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.StateMessages.StateReport;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.server.ControlRequestHandler;
import io.dovetail.worker.server.OwnState;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.DirectoryLayout;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** Keeps the {@link PeerRegistry} up to date with what masters and other workers announce. Safe for all threads. */
public final class MembershipHandler implements ControlRequestHandler, AutoCloseable {
    private static final long SAVE_RETRY_MILLIS = 1_000;
    /** A key that announces workers, and the key with which its announcements are verified. */
    private record Announcer(Principal sender, Principal verifier) {}

    private final Keys keys;
    private final OwnState ownState;
    private final InstantSource clock;
    private final ShuffleClient client;
    private final boolean isOnLoopback;
    private final PeerRegistry peers;
    private final Map<Announcer, PeerVerifier> verifiers = new ConcurrentHashMap<>();
    private final ExecutorService fileWriter = Threads.newPool("dovetail-membership", 1, Integer.MAX_VALUE);
    /** Reads the file {@code peers} in {@code home}. {@code client} reaches other workers. */
    public MembershipHandler(
            Path home, WorkerContext context, ShuffleClient client, boolean isOnLoopback, InstantSource clock) {
        this.keys = context.keys();
        this.ownState = context.ownState();
        this.clock = clock;
        this.client = client;
        this.isOnLoopback = isOnLoopback;
        this.peers = new PeerRegistry(home.resolve(DirectoryLayout.PEERS), fileWriter, clock);
        client.loop().execute(new Ticker(client.loop(), SAVE_RETRY_MILLIS, peers::saveIfDue)::start);
    }

    public PeerRegistry peers() {
        return peers;
    }

    @Override
    public @Nullable CompletableFuture<? extends Message> answer(Principal caller, ControlRequest request) {
        if (request instanceof AnnouncePeers announced) {
            learn(caller, announced.workers());
        } else if (request instanceof AnnounceState announced) {
            return learn(caller, announced)
                    .thenApply(problem -> new AnnounceResponse(problem, report(caller, announced)));
        } else if (request instanceof UnregisterWorker leaving && !caller.isTenant()) {
            long id = leaving.workerId();
            peers.endpointOf(id).ifPresent(endpoint -> peers.onSeen(id, endpoint));
            peers.learnState(peers.infer(id, WorkerState.DRAINED, OptionalInt.empty()), true);
        } else {
            return null;
        }
        return CompletableFuture.completedFuture(new Done());
    }

    private void learn(Principal sender, List<KnownWorker> workers) {
        if (sender.isTenant()) {
            verifierOf(new Announcer(sender, keys.verifierFor(sender))).verify(workers);
        } else {
            workers.forEach(worker -> peers.onSeen(worker.id(), worker.endpoint()));
        }
    }

    /** A worker without the keys {@code peer} and {@code admin} uses a tenant's, and is not believed about its state. */
    private CompletableFuture<String> learn(Principal sender, AnnounceState announced) {
        long id = announced.notice().workerId();
        if (sender.isTenant()) {
            learn(sender, List.of(new KnownWorker(id, announced.endpoint(), 0)));
            return CompletableFuture.completedFuture("");
        }
        StateNotice notice = announced.notice().shift(clock.millis() - announced.time());
        // A worker that is stopping may be gone before its address is verified.
        peers.learnState(notice, true);
        return verifierOf(new Announcer(sender, sender))
                .verifyOwnAddress(id, announced.endpoint())
                .thenApply(problem -> {
                    peers.learnState(notice, false);
                    return problem;
                });
    }

    private StateReport report(Principal caller, AnnounceState request) {
        StateReport own = ownState.reportFor(caller, clock.millis());
        return request.withPeers() ? own.withOthers(peers.all(), peers.states()) : own;
    }

    private PeerVerifier verifierOf(Announcer announcer) {
        // A check closes its connection, so it must not share one with a cluster scan.
        return verifiers.computeIfAbsent(
                announcer, key -> new PeerVerifier(keys.separateClientAs(client, key.verifier), peers, isOnLoopback));
    }

    @Override
    public void close() {
        Threads.stop("The list of peers", List.of(fileWriter));
    }
}
