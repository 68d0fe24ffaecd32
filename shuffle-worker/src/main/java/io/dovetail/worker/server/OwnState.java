package io.dovetail.worker.server;

import io.dovetail.api.auth.Principal;
import io.dovetail.api.wire.StateMessages.DrainProgress;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.StateMessages.StateReport;
import io.dovetail.api.wire.WorkerState;
import java.util.List;

/** This worker's state as other workers and operators learn it. Thread-safe. */
public final class OwnState {
    private final WorkerId id;
    private WorkerState state = WorkerState.SERVING;
    private long version;
    private long since;
    private long drainStart;
    private long deadline;
    private int httpPort;
    private DrainProgress drain = DrainProgress.NONE;

    OwnState(WorkerId id) {
        this.id = id;
    }

    /** The times are those of {@link StateNotice}. {@code since} takes effect only if the state changes. */
    public synchronized void change(WorkerState state, long since, long drainStart, long deadline, long now) {
        if (version == 0 || state != this.state) {
            this.since = since;
        }
        this.state = state;
        this.drainStart = drainStart;
        this.deadline = deadline;
        version = Math.max(version + 1, now);
    }

    public synchronized void setProgress(DrainProgress progress) {
        drain = progress;
    }

    /** The port is known only once the HTTP server listens, which is after the data port does. */
    public synchronized void setHttpPort(int port) {
        httpPort = port;
        version++;
    }

    public synchronized StateNotice notice() {
        return new StateNotice(id.value(), id.incarnation, version, state, since, drainStart, deadline, httpPort);
    }

    /** Returns a report without other workers. */
    public synchronized StateReport reportFor(Principal caller, long now) {
        DrainProgress left = state == WorkerState.DRAINING ? drain.asSeenBy(caller) : DrainProgress.NONE;
        return new StateReport(now, notice(), left, List.of(), List.of());
    }
}
