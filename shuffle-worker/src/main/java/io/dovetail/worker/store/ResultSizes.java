package io.dovetail.worker.store;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;

/** Tracks how much an epoch stores of each result, for the peaks in its job's record. Guarded by the epoch's lock. */
final class ResultSizes {
    /** A job's record describes no more results than this. */
    private static final int MAX_PEAKS = 1000;

    private static final int PEAK_BYTES = 80;

    private final Map<Long, Long> committed = new HashMap<>();
    private Map<Long, Long> peaks = new HashMap<>();

    /** A sign of -1 subtracts the partition. */
    void add(Footprint partition, int sign) {
        long result = partition.result();
        committed.merge(result, sign * partition.bytes(), Long::sum);
        committed.remove(result, 0L);
    }

    /** Sizes only grow between deletions, so a call before each deletion finds every peak. */
    void measure(Collection<PartitionFileWriter> writers) {
        Map<Long, Long> now = new HashMap<>(committed);
        writers.forEach(writer -> now.merge(writer.spec.result(), writer.bytes(), Long::sum));
        now.forEach((result, bytes) -> {
            if (peaks.size() < MAX_PEAKS || peaks.containsKey(result)) {
                peaks.merge(result, bytes, Math::max);
            }
        });
    }

    /** Returns each result's largest size since the previous call. */
    Map<Long, Long> takePeaks() {
        Map<Long, Long> taken = peaks;
        peaks = new HashMap<>();
        return taken;
    }

    long heapBytes() {
        return (long) PEAK_BYTES * peaks.size();
    }
}
