package io.dovetail.api.net;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;

/** A Netty event loop on the system's clock. */
record NettyLoop(EventExecutor executor) implements Loop {
    @Override
    public void execute(Runnable task) {
        tryExecute(task);
    }

    @Override
    public boolean tryExecute(Runnable task) {
        try {
            executor.execute(task);
            return true;
        } catch (RejectedExecutionException shutDown) {
            return false;
        }
    }

    @Override
    public Runnable schedule(long delayMillis, Runnable task) {
        try {
            // Netty swallows a scheduled task's exception, but logs that of a plain task.
            Future<?> scheduled = executor.schedule(() -> execute(task), delayMillis, MILLISECONDS);
            return () -> scheduled.cancel(false);
        } catch (RejectedExecutionException shutDown) {
            return () -> {};
        }
    }

    @Override
    public long millis() {
        return System.nanoTime() / 1_000_000;
    }
}
