package io.dovetail.worker.lifecycle;

import io.dovetail.api.Endpoint;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The cluster operations of a drain, in the order of their first call. The futures may complete on any thread. */
public interface DrainContext {
    /** Lists the other workers, whether or not they answer. A drain calls it throughout. */
    CompletableFuture<List<Endpoint>> workers();

    /** Runs once the data is safe. Completes when these workers have this one's job records, or fails saying why. */
    CompletableFuture<?> handOverRecords(Set<Long> staying);

    /** Asks the other workers to forget this one. */
    CompletableFuture<?> unregister();
}
