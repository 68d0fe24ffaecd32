package io.dovetail.worker.replication;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterators;
import io.dovetail.api.net.Loop;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs copy tasks, four at a time. Repairs and a drain each have their own queue. Its loop owns it. */
public final class ReplicationQueue {
    private static final int MAX_TRANSFERS = 4;

    private final Loop loop;
    private final Function<CopyTask, CompletableFuture<Void>> copier;
    private final BiConsumer<CopyTask, @Nullable Throwable> onEnded;
    private final Map<Long, Iterator<CopyTask>> waiting = new LinkedHashMap<>();
    private final Map<CopyTask, CompletableFuture<Void>> running = new LinkedHashMap<>();
    /** {@code copier} starts a task, and stops it when its future is cancelled. {@code onEnded} runs on the loop. */
    public ReplicationQueue(
            Loop loop,
            Function<CopyTask, CompletableFuture<Void>> copier,
            BiConsumer<CopyTask, @Nullable Throwable> onEnded) {
        this.loop = loop;
        this.copier = copier;
        this.onEnded = onEnded;
    }

    /** Replaces the waiting tasks of a group. Groups take turns, and a task is taken only when it can start. */
    public void replace(long group, Iterator<CopyTask> tasks) {
        waiting.put(group, Iterators.filter(tasks, CopyTask::isStillStored));
        advance();
    }

    public Set<CopyTask> running() {
        return Collections.unmodifiableSet(running.keySet());
    }

    public boolean isIdle() {
        return running.isEmpty() && waiting.values().stream().noneMatch(Iterator::hasNext);
    }

    public void cancelAll() {
        waiting.clear();
        List.copyOf(running.values()).forEach(copy -> copy.cancel(false));
    }

    private void advance() {
        while (running.size() < MAX_TRANSFERS && !waiting.isEmpty()) {
            long group = waiting.keySet().iterator().next();
            Iterator<CopyTask> tasks = requireNonNull(waiting.remove(group));
            if (tasks.hasNext()) {
                waiting.put(group, tasks);
                start(tasks.next());
            }
        }
    }

    private void start(CopyTask task) {
        if (!running.containsKey(task)) {
            CompletableFuture<Void> copy = copier.apply(task);
            running.put(task, copy);
            copy.whenCompleteAsync(
                    (done, failure) -> {
                        running.remove(task);
                        onEnded.accept(task, failure);
                        advance();
                    },
                    loop);
        }
    }
}
