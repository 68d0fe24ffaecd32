package io.dovetail.api.net;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.WorkerAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/**
 * The addresses of one host name. One lookup runs at a time, and a failed one keeps the last answer, so that workers
 * stay reachable during an outage of DNS. Confined to the network's loop, except for {@link #endpoints}.
 */
public final class ResolvedName {
    private final Network network;
    private final WorkerAddress name;
    private final LongSupplier clock;
    private final long refreshMillis;
    private CompletableFuture<List<Endpoint>> lookup = CompletableFuture.completedFuture(List.of());
    private volatile List<Endpoint> endpoints = List.of();
    private String problem = "the name lookup has not answered";
    private long dueAt = Long.MIN_VALUE;

    public ResolvedName(Network network, WorkerAddress name, LongSupplier clock, long refreshMillis) {
        this.network = network;
        this.name = name;
        this.clock = clock;
        this.refreshMillis = refreshMillis;
    }

    public WorkerAddress name() {
        return name;
    }

    public List<Endpoint> endpoints() {
        return endpoints;
    }

    /** Says why {@link #endpoints} is empty. */
    public String problem() {
        return problem;
    }

    /** Whether a lookup has succeeded or failed yet. */
    public boolean hasBeenTried() {
        return dueAt != Long.MIN_VALUE;
    }

    public boolean isDue() {
        return lookup.isDone() && clock.getAsLong() >= dueAt;
    }

    /** Starts a lookup, or joins the running one. */
    public CompletableFuture<List<Endpoint>> lookUp() {
        if (lookup.isDone()) {
            lookup = network.resolve(name).whenComplete((found, failure) -> {
                dueAt = clock.getAsLong() + refreshMillis;
                if (failure == null) {
                    endpoints = found;
                } else {
                    problem = Failures.describe(failure);
                }
            });
        }
        return lookup;
    }
}
