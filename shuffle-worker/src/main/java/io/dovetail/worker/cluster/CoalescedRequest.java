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
    private final Supplier<CompletableFuture<T>> asking;
    private @Nullable CompletableFuture<T> open;

    /** The futures that {@code asking} returns must complete on the loop. */
    CoalescedRequest(Loop loop, Supplier<CompletableFuture<T>> asking) {
        this.loop = loop;
        this.asking = asking;
    }

    CompletableFuture<T> ask() {
        if (open == null) {
            CompletableFuture<T> answer = asking.get().whenCompleteAsync((value, failure) -> open = null, loop);
            open = loop.orTimeout(answer.copy(), TIMEOUT_MILLIS, TIMEOUT_MESSAGE);
        }
        return open;
    }
}
