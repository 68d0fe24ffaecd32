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
 * Probes further addresses while a worker of an epoch is unreachable, since it may have restarted at another address.
 * New addresses are probed at once. Others are probed at a fixed rate, and only if data is missing. For the loop
 * only.
 */
final class AddressScanner {
    /** Probes started by each call of {@link #reconcile}, which runs twice a second. */
    private static final int NEW_PROBES = 32;

    private static final int MAX_OPEN_PROBES = 256;

    /** Most workers that become unreachable are back at the same address within this time. */
    private static final long DELAY_MILLIS = 2_000;

    private static final long MIN_PASS_MILLIS = 5_000;

    private final WorkerRegistry registry;
    private final long epoch;
    private final Deque<Endpoint> unscanned = new ArrayDeque<>();

    /** The start time of each open probe. */
    private final Map<Endpoint, Long> probes = new LinkedHashMap<>();

    private List<Endpoint> newAddresses = List.of();
    private long nextPassAt = Long.MAX_VALUE;

    AddressScanner(WorkerRegistry registry, long epoch) {
        this.registry = registry;
        this.epoch = epoch;
    }

    void reconcile(boolean workerIsAway, boolean dataIsMissing) {
        long now = registry.now();
        newAddresses = workerIsAway ? registry.discovery.newAddresses() : List.of();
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
            Set<Endpoint> listed = registry.discovery.addresses();
            unscanned.addAll(FallbackWorkers.of(epoch, listed, listed.size()));
            nextPassAt = now + MIN_PASS_MILLIS;
        }
        for (int i = 0; i < NEW_PROBES && !unscanned.isEmpty() && probes.size() < MAX_OPEN_PROBES; i++) {
            probes.putIfAbsent(unscanned.remove(), now);
        }
    }

    /** The addresses that should get heartbeats now. */
    Iterable<Endpoint> addresses() {
        return Iterables.concat(newAddresses, probes.keySet());
    }
}
