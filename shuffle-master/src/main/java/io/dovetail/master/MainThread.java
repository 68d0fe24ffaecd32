package io.dovetail.master;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** A JobMaster's main thread. The executor is empty if the plugin cannot reach it, of which it has warned. */
record MainThread(Optional<Executor> executor) {
    /** A JobMaster that has stopped drops what is sent to its main thread. */
    private static final long TIMEOUT_SECONDS = 10;

    <T> CompletableFuture<T> call(Supplier<CompletableFuture<T>> call) {
        if (executor.isEmpty()) {
            return CompletableFuture.failedFuture(
                    new IllegalStateException("the JobMaster's main thread is not accessible"));
        }
        return CompletableFuture.completedFuture(call)
                .thenComposeAsync(Supplier::get, executor.get())
                .orTimeout(TIMEOUT_SECONDS, SECONDS);
    }

    /**
     * Returns a future that is complete now, or else completes on the main thread. A failure always comes in a later
     * turn, as Flink may be in a loop over tasks that failing the job would cancel.
     */
    <T> CompletableFuture<T> deliver(CompletableFuture<T> future) {
        // Unlike thenApplyAsync, this takes a failure to that thread too.
        return future.isDone() && !future.isCompletedExceptionally()
                ? future
                : future.whenCompleteAsync((value, failure) -> {}, executor.orElse(Runnable::run));
    }
}
