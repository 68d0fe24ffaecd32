package io.dovetail.worker.server;

import io.dovetail.api.wire.Protocol;

/** Counts the seconds in which a peer has not moved a frame's worth of what waits for it. For one loop. */
final class StallDetector {
    private long dueBytes;
    private int slowSeconds;

    void onMoved(int bytes) {
        dueBytes -= bytes;
    }

    /** Call it once a second. */
    int tick(long waitingBytes) {
        if (dueBytes <= 0 || waitingBytes == 0) {
            dueBytes = Math.min(waitingBytes, Protocol.MAX_BLOCKS_BYTES);
            slowSeconds = 0;
        } else {
            dueBytes = Math.min(dueBytes, waitingBytes);
            slowSeconds++;
        }
        return slowSeconds;
    }
}
