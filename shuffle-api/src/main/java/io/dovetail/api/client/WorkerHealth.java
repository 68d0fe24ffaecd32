package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.WorkerState;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** Tracks which workers have recently failed or announced a restart. Confined to the client's loop. */
final class WorkerHealth {
    static final String RESTARTING = "it is restarting";

    private static final long SUSPICION_MILLIS = 60_000;

    private final Loop loop;
    private final Map<Endpoint, Long> failedAt = new HashMap<>();
    private final Map<Endpoint, Long> restartDeadlines = new HashMap<>();

    WorkerHealth(Loop loop) {
        this.loop = loop;
    }

    void onConnected(Endpoint worker) {
        failedAt.remove(worker);
        restartDeadlines.remove(worker);
    }

    void onClosed(Endpoint worker, Connection connection) {
        restartDeadlines.values().removeIf(time -> time < loop.millis());
        if (connection.announcedState().state() == WorkerState.RESTARTING) {
            restartDeadlines.put(
                    worker, loop.millis() + connection.announcedState().waitMillis());
        }
        failedAt.values().removeIf(at -> loop.millis() - at > SUSPICION_MILLIS);
        if (!connection.closedAsIdle) {
            suspect(worker);
        }
    }

    /** Marks the worker as failing, for a minute or until a connection to it succeeds. */
    void suspect(Endpoint worker) {
        failedAt.put(worker, loop.millis());
    }

    boolean isSuspect(Endpoint worker) {
        Long at = failedAt.get(worker);
        return at != null && loop.millis() - at <= SUSPICION_MILLIS;
    }

    /** Whether one of these workers announced a restart to this client, and is neither back nor overdue. */
    boolean isAnyRestarting(Collection<Endpoint> workers) {
        restartDeadlines.values().removeIf(time -> time < loop.millis());
        return !restartDeadlines.isEmpty() && workers.stream().anyMatch(restartDeadlines::containsKey);
    }
}
