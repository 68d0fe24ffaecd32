package io.dovetail.master.core.registry;

import com.google.common.collect.Sets;
import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.net.Network;
import io.dovetail.api.net.ResolvedName;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Resolves the names in {@code dovetail.workers} every few seconds. For the loop only. */
public final class WorkerDiscovery {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerDiscovery.class);
    private static final long RESOLVE_MILLIS = 2_000;
    private static final int MAX_NEW_ADDRESSES = 16;

    public final List<WorkerAddress> names;
    private final List<ResolvedName> resolved;
    private final Deque<Endpoint> newAddresses = new ArrayDeque<>();
    private Set<Endpoint> addresses = Set.of();
    private boolean stale;
    private long version;
    private int untried;

    WorkerDiscovery(LongSupplier clock, Network network, List<WorkerAddress> names) {
        this.names = names;
        this.resolved = names.stream()
                .map(name -> new ResolvedName(network, name, clock, RESOLVE_MILLIS))
                .toList();
        this.untried = names.size();
    }

    public Set<Endpoint> addresses() {
        if (stale) {
            stale = false;
            addresses = new LinkedHashSet<>();
            resolved.forEach(name -> addresses.addAll(name.endpoints()));
        }
        return addresses;
    }

    /** Grows with each change of the addresses. */
    public long version() {
        return version;
    }

    /** The last few addresses that appeared after the start. A restarted worker is likely to be at one of them. */
    List<Endpoint> newAddresses() {
        return newAddresses.stream().filter(addresses()::contains).toList();
    }

    /** Whether each name has resolved or failed once. */
    boolean hasTriedAll() {
        return untried == 0;
    }

    void resolveIfDue() {
        resolved.stream().filter(ResolvedName::isDue).forEach(this::resolve);
    }

    private void resolve(ResolvedName name) {
        boolean isFirst = !name.hasBeenTried();
        Set<Endpoint> before = Set.copyOf(name.endpoints());
        name.lookUp().whenComplete((found, failure) -> {
            if (failure == null) {
                update(before, new LinkedHashSet<>(found), isFirst);
            } else if (isFirst) {
                LOG.warn("{} in dovetail.workers does not resolve yet.", name.name());
            }
            untried -= isFirst ? 1 : 0;
        });
    }

    private void update(Set<Endpoint> before, Set<Endpoint> found, boolean isFirst) {
        if (found.equals(before)) {
            return;
        }
        if (!isFirst) {
            newAddresses.removeAll(Sets.difference(before, found));
            newAddresses.addAll(Sets.difference(found, before));
            while (newAddresses.size() > MAX_NEW_ADDRESSES) {
                newAddresses.remove();
            }
        }
        stale = true;
        version++;
    }
}
