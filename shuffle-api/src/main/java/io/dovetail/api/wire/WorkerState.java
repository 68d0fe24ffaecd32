package io.dovetail.api.wire;

import io.dovetail.api.Encoders;

/** Whether a worker means to stay. Only one that is {@link #SERVING} takes new partitions. */
public enum WorkerState {
    SERVING(0),
    /** It hands its data to others, and serves it meanwhile. */
    DRAINING(1),
    /** Others have all that it had, and nobody need wait for it. */
    DRAINED(2),
    /** It is about to stop, and to come back with its committed partitions. */
    RESTARTING(3);

    final int code;

    WorkerState(int code) {
        this.code = code;
    }

    static WorkerState of(int code) {
        return Encoders.ofCode(code, values(), state -> state.code, "worker state");
    }
}
