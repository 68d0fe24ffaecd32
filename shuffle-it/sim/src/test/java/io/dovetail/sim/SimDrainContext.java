package io.dovetail.sim;

import io.dovetail.api.Endpoint;
import io.dovetail.worker.lifecycle.DrainContext;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The drain context of a worker that has the service's name in {@code --peers}. Simulated workers keep no history. */
record SimDrainContext(SimNetwork network) implements DrainContext {
    @Override
    public CompletableFuture<List<Endpoint>> workers() {
        return CompletableFuture.completedFuture(network.listed());
    }

    @Override
    public CompletableFuture<?> handOverRecords(Set<Long> staying) {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<?> announceState() {
        return CompletableFuture.completedFuture(null);
    }
}
