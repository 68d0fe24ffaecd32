package io.dovetail.api.block;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runs short steps on {@link CodecThreads}, and returns their results in order. The caller runs every step that no
 * thread has begun by the time it is needed, so it never waits for a queue. One thread at a time uses it.
 */
public final class WorkAhead<T> {
    private final CodecThreads threads;
    private final Deque<Step<T>> steps = new ArrayDeque<>();

    public WorkAhead(CodecThreads threads) {
        this.threads = threads;
    }

    public int size() {
        return steps.size();
    }

    public void submit(Callable<T> work) {
        Step<T> step = new Step<>(work);
        steps.add(step);
        threads.offer(step);
    }

    /** Returns the result of the oldest step, or throws its failure. */
    public T take() throws IOException {
        Step<T> oldest = steps.getFirst();
        for (Iterator<Step<T>> later = steps.iterator(); !oldest.result.isDone() && later.hasNext(); ) {
            later.next().run();
        }
        try {
            return requireNonNull(Uninterruptibles.getUninterruptibly(steps.removeFirst().result));
        } catch (ExecutionException e) {
            Throwable cause = requireNonNull(e.getCause());
            Throwables.throwIfInstanceOf(cause, IOException.class);
            Throwables.throwIfUnchecked(cause);
            throw new IllegalStateException(cause);
        }
    }

    /** Drops all steps. When it returns, none is running, so the caller may free the memory that they use. */
    public void cancel() {
        List<Step<T>> begun =
                steps.stream().filter(step -> step.work.getAndSet(null) == null).toList();
        steps.clear();
        begun.forEach(step -> step.result.handle((value, failure) -> true).join());
    }

    private static final class Step<T> implements Runnable {
        /** Whoever takes this out runs it or drops it. */
        final AtomicReference<@Nullable Callable<T>> work;

        final CompletableFuture<T> result = new CompletableFuture<>();

        Step(Callable<T> work) {
            this.work = new AtomicReference<>(work);
        }

        @Override
        public void run() {
            Callable<T> taken = work.getAndSet(null);
            if (taken != null) {
                try {
                    result.complete(taken.call());
                } catch (Throwable e) {
                    result.completeExceptionally(e);
                }
            }
        }
    }
}
