package io.dovetail.sim;

import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.List;

/** The times at which something was out, from samples. Outages with less than a few seconds between them are one. */
final class Outages {
    /** What it takes the disk's probe, a report and a new connection to show that an outage is over. */
    private static final long GAP_MILLIS = 6_000;

    private static final class Outage {
        long from;
        long to;
    }

    private final List<Outage> outages = new ArrayList<>();

    void sample(long now, boolean isOut) {
        if (!isOut) {
            return;
        }
        if (outages.isEmpty() || now - Iterables.getLast(outages).to > GAP_MILLIS) {
            outages.add(new Outage());
            Iterables.getLast(outages).from = now;
        }
        Iterables.getLast(outages).to = now;
    }

    /** Whether an outage of at least this length went on at {@code since} or later. */
    boolean lasted(long millis, long since) {
        return outages.stream().anyMatch(outage -> outage.to >= since && outage.to - outage.from >= millis);
    }
}
