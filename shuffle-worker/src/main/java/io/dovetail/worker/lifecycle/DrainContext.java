package io.dovetail.worker.lifecycle;

import io.dovetail.api.Endpoint;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The cluster operations of a drain, which calls {@link #workers} throughout, {@link #handOverRecords} once the data is
 * safe, and {@link #unregister} last. The futures may complete on any thread.
 */
public interface DrainContext {
    /** Lists the other workers, whether or not they answer. */
    CompletableFuture<List<Endpoint>> workers();

    /** Completes once workers with these ids have stored this worker's job records, or fails with the reason. */
    CompletableFuture<?> handOverRecords(Set<Long> staying);

    /** Asks the other workers to forget this one. */
    CompletableFuture<?> unregister();
}
