package io.dovetail.worker.store;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ToLongFunction;

/**
 * A limit that all epochs share, of which a named tenant may use three quarters. Usage only grows until the next
 * {@link #recount} finds what was freed. Thread-safe.
 */
final class TenantLimit {
    private final long limit;
    private Map<String, Long> byOwner = new HashMap<>();
    private long used;

    TenantLimit(long limit) {
        this.limit = limit;
    }

    long limitFor(String owner) {
        return owner.isEmpty() ? limit : limit - limit / 4;
    }

    boolean tryTake(String owner, long amount) {
        return tryTake(owner, amount, 0);
    }

    /** May exceed the limit by an eighth, for what existing jobs need in order to continue. */
    boolean tryTakeWithExcess(String owner, long amount) {
        return tryTake(owner, amount, limit / 8);
    }

    private synchronized boolean tryTake(String owner, long amount, long excess) {
        long owned = byOwner.getOrDefault(owner, 0L) + amount;
        if (used + amount > limit + excess || owned > limitFor(owner) + excess) {
            return false;
        }
        byOwner.put(owner, owned);
        used += amount;
        return true;
    }

    /** Returns the fraction of the limit that is in use. */
    double recount(Collection<EpochCatalog> epochs, ToLongFunction<EpochCatalog> amount) {
        Map<String, Long> counted = new HashMap<>();
        epochs.forEach(epoch -> counted.merge(epoch.owner(), amount.applyAsLong(epoch), Long::sum));
        synchronized (this) {
            byOwner = counted;
            used = counted.values().stream().mapToLong(Long::longValue).sum();
            return (double) used / limit;
        }
    }
}
