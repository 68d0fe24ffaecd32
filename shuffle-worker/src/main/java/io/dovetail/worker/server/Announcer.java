package io.dovetail.worker.server;

import io.dovetail.api.wire.DepartureMessages.Notice;
import io.dovetail.api.wire.Protocol;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Tells every client, present or future, whether this worker stays. Safe for all threads. */
public final class Announcer {
    private final Set<Session> sessions = new LinkedHashSet<>();
    private volatile Notice notice = Notice.SERVING;

    Announcer() {}

    public Notice notice() {
        return notice;
    }

    /** Completes once the notice has left this process, which a client that does not read can put off. */
    public synchronized CompletableFuture<Void> announce(Notice news) {
        notice = news;
        return CompletableFuture.allOf(sessions.stream().map(this::tell).toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<Void> tell(Session session) {
        CompletableFuture<Void> gone = new CompletableFuture<>();
        if (!session.loop().tryExecute(() -> send(session, () -> gone.complete(null)))) {
            gone.complete(null);
        }
        return gone;
    }

    /** For the session's loop, right after its welcome. */
    synchronized void add(Session session) {
        sessions.add(session);
        if (!notice.equals(Notice.SERVING)) {
            send(session, () -> {});
        }
    }

    synchronized void remove(Session session) {
        sessions.remove(session);
    }

    private void send(Session session, Runnable whenGone) {
        session.link().send(Protocol.CONNECTION_STREAM, notice, whenGone);
    }

    synchronized void closeAll(IOException why) {
        sessions.forEach(session -> session.loop().execute(() -> session.link().close(why)));
    }
}
