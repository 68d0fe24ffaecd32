package io.dovetail.it.poll;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Waits for what other processes do, with no library, since it also runs inside Flink's tasks. */
public final class Poll {
    private static final Duration INTERVAL = Duration.ofMillis(40);

    private Poll() {}

    /**
     * Returns once the condition holds.
     *
     * @throws AssertionError at the limit, naming what was awaited
     * @throws CancellationException if the thread is interrupted
     */
    public static void until(BooleanSupplier condition, Duration limit, Supplier<String> awaited) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (Thread.currentThread().isInterrupted()) {
                throw new CancellationException("Interrupted while waiting for " + awaited.get());
            }
            if (System.nanoTime() - start > limit.toNanos()) {
                throw new AssertionError("Waited " + limit.toSeconds() + " s for " + awaited.get());
            }
            LockSupport.parkNanos(INTERVAL.toNanos());
        }
    }
}
