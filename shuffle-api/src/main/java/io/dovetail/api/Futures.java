package io.dovetail.api;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** Operations that {@link CompletableFuture} lacks. Timeouts are on {@code Loop}, whose clock tests can drive. */
public final class Futures {
    private Futures() {}

    public static CompletableFuture<Void> allOf(Stream<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Completes {@code target} as {@code source} completes, and returns it. */
    public static <T> CompletableFuture<T> forward(CompletableFuture<? extends T> source, CompletableFuture<T> target) {
        source.whenComplete((value, failure) -> {
            if (failure == null) {
                target.complete(value);
            } else {
                target.completeExceptionally(failure);
            }
        });
        return target;
    }

    /** Runs a task that may block. Running out of direct memory fails the future and not the thread. */
    public static <T> CompletableFuture<T> callOn(Executor executor, Callable<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        executor.execute(() -> {
            try {
                result.complete(task.call());
            } catch (Exception | OutOfMemoryError e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }
}
