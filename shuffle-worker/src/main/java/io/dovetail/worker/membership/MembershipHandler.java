package io.dovetail.worker.membership;

import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.ClusterMessages.UnregisterWorker;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.common.Threads;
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
    /** A tenant that tells of workers, and the key by which its word is checked. */
    private record Teller(Principal tenant, Principal witness) {}

    private final Keys keys;
    private final ShuffleClient client;
    private final boolean isOnLoopback;
    private final PeerRegistry addresses;
    private final Map<Teller, PeerVerifier> hearsay = new ConcurrentHashMap<>();
    private final ExecutorService fileWriter = Threads.newPool("dovetail-membership", 1, Integer.MAX_VALUE);
    /** Reads the file {@code peers} in {@code home}. {@code client} reaches other workers. */
    public MembershipHandler(Path home, Keys keys, ShuffleClient client, boolean isOnLoopback, InstantSource clock) {
        this.keys = keys;
        this.client = client;
        this.isOnLoopback = isOnLoopback;
        this.addresses = new PeerRegistry(home.resolve("peers"), fileWriter, clock);
        client.loop().execute(new Ticker(client.loop(), SAVE_RETRY_MILLIS, addresses::saveIfDue)::start);
    }

    public PeerRegistry addresses() {
        return addresses;
    }

    @Override
    public @Nullable CompletableFuture<Done> answer(Principal asker, ControlRequest request) {
        if (request instanceof AnnouncePeers announced) {
            learn(asker, announced.workers());
        } else if (request instanceof UnregisterWorker leaving && !asker.isTenant()) {
            addresses.onFarewell(leaving.workerId());
        } else {
            return null;
        }
        return CompletableFuture.completedFuture(new Done());
    }

    private void learn(Principal teller, List<KnownWorker> workers) {
        if (teller.isTenant()) {
            hearsay.computeIfAbsent(new Teller(teller, keys.witnessFor(teller)), this::hearsayOf)
                    .tell(workers);
        } else {
            workers.forEach(worker -> addresses.onSeen(worker.id(), worker.endpoint()));
        }
    }

    private PeerVerifier hearsayOf(Teller teller) {
        // By way of the tenant's client, so that a check shares no connection with a survey.
        ShuffleClient tenants = keys.clientAs(client, teller.tenant);
        return new PeerVerifier(keys.clientAs(tenants, teller.witness), addresses, isOnLoopback);
    }

    @Override
    public void close() {
        Threads.stop("The list of peers", List.of(fileWriter));
    }
}
