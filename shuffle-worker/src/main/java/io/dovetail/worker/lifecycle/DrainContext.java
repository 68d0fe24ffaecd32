package io.dovetail.worker.lifecycle;

import io.dovetail.api.Endpoint;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** What a worker that leaves needs from beyond its data path. The futures may complete on any thread. */
public interface DrainContext {
    /** The other workers, whether or not they answer. */
    CompletableFuture<List<Endpoint>> workers();

    /** Completes once workers with these ids keep this one's records of jobs, or fails with the reason why not. */
    CompletableFuture<?> handOverRecords(Set<Long> staying);

    /** Asks the other workers to forget this one. */
    CompletableFuture<?> unregister();
}
