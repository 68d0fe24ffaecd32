package io.dovetail.master.core.registry;

/**
 * Counts the milliseconds for which the master has run, so that a pause of this process is not blamed on the workers.
 */
public final class TickClock {
    private long now;

    public long now() {
        return now;
    }

    void advance(long millis) {
        now += millis;
    }
}
