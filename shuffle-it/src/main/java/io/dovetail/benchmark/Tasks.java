package io.dovetail.benchmark;

import com.google.common.base.Stopwatch;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs numbered tasks on a few threads, as slots do. */
final class Tasks {
    interface Task {
        void run(int number) throws Exception;
    }

    private Tasks() {}

    /** Returns the seconds that all of them took, or throws the first failure. */
    static double run(int count, int slots, Task task) throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newFixedThreadPool(slots);
        try {
            CompletionService<Boolean> finished = new ExecutorCompletionService<>(threads);
            AtomicInteger next = new AtomicInteger();
            Stopwatch watch = Stopwatch.createStarted();
            for (int slot = 0; slot < slots; slot++) {
                finished.submit(() -> {
                    for (int number = next.getAndIncrement(); number < count; number = next.getAndIncrement()) {
                        task.run(number);
                    }
                    return true;
                });
            }
            for (int slot = 0; slot < slots; slot++) {
                finished.take().get();
            }
            return Samples.seconds(watch);
        } finally {
            threads.shutdownNow();
        }
    }
}
