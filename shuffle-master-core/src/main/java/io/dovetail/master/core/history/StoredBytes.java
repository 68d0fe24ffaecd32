package io.dovetail.master.core.history;

import io.dovetail.api.wire.LeaseMessages.ResultBytes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Sums the workers' latest sizes of a job's results, and keeps each result's largest sum. For the loop only. */
final class StoredBytes {
    private final Map<Long, List<ResultBytes>> byWorker = new HashMap<>();
    private final Map<Long, Long> totals = new HashMap<>();
    private final Map<Long, ResultStatistics> results = new HashMap<>();

    /** {@code key} is the result's number in the partitions' specs. */
    void track(long key, ResultStatistics result) {
        results.put(key, result);
    }

    void untrack(long key) {
        results.remove(key);
    }

    /** Replaces what the worker reported before. Returns whether a peak has grown. */
    boolean update(long workerId, List<ResultBytes> sizes) {
        byWorker.getOrDefault(workerId, List.of()).forEach(size -> add(size.result(), -size.bytes()));
        byWorker.put(workerId, sizes);
        byWorker.remove(workerId, List.of());
        boolean hasGrown = false;
        for (ResultBytes size : sizes) {
            long total = add(size.result(), size.bytes());
            ResultStatistics result = results.get(size.result());
            hasGrown |= result != null && result.onStored(total);
        }
        return hasGrown;
    }

    private long add(long key, long bytes) {
        long total = totals.merge(key, bytes, Long::sum);
        totals.remove(key, 0L);
        return total;
    }
}
