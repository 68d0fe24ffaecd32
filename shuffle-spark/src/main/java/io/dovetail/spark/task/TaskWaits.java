package io.dovetail.spark.task;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.dovetail.api.Failures;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import org.apache.spark.TaskContext;

/** Waits on a task's thread. Spark may kill a task without interrupting that thread, so each wait checks for a kill. */
final class TaskWaits {
    private static final long CHECK_MILLIS = 100;

    private TaskWaits() {}

    static <T> T get(Future<T> future, TaskContext task) throws IOException {
        while (true) {
            try {
                return future.get(CHECK_MILLIS, MILLISECONDS);
            } catch (TimeoutException e) {
                task.killTaskIfInterrupted();
            } catch (InterruptedException e) {
                throw interrupted();
            } catch (ExecutionException e) {
                throw new IOException(Failures.describe(requireNonNull(e.getCause())), e.getCause());
            }
        }
    }

    /** Takes all permits, once there is one. */
    static void acquire(Semaphore signal, TaskContext task) throws IOException {
        try {
            while (!signal.tryAcquire(CHECK_MILLIS, MILLISECONDS)) {
                task.killTaskIfInterrupted();
            }
            signal.drainPermits();
        } catch (InterruptedException e) {
            throw interrupted();
        }
    }

    private static IOException interrupted() {
        Thread.currentThread().interrupt();
        return new InterruptedIOException("Interrupted while waiting for Dovetail");
    }
}
