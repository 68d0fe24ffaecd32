package io.dovetail.api.net;

import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.Executor;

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

    static Loop of(EventExecutor executor) {
        return new NettyLoop(executor);
    }
}
