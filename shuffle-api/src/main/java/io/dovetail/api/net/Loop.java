package io.dovetail.api.net;

import io.netty.util.concurrent.EventExecutor;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One thread and its clock. State that belongs to a loop is touched only by its tasks, which never block. */
public interface Loop extends Executor {
    /** Runs the task later, never inside this call. A loop that has shut down drops it. */
    @Override
    void execute(Runnable task);

    /** Like {@link #execute}, but tells a caller who owns a resource whether the task will run. */
    boolean tryExecute(Runnable task);

    /** Returns an action that cancels the task. */
    Runnable schedule(long delayMillis, Runnable task);

    /** Monotonic; only differences have a meaning. */
    long millis();

    /** Starts an asynchronous step on this loop. For any thread. */
    default <T> CompletableFuture<T> submit(Supplier<CompletableFuture<T>> step) {
        return CompletableFuture.completedFuture(step).thenComposeAsync(Supplier::get, this);
    }

    /** Like {@link CompletableFuture#orTimeout}, on this loop's clock and with a {@link SocketTimeoutException}. */
    default <T> CompletableFuture<T> orTimeout(CompletableFuture<T> future, long millis, String message) {
        Runnable cancel = schedule(millis, () -> future.completeExceptionally(new SocketTimeoutException(message)));
        future.whenComplete((value, failure) -> cancel.run());
        return future;
    }

    /** Like {@link CompletableFuture#completeOnTimeout}, on this loop's clock. */
    default <T> CompletableFuture<T> completeOnTimeout(CompletableFuture<T> future, @Nullable T value, long millis) {
        Runnable cancel = schedule(millis, () -> future.complete(value));
        future.whenComplete((result, failure) -> cancel.run());
        return future;
    }

    /** Completes on this loop when the event has succeeded or failed, or the time is up. Leaves the event alone. */
    default CompletableFuture<Void> awaitAtMost(long millis, CompletableFuture<?> event) {
        return completeOnTimeout(event.handleAsync((value, failure) -> null, this), null, millis);
    }

    default CompletableFuture<Void> delay(long millis) {
        return completeOnTimeout(new CompletableFuture<>(), null, millis);
    }

    static Loop of(EventExecutor executor) {
        return new NettyLoop(executor);
    }
}
