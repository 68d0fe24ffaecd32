package io.dovetail.worker.lifecycle;

import io.dovetail.api.net.Loop;
import java.util.concurrent.CompletableFuture;

/** Waits by a loop's clock. The methods are for that loop, and their futures complete on it and never fail. */
final class Waits {
    private Waits() {}

    static CompletableFuture<Void> atMost(Loop loop, long millis, CompletableFuture<?> event) {
        CompletableFuture<Void> over = new CompletableFuture<>();
        Runnable cancelTimeout = loop.schedule(millis, () -> over.complete(null));
        event.whenCompleteAsync(
                (value, failure) -> {
                    cancelTimeout.run();
                    over.complete(null);
                },
                loop);
        return over;
    }

    static CompletableFuture<Void> pause(Loop loop, long millis) {
        return atMost(loop, millis, new CompletableFuture<>());
    }
}
