package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Engine;
import io.dovetail.api.Failures;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.net.FanOut;
import io.dovetail.api.net.Loop;
import io.dovetail.api.net.Network;
import io.dovetail.api.tls.TlsEngineChangedException;
import io.dovetail.api.tls.TlsMismatchException;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Holds at most one connection to each worker. Confined to its loop, except for the getters and as noted. */
public final class ShuffleClient implements AutoCloseable {
    private static final long KEY_CHECK_MILLIS = 2_000;

    final WorkerHealth health;
    final PartitionLocator locator;
    final AuthFailureTracker authFailures = new AuthFailureTracker();
    volatile String zone = "";
    private volatile Engine engine = Engine.FLINK;
    private final Network network;
    private final Loop loop;
    private final MemoryBudget memory;
    private final Credentials credentials;

    private final long nameCacheMillis;

    private final Map<Credentials, ShuffleClient> derivedClients = new ConcurrentHashMap<>();
    private final Map<Endpoint, Connection> connections = new HashMap<>();

    private final Set<PartitionWriter> writers = new LinkedHashSet<>();
    private boolean closed;

    public ShuffleClient(Network network, MemoryBudget memory) {
        this(network, memory, Credentials.NONE);
    }

    public ShuffleClient(Network network, MemoryBudget memory, Credentials credentials) {
        this.network = network;
        this.loop = network.loop();
        this.health = new WorkerHealth(loop);
        this.memory = memory;
        this.credentials = credentials;
        this.nameCacheMillis = network.nameCacheMillis();
        this.locator = new PartitionLocator(this);
    }

    /** Returns a client on the same loop and budget, which closes with this one. Any thread may call it. */
    public ShuffleClient withCredentials(Credentials other) {
        return derivedClients.computeIfAbsent(other, key -> new ShuffleClient(network, memory, key));
    }

    public Loop loop() {
        return loop;
    }

    public MemoryBudget memory() {
        return memory;
    }

    public Network network() {
        return network;
    }

    /** Makes this client's readers prefer the replicas in this zone. Any thread may call it. */
    public ShuffleClient preferZone(String value) {
        zone = value;
        return this;
    }

    /** Sets the engine whose words the messages use. Any thread may call it. */
    public ShuffleClient forEngine(Engine value) {
        engine = value;
        return this;
    }

    public Engine engine() {
        return engine;
    }

    /** Tracks a writer for {@link #close}. A writer holds frames even while it has no connection. */
    void register(PartitionWriter writer) {
        if (closed) {
            writer.fail(Failures.clientClosed());
        } else {
            writers.add(writer);
        }
    }

    void unregister(PartitionWriter writer) {
        writers.remove(writer);
    }

    /**
     * Fails with a {@link JobCannotRunException} if authentication keeps this client from all workers. Workers that
     * rejected it are tried once more, since the operator may just have fixed the key. Any thread may call it.
     */
    public CompletableFuture<Void> checkCredentials() {
        return loop.submit(() -> {
            CompletableFuture<Void> checked = loop.delay(KEY_CHECK_MILLIS);
            FanOut.ask(authFailures.rejectingWorkers(), this::connect)
                    .thenRun(() -> authFailures
                            .fatalAuthFailure(connections.keySet())
                            .ifPresentOrElse(checked::completeExceptionally, () -> checked.complete(null)));
            return checked;
        });
    }

    /** Whether a key or a certificate was refused, by either side. */
    public static boolean isAuthFailure(Throwable cause) {
        return RefusedException.is(cause, Reason.BAD_KEY)
                || RefusedException.is(cause, Reason.DENIED)
                || cause instanceof TlsMismatchException;
    }

    public CompletableFuture<Connection> connect(Endpoint endpoint) {
        CompletableFuture<Connection> ready = new CompletableFuture<>();
        connect(endpoint, ready::complete, ready::completeExceptionally);
        return ready;
    }

    /** Runs exactly one of the callbacks, from a later task. {@code onReady} may open streams at once. */
    public void connect(Endpoint endpoint, Consumer<Connection> onReady, Consumer<Throwable> onFailure) {
        if (closed) {
            loop.execute(() -> onFailure.accept(Failures.clientClosed()));
            return;
        }
        Connection connection = connectionTo(endpoint);
        connection.ready.whenComplete((ready, failure) -> loop.execute(() -> {
            Throwable cause = failure != null ? failure : connection.closed().getNow(null);
            if (cause == null) {
                onReady.accept(connection);
            } else if (cause instanceof TlsEngineChangedException) {
                connect(endpoint, onReady, onFailure);
            } else {
                onFailure.accept(cause);
            }
        }));
    }

    private Connection connectionTo(Endpoint endpoint) {
        Connection known = connections.get(endpoint);
        if (known != null && !known.isClosed()) {
            return known;
        }
        Connection connection = new Connection(loop);
        connections.put(endpoint, connection);
        connection.ready.thenRun(() -> health.onConnected(endpoint));
        connection.ready.whenComplete((ready, failure) -> authFailures.onAttempt(endpoint, failure, loop.millis()));
        connection.closed().thenAccept(cause -> {
            connections.remove(endpoint, connection);
            if (!(cause instanceof TlsEngineChangedException)) {
                health.onClosed(endpoint, connection);
            }
        });
        connection.connect(network, endpoint, credentials);
        return connection;
    }

    /** Returns how long DNS caching may hide one of these workers after it returns at another address. */
    public long nameCacheMillis(Collection<Endpoint> workers) {
        return workers.stream().anyMatch(Endpoint::isNamed) ? nameCacheMillis : 0;
    }

    /** Sends a request that has a single response. The future completes on the loop. */
    public <T extends Message> CompletableFuture<T> call(Endpoint endpoint, Message request, Class<T> answer) {
        RpcCall<T> call = new RpcCall<>(loop, answer);
        connect(endpoint, connection -> call.send(connection, request), call::onFailure);
        return call.answer();
    }

    /** Fails every open stream, and stops the network. Any thread may call it. */
    @Override
    public void close() {
        loop.execute(this::disconnect);
        network.close();
    }

    private void disconnect() {
        closed = true;
        List.copyOf(writers).forEach(writer -> writer.fail(Failures.clientClosed()));
        List.copyOf(connections.values()).forEach(connection -> connection.close(Failures.clientClosed()));
        derivedClients.values().forEach(ShuffleClient::disconnect);
    }
}
