package io.dovetail.worker.server;

import io.dovetail.api.Futures;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.Protocol;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Tells all current and future clients whether this worker is serving, draining or restarting. Thread-safe. */
public final class WorkerStateNotifier {
    private final Set<ServerConnection> connections = new LinkedHashSet<>();
    private volatile WorkerStateChanged state = WorkerStateChanged.SERVING;

    WorkerStateNotifier() {}

    public WorkerStateChanged state() {
        return state;
    }

    /** Completes once the message was sent to every client. A client that does not read can delay that. */
    public synchronized CompletableFuture<Void> announce(WorkerStateChanged newState) {
        state = newState;
        return Futures.allOf(connections.stream().map(this::sendOnLoop));
    }

    private CompletableFuture<Void> sendOnLoop(ServerConnection connection) {
        CompletableFuture<Void> sent = new CompletableFuture<>();
        if (!connection.loop.tryExecute(() -> send(connection, () -> sent.complete(null)))) {
            sent.complete(null);
        }
        return sent;
    }

    /** Runs on the connection's loop, right after the handshake. */
    synchronized void add(ServerConnection connection) {
        connections.add(connection);
        if (!state.equals(WorkerStateChanged.SERVING)) {
            send(connection, () -> {});
        }
    }

    synchronized void remove(ServerConnection connection) {
        connections.remove(connection);
    }

    private void send(ServerConnection connection, Runnable onSent) {
        connection.channel().send(Protocol.CONNECTION_STREAM, state, onSent);
    }

    synchronized void closeAll(IOException why) {
        connections.forEach(
                connection -> connection.loop.execute(() -> connection.channel().close(why)));
    }
}
