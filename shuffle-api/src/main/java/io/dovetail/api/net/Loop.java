package io.dovetail.api.net;

import io.netty.util.concurrent.EventExecutor;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An event loop and its clock. Only the loop's tasks touch state that is confined to it, and they never block. */
public interface Loop extends Executor {
    /** Runs the task later, never inside this call. A loop that has shut down drops it. */
    @Override
    void execute(Runnable task);

    /** Like {@link #execute}, but returns whether the task will run, so that the caller can free its resources. */
    boolean tryExecute(Runnable task);

    /** Returns an action that cancels the task. */
    Runnable schedule(long delayMillis, Runnable task);

    /** Returns a monotonic time, of which only differences are meaningful. */
    long millis();

    /** Starts an asynchronous step on this loop. Any thread may call it. */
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

    /** Completes on this loop when the event completes in any way, or after the timeout. The event is not changed. */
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
