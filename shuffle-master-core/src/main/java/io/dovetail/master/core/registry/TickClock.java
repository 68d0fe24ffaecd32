package io.dovetail.master.core.registry;

/** Counts time in the loop's ticks, so that a pause of this process does not make the workers time out. */
public final class TickClock {
    private long now;

    public long now() {
        return now;
    }

    void advance(long millis) {
        now += millis;
    }
}
