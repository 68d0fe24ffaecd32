package io.dovetail.master.core.registry;

import com.google.common.net.InetAddresses;
import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.net.ResolvedName;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Determines the address that tasks and peers get for a worker: the one that it advertises, or else the one that the
 * master uses. The master resolves an advertised name, since the name may resolve differently on the worker's host, or
 * not at all. For the loop only.
 */
final class AdvertisedAddress {
    private static final Logger LOG = LoggerFactory.getLogger(AdvertisedAddress.class);
    private static final long RESOLVE_MILLIS = 4_000;

    private final Runnable onAddress;
    private final Endpoint reachedAt;
    private final WorkerLocation location;
    private final @Nullable ResolvedName name;

    /** Null until the advertised name has resolved. */
    @Nullable
    Endpoint address;

    AdvertisedAddress(WorkerRegistry registry, Endpoint reachedAt, WorkerLocation location, Runnable onAddress) {
        this.onAddress = onAddress;
        this.reachedAt = reachedAt;
        this.location = location;
        this.name = location.advertised()
                .map(advertised ->
                        new ResolvedName(registry.client.network(), advertised, registry::now, RESOLVE_MILLIS))
                .orElse(null);
        this.address = name == null ? reachedAt.withZone(location.zone()) : null;
    }

    boolean isOf(Endpoint endpoint, WorkerLocation stated) {
        return reachedAt.equals(endpoint) && location.equals(stated);
    }

    /** Whether the first lookup has ended. */
    boolean hasBeenTried() {
        return name == null || name.hasBeenTried();
    }

    /** A name that stops resolving keeps its last address. */
    void refresh() {
        onAddress.run();
        if (name == null || !name.isDue()) {
            return;
        }
        boolean isFirst = !name.hasBeenTried();
        name.lookUp().whenComplete((found, failure) -> {
            if (failure == null && !found.isEmpty()) {
                choose(found);
                onAddress.run();
            } else if (isFirst) {
                String message =
                        "Dovetail worker {} advertises {}, which does not resolve here. It gets no partitions until it"
                                + " does; check its --advertise.";
                LOG.warn(message, reachedAt, location.advertised().orElseThrow());
            }
        });
    }

    private void choose(List<Endpoint> found) {
        Endpoint before = address;
        if (before != null && found.stream().anyMatch(each -> each.ip().equals(before.ip()))) {
            return;
        }
        Endpoint first = found.get(0);
        // Certificates are checked against the name, so a bare address keeps the one that led to the worker.
        boolean keepsName = InetAddresses.isInetAddress(first.name()) && !InetAddresses.isInetAddress(reachedAt.name());
        address = new Endpoint(keepsName ? reachedAt.name() : first.name(), first.ip(), first.port(), location.zone());
    }
}
