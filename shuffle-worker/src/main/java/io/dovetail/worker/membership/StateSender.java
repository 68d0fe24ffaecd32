package io.dovetail.worker.membership;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.Connection;
import io.dovetail.api.client.RpcCall;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.net.ResolvedName;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.ClusterMessages.UnregisterWorker;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.StateMessages.AnnounceResponse;
import io.dovetail.api.wire.StateMessages.AnnounceState;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.auth.Keys;
import java.io.IOException;
import java.net.SocketException;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells one other worker of this worker's state, and learns from the response. For the client's loop only. */
public final class StateSender {
    private static final Logger LOG = LoggerFactory.getLogger(StateSender.class);
    private static final long LOOK_UP_MILLIS = 30_000;

    private final ShuffleClient base;
    private final Keys keys;
    private final PeerRegistry registry;
    private final OwnEndpoint own;
    private final InstantSource clock;
    private final Optional<ResolvedName> advertised;
    private final Map<Principal, ShuffleClient> clients = new HashMap<>();
    private boolean warned;

    public StateSender(ShuffleClient base, Keys keys, PeerRegistry registry, OwnEndpoint own, InstantSource clock) {
        this.base = base;
        this.keys = keys;
        this.registry = registry;
        this.own = own;
        this.clock = clock;
        this.advertised = own.advertised().map(this::resolved);
    }

    Loop loop() {
        return base.loop();
    }

    ResolvedName resolved(WorkerAddress name) {
        return new ResolvedName(base.network(), name, loop()::millis, LOOK_UP_MILLIS);
    }

    /** The name that must be looked up before {@link #send} can give the advertised address. */
    Optional<ResolvedName> advertised() {
        return advertised;
    }

    /**
     * Fails if the announcement should be repeated. Nothing is sent if a worker other than {@code expected} answers,
     * since the address may have passed to another service.
     */
    CompletableFuture<?> send(StateNotice notice, Endpoint to, OptionalLong expected, boolean withPeers) {
        Optional<Principal> key = keys.announcer();
        if (key.isEmpty()) {
            return failedFuture(new IOException("no key opens the data port"));
        }
        ShuffleClient client = clients.computeIfAbsent(key.get(), principal -> keys.separateClientAs(base, principal));
        return client.connect(to).thenCompose(connection -> {
            long id = connection.workerId();
            CompletableFuture<?> sent = completedFuture(null);
            if (expected.orElse(id) == id) {
                registry.onSeenAnywhere(id, to);
                sent = id == notice.workerId() ? sent : sendOn(connection, key.get(), notice, to, withPeers);
            }
            // Otherwise a large service would keep a connection for each pair of workers.
            return sent.whenComplete((done, failure) -> connection.closeIfIdle());
        });
    }

    private CompletableFuture<?> sendOn(
            Connection connection, Principal key, StateNotice notice, Endpoint to, boolean withPeers) {
        if (!connection.has(Capability.TRACKS_WORKER_STATES)) {
            return notice.state() == WorkerState.DRAINED
                    ? call(connection, new UnregisterWorker(notice.workerId()), Done.class)
                    : completedFuture(null);
        }
        Endpoint self;
        try {
            self = own.towards(to, advertised.map(ResolvedName::endpoints).orElse(List.of()));
        } catch (SocketException e) {
            return failedFuture(e);
        }
        return call(connection, new AnnounceState(clock.millis(), notice, self, withPeers), AnnounceResponse.class)
                .thenCompose(response -> {
                    registry.learnFrom(to, key, response.report());
                    return response.problem().isEmpty()
                            ? completedFuture(null)
                            : onNotReached(to, self, response.problem());
                });
    }

    private <T extends Message> CompletableFuture<T> call(Connection connection, Message request, Class<T> type) {
        RpcCall<T> call = new RpcCall<>(loop(), type);
        call.send(connection, request);
        return call.answer();
    }

    private CompletableFuture<Void> onNotReached(Endpoint by, Endpoint self, String problem) {
        if (!warned) {
            warned = true;
            LOG.warn(
                    "Worker {} cannot reach this one at {}, and may not list it: {}. Set --advertise to an address that the other workers can reach.",
                    by,
                    self,
                    problem);
        }
        return failedFuture(new IOException(problem));
    }
}
