package io.dovetail.master.core.registry;

import com.google.common.collect.Sets;
import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.net.Network;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the operator's list resolves to, looked up again and again. */
public final class WorkerDiscovery {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerDiscovery.class);
    private static final long RESOLVE_MILLIS = 2_000;
    private static final int MAX_ARRIVALS = 16;

    private final WorkerRegistry fleet;
    private final Network network;
    private final List<Seed> seeds;
    private final Deque<Endpoint> arrivals = new ArrayDeque<>();
    private Set<Endpoint> addresses = Set.of();
    private boolean stale;
    private long version;
    private int untried;

    WorkerDiscovery(WorkerRegistry fleet, Network network, List<WorkerAddress> names) {
        this.fleet = fleet;
        this.network = network;
        this.seeds = names.stream().map(Seed::new).toList();
        this.untried = seeds.size();
    }

    void resolveIfDue() {
        seeds.forEach(Seed::resolveIfDue);
    }

    public Set<Endpoint> addresses() {
        if (stale) {
            stale = false;
            addresses = new LinkedHashSet<>();
            seeds.forEach(seed -> addresses.addAll(seed.endpoints));
        }
        return addresses;
    }

    /** Grows with each change of the addresses. */
    public long version() {
        return version;
    }

    /** The last few addresses that came after the start, which is where a restarted worker is likely to be. */
    List<Endpoint> arrivals() {
        return arrivals.stream().filter(addresses()::contains).toList();
    }

    /** Whether each name has resolved or failed once. */
    boolean hasTriedAll() {
        return untried == 0;
    }

    private final class Seed {
        final WorkerAddress name;
        Set<Endpoint> endpoints = Set.of();
        long dueAt;
        boolean tried;

        Seed(WorkerAddress name) {
            this.name = name;
        }

        /** A name that stops resolving keeps its last addresses, so an outage of DNS is not one of the workers. */
        void resolveIfDue() {
            if (fleet.now() < dueAt) {
                return;
            }
            dueAt = Long.MAX_VALUE;
            network.resolve(name).whenComplete((found, failure) -> {
                if (failure == null) {
                    update(new LinkedHashSet<>(found));
                } else if (!tried) {
                    LOG.warn("{} in dovetail.workers does not resolve yet.", name);
                }
                untried -= tried ? 0 : 1;
                tried = true;
                dueAt = fleet.now() + RESOLVE_MILLIS;
            });
        }

        private void update(Set<Endpoint> found) {
            if (found.equals(endpoints)) {
                return;
            }
            if (tried) {
                arrivals.removeIf(address -> endpoints.contains(address) && !found.contains(address));
                arrivals.addAll(Sets.difference(found, endpoints));
                while (arrivals.size() > MAX_ARRIVALS) {
                    arrivals.remove();
                }
            }
            endpoints = found;
            stale = true;
            version++;
        }
    }
}
