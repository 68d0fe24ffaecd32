package io.dovetail.worker.objectstore;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Aborts HTTP requests that stop moving bytes. The SDK's own time limits interrupt the calling thread, which would close
 * a file that the thread is reading for every other user too. They also leave out a response's body. Thread-safe.
 */
final class StallWatchdog implements AutoCloseable {
    /** A request that is not finished must move this much in each period. */
    private static final int MIN_BYTES = 64 * 1024;

    final Duration period;
    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, new DefaultThreadFactory("dovetail-bucket-timer", true));

    @SuppressWarnings("ThreadLocalUsage") // Each watch removes its value, and tests have several watchdogs.
    private final ThreadLocal<@Nullable Watch> current = new ThreadLocal<>();

    StallWatchdog(Duration period) {
        this.period = period;
        timer.setRemoveOnCancelPolicy(true);
        timer.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    }

    /** Starts the calling thread's watch, if it has one, for a request that is about to be sent. */
    void begin(Runnable abort) {
        Watch watch = current.get();
        if (watch != null) {
            watch.begin(abort);
        }
    }

    /** Watches this thread's next request. The same thread closes the result. */
    Watch watch() {
        Watch watch = new Watch();
        current.set(watch);
        return watch;
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }

    final class Watch implements AutoCloseable {
        private final AtomicLong bytes = new AtomicLong();
        private Future<?> checks = completedFuture(null);
        private volatile boolean hasAborted;

        private void begin(Runnable abort) {
            Runnable check = () -> {
                if (bytes.getAndSet(0) < MIN_BYTES) {
                    hasAborted = true;
                    abort.run();
                }
            };
            checks.cancel(false);
            checks = timer.scheduleWithFixedDelay(check, period.toMillis(), period.toMillis(), TimeUnit.MILLISECONDS);
        }

        void onMoved(int count) {
            bytes.addAndGet(count);
        }

        boolean hasAborted() {
            return hasAborted;
        }

        @Override
        public void close() {
            checks.cancel(false);
            current.remove();
        }
    }
}
