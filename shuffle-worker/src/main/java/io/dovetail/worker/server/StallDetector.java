package io.dovetail.worker.server;

import io.dovetail.api.wire.Protocol;

/** Counts the seconds in which a client has moved less than a frame of its waiting bytes. One loop owns it. */
final class StallDetector {
    private long dueBytes;
    private int slowSeconds;

    void onMoved(int bytes) {
        dueBytes -= bytes;
    }

    /** Runs once a second, and returns the count. */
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
