package io.dovetail.worker.cluster;

import io.dovetail.api.net.Loop;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Something that surveys wait for. Those that overlap share one asking, and none waits for an asking that is overdue
 * already, so a silent worker neither piles up requests nor slows every reply. For the loop only.
 */
final class CoalescedRequest<T> {
    static final long PATIENCE_MILLIS = 1_300;

    private final Loop loop;
    private final Supplier<CompletableFuture<T>> asking;
    private @Nullable CompletableFuture<T> open;

    /** {@code asking} completes on the loop. */
    CoalescedRequest(Loop loop, Supplier<CompletableFuture<T>> asking) {
        this.loop = loop;
        this.asking = asking;
    }

    static SocketTimeoutException overdue() {
        return new SocketTimeoutException("it did not answer in time");
    }

    CompletableFuture<T> ask() {
        if (open != null) {
            return open;
        }
        CompletableFuture<T> answer = new CompletableFuture<>();
        open = answer;
        relay(loop, PATIENCE_MILLIS, asking.get(), answer, () -> open = null);
        return answer;
    }

    /** Passes an outcome on from the loop, unless the time is up first. {@code onOutcome} runs however late it is. */
    static <T> void relay(
            Loop loop, long millis, CompletableFuture<T> from, CompletableFuture<T> to, Runnable onOutcome) {
        Runnable cancelTimeout = loop.schedule(millis, () -> to.completeExceptionally(overdue()));
        from.whenCompleteAsync(
                (value, failure) -> {
                    onOutcome.run();
                    cancelTimeout.run();
                    if (failure == null) {
                        to.complete(value);
                    } else {
                        to.completeExceptionally(failure);
                    }
                },
                loop);
    }
}
