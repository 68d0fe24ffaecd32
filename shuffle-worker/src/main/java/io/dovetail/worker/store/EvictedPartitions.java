package io.dovetail.worker.store;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * The partitions that were written here and now are only in the bucket. They count against the quotas until they are
 * released, so that a quota also limits what a job costs in the bucket. Guarded by the epoch's lock.
 */
final class EvictedPartitions {
    static final int HEAP_BYTES = 96;

    private final Quotas.Account account;
    private final ResultSizes resultSizes;
    private final Map<Integer, Footprint> byNumber = new HashMap<>();

    EvictedPartitions(Quotas.Account account, ResultSizes resultSizes) {
        this.account = account;
        this.resultSizes = resultSizes;
    }

    /** The caller has already charged the quota. */
    void put(int number, Footprint footprint) {
        remove(number);
        byNumber.put(number, footprint);

        resultSizes.add(footprint, 1);
    }

    void remove(int number) {
        Footprint footprint = byNumber.remove(number);
        if (footprint != null) {

            account.add(footprint, -1);
            resultSizes.add(footprint, -1);
        }
    }

    Set<Integer> numbers() {
        return byNumber.keySet();
    }
}
