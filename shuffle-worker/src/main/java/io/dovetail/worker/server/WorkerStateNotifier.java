package io.dovetail.worker.server;

import io.dovetail.api.Futures;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.Protocol;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Tells every client, present or future, whether this worker stays. Safe for all threads. */
public final class WorkerStateNotifier {
    private final Set<ServerConnection> sessions = new LinkedHashSet<>();
    private volatile WorkerStateChanged notice = WorkerStateChanged.SERVING;

    WorkerStateNotifier() {}

    public WorkerStateChanged notice() {
        return notice;
    }

    /** Completes once the notice has left this process, which a client that does not read can put off. */
    public synchronized CompletableFuture<Void> announce(WorkerStateChanged news) {
        notice = news;
        return Futures.allOf(sessions.stream().map(this::tell));
    }

    private CompletableFuture<Void> tell(ServerConnection session) {
        CompletableFuture<Void> gone = new CompletableFuture<>();
        if (!session.loop().tryExecute(() -> send(session, () -> gone.complete(null)))) {
            gone.complete(null);
        }
        return gone;
    }

    /** For the session's loop, right after its welcome. */
    synchronized void add(ServerConnection session) {
        sessions.add(session);
        if (!notice.equals(WorkerStateChanged.SERVING)) {
            send(session, () -> {});
        }
    }

    synchronized void remove(ServerConnection session) {
        sessions.remove(session);
    }

    private void send(ServerConnection session, Runnable whenGone) {
        session.link().send(Protocol.CONNECTION_STREAM, notice, whenGone);
    }

    synchronized void closeAll(IOException why) {
        sessions.forEach(session -> session.loop().execute(() -> session.link().close(why)));
    }
}
