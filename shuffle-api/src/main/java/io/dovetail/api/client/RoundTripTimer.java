package io.dovetail.api.client;

import io.dovetail.api.net.Loop;

/**
 * Measures a connection's round trip, from the first message of its latest stream to the first response. Only the
 * shortest time counts, since the others include waits in queues and for disks. Confined to the loop.
 */
final class RoundTripTimer {
    private static final int NONE = -1;

    private final Loop loop;
    private int timedStream = NONE;
    private long sentAt;
    private long shortestMillis = NONE;

    RoundTripTimer(Loop loop) {
        this.loop = loop;
    }

    void onSent(int stream) {
        timedStream = stream;
        sentAt = loop.millis();
    }

    void onReceived(int stream) {
        if (stream == timedStream) {
            long millis = loop.millis() - sentAt;
            shortestMillis = shortestMillis == NONE ? millis : Math.min(shortestMillis, millis);
            timedStream = NONE;
        }
    }

    /** Returns 0 before the first measurement. */
    long shortestMillis() {
        return Math.max(0, shortestMillis);
    }
}
