package io.dovetail.worker.cluster;

import io.dovetail.api.net.Loop;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A request that overlapping scans share. No scan waits for a request that has already timed out, so a silent worker
 * neither accumulates requests nor slows every reply. For the loop only.
 */
final class CoalescedRequest<T> {
    static final long TIMEOUT_MILLIS = 1_300;
    static final String TIMEOUT_MESSAGE = "it did not answer in time";

    private final Loop loop;
    private final Supplier<CompletableFuture<T>> request;
    private @Nullable CompletableFuture<T> pending;

    /** The futures that {@code request} returns must complete on the loop. */
    CoalescedRequest(Loop loop, Supplier<CompletableFuture<T>> request) {
        this.loop = loop;
        this.request = request;
    }

    CompletableFuture<T> ask() {
        if (pending == null) {
            CompletableFuture<T> answer = request.get().whenCompleteAsync((value, failure) -> pending = null, loop);
            pending = loop.orTimeout(answer.copy(), TIMEOUT_MILLIS, TIMEOUT_MESSAGE);
        }
        return pending;
    }
}
