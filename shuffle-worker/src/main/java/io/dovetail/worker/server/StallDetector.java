package io.dovetail.worker.server;

import io.dovetail.api.wire.Protocol;

/** Counts the seconds in which a peer has not moved a frame's worth of what waits for it. For one loop. */
final class StallDetector {
    private long due;
    private int slowSeconds;

    void onMoved(int bytes) {
        due -= bytes;
    }

    /** Call it once a second. */
    int tick(long waitingBytes) {
        if (due <= 0 || waitingBytes == 0) {
            due = Math.min(waitingBytes, Protocol.MAX_BLOCKS_BYTES);
            slowSeconds = 0;
        } else {
            due = Math.min(due, waitingBytes);
            slowSeconds++;
        }
        return slowSeconds;
    }
}
