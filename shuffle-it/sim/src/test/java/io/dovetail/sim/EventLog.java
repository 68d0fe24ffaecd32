package io.dovetail.sim;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Records what happened in a run, as lines for a failure's message, and as counts that show what the seeds covered. */
final class EventLog {
    final Map<String, Integer> counts = new TreeMap<>();

    private final Clock clock;
    private final List<String> lines = new ArrayList<>();

    EventLog(Clock clock) {
        this.clock = clock;
    }

    void count(String kind) {
        counts.merge(kind, 1, Integer::sum);
    }

    void record(String kind, Object detail) {
        count(kind);
        lines.add(clock.now() + " ms, " + kind + ": " + detail);
    }

    @Override
    public String toString() {
        return String.join("\n", lines);
    }
}
