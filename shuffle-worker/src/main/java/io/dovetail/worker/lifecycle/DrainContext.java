package io.dovetail.worker.lifecycle;

import io.dovetail.api.Endpoint;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The cluster operations of a drain or a restart. The futures may complete on any thread. */
public interface DrainContext {
    /** Lists the other workers that are not drained, whether or not they answer. A drain calls it throughout. */
    CompletableFuture<List<Endpoint>> workers();

    /** Runs once the data is safe. Completes when these workers have this one's job records, or fails saying why. */
    CompletableFuture<?> handOverRecords(Set<Long> staying);

    /** Tells the other workers of this one's current state. Completes once each was told, or has failed to answer. */
    CompletableFuture<?> announceState();
}
