package io.dovetail.worker.server;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** Counts durations in fixed buckets, without a lock. Thread-safe. */
public final class LatencyHistogram {
    /** The upper bounds of the buckets. One more bucket takes the longer durations. */
    public static final List<Long> BOUNDS_MILLIS =
            List.of(1L, 5L, 10L, 25L, 50L, 100L, 250L, 500L, 1_000L, 2_500L, 5_000L, 10_000L, 30_000L, 60_000L);

    private final List<LongAdder> counts =
            Stream.generate(LongAdder::new).limit(BOUNDS_MILLIS.size() + 1).toList();
    private final LongAdder sumMillis = new LongAdder();

    LatencyHistogram() {}

    void observe(long millis) {
        int found = Collections.binarySearch(BOUNDS_MILLIS, millis);
        counts.get(found >= 0 ? found : -found - 1).increment();
        sumMillis.add(millis);
    }

    /** Returns the count of each bucket alone. */
    public long[] counts() {
        return counts.stream().mapToLong(LongAdder::sum).toArray();
    }

    public long sumMillis() {
        return sumMillis.sum();
    }
}
