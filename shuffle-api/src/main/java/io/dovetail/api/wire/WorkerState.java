package io.dovetail.api.wire;

import io.dovetail.api.Encoders;

/** A worker's state in its lifecycle. Only a {@link #SERVING} worker takes new partitions. */
public enum WorkerState {
    SERVING(0),
    /** The worker is copying its data to others, and still serves reads. */
    DRAINING(1),
    /** Other workers have all of its data, so clients need not wait for it. */
    DRAINED(2),
    /** The worker is about to stop, and will return with its committed partitions. */
    RESTARTING(3);

    final int code;

    WorkerState(int code) {
        this.code = code;
    }

    static WorkerState of(int code) {
        return Encoders.ofCode(code, values(), state -> state.code, "worker state");
    }
}
