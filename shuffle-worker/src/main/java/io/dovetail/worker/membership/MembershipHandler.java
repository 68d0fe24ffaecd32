package io.dovetail.worker.membership;

import io.dovetail.api.Threads;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.ClusterMessages.UnregisterWorker;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.server.ControlRequestHandler;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** Keeps the {@link PeerRegistry} up to date with what masters and drained workers announce. Safe for all threads. */
public final class MembershipHandler implements ControlRequestHandler, AutoCloseable {
    private static final long SAVE_RETRY_MILLIS = 1_000;
    /** A tenant that announces workers, and the key with which its announcements are verified. */
    private record Announcer(Principal tenant, Principal verifier) {}

    private final Keys keys;
    private final ShuffleClient client;
    private final boolean isOnLoopback;
    private final PeerRegistry peers;
    private final Map<Announcer, PeerVerifier> verifiers = new ConcurrentHashMap<>();
    private final ExecutorService fileWriter = Threads.newPool("dovetail-membership", 1, Integer.MAX_VALUE);
    /** Reads the file {@code peers} in {@code home}. {@code client} reaches other workers. */
    public MembershipHandler(Path home, Keys keys, ShuffleClient client, boolean isOnLoopback, InstantSource clock) {
        this.keys = keys;
        this.client = client;
        this.isOnLoopback = isOnLoopback;
        this.peers = new PeerRegistry(home.resolve("peers"), fileWriter, clock);
        client.loop().execute(new Ticker(client.loop(), SAVE_RETRY_MILLIS, peers::saveIfDue)::start);
    }

    public PeerRegistry peers() {
        return peers;
    }

    @Override
    public @Nullable CompletableFuture<Done> answer(Principal caller, ControlRequest request) {
        if (request instanceof AnnouncePeers announced) {
            learn(caller, announced.workers());
        } else if (request instanceof UnregisterWorker leaving && !caller.isTenant()) {
            peers.unregister(leaving.workerId());
        } else {
            return null;
        }
        return CompletableFuture.completedFuture(new Done());
    }

    private void learn(Principal announcer, List<KnownWorker> workers) {
        if (announcer.isTenant()) {
            Announcer key = new Announcer(announcer, keys.verifierFor(announcer));
            verifiers.computeIfAbsent(key, this::newVerifier).verify(workers);
        } else {
            workers.forEach(worker -> peers.onSeen(worker.id(), worker.endpoint()));
        }
    }

    private PeerVerifier newVerifier(Announcer announcer) {
        // Deriving it from the tenant's client keeps a check from sharing a connection with a cluster scan.
        ShuffleClient tenantClient = keys.clientAs(client, announcer.tenant);
        return new PeerVerifier(keys.clientAs(tenantClient, announcer.verifier), peers, isOnLoopback);
    }

    @Override
    public void close() {
        Threads.stop("The list of peers", List.of(fileWriter));
    }
}
