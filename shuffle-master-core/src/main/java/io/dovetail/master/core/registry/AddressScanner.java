package io.dovetail.master.core.registry;

import com.google.common.collect.Iterables;
import io.dovetail.api.Endpoint;
import io.dovetail.api.client.FallbackWorkers;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Looks beyond an epoch's usual addresses while one of its workers is away, since that may be back at another address.
 * New addresses are tried at once. All others are tried only while data is missing, and at a fixed rate.
 */
public final class AddressScanner {
    /** For each review, of which there are two a second. */
    private static final int NEW_PROBES = 32;

    private static final int MAX_OPEN_PROBES = 256;

    /** Most workers that go away are back where they were by then. */
    private static final long DELAY_MILLIS = 2_000;

    private static final long MIN_PASS_MILLIS = 5_000;

    private final WorkerRegistry registry;
    private final long epoch;
    private final Deque<Endpoint> unscanned = new ArrayDeque<>();

    /** With the time at which each began. */
    private final Map<Endpoint, Long> probes = new LinkedHashMap<>();

    private List<Endpoint> newAddresses = List.of();
    private long nextPassAt = Long.MAX_VALUE;

    AddressScanner(WorkerRegistry registry, long epoch) {
        this.registry = registry;
        this.epoch = epoch;
    }

    public void reconcile(boolean workerIsAway, boolean dataIsMissing) {
        long now = registry.now();
        newAddresses = workerIsAway ? registry.discovery().newAddresses() : List.of();
        probes.entrySet()
                .removeIf(probe -> registry.heartbeaterAt(probe.getKey()).wasTriedSince(probe.getValue()));
        if (!dataIsMissing) {
            unscanned.clear();
            nextPassAt = Long.MAX_VALUE;
            return;
        }
        if (nextPassAt == Long.MAX_VALUE) {
            nextPassAt = now + DELAY_MILLIS;
        }
        if (unscanned.isEmpty() && now >= nextPassAt) {
            Set<Endpoint> listed = registry.discovery().addresses();
            unscanned.addAll(FallbackWorkers.of(epoch, listed, listed.size()));
            nextPassAt = now + MIN_PASS_MILLIS;
        }
        for (int i = 0; i < NEW_PROBES && !unscanned.isEmpty() && probes.size() < MAX_OPEN_PROBES; i++) {
            probes.putIfAbsent(unscanned.remove(), now);
        }
    }

    /** Where to look now. */
    Iterable<Endpoint> addresses() {
        return Iterables.concat(newAddresses, probes.keySet());
    }
}
