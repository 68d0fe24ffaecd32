package io.dovetail.spark.driver;

import io.dovetail.api.Threads;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.history.JobRecorder;
import io.dovetail.master.core.model.LostPartition;
import io.dovetail.spark.rpc.DriverMessages.ReadFailed;
import io.dovetail.spark.rpc.DriverMessages.Verdict;
import io.dovetail.spark.rpc.MapAttempt;
import io.dovetail.spark.rpc.MapLocations;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.spark.scheduler.MapStatus;

/**
 * Takes lost map outputs from Spark's scheduler before any reader fails for them, so that one retry of a stage makes
 * all of them again. It works on a thread of its own, since Spark's tracker may block. Any thread may call it.
 */
final class LossHandler implements AutoCloseable {
    /**
     * Before 4.1, Spark checks whether an indeterminate stage can be undone only for the first of a stage's fetch failures
     * within 200 ms. A lost worker fails the readers of a join's other input at the same moment.
     */
    private static final Executor AFTER_OTHER_FAILURES = CompletableFuture.delayedExecutor(2, TimeUnit.SECONDS);

    private final ExecutorService thread = Threads.newPool("dovetail-losses", 1, Integer.MAX_VALUE);
    private final JobCoordinator job;
    private final JobRecorder recorder;
    private final ShuffleRegistry shuffles;
    private final MapOutputs outputs;
    private final boolean mayFallBack;

    LossHandler(
            JobCoordinator job,
            JobRecorder recorder,
            ShuffleRegistry shuffles,
            MapOutputs outputs,
            boolean mayFallBack) {
        this.job = job;
        this.recorder = recorder;
        this.shuffles = shuffles;
        this.outputs = outputs;
        this.mayFallBack = mayFallBack;
    }

    CompletableFuture<Void> onLost(List<LostPartition> lost) {
        return CompletableFuture.runAsync(() -> unregister(lost, Set.of()), thread);
    }

    private void unregister(List<LostPartition> lost, Set<Integer> alsoInShuffles) {
        Set<Integer> shuffleIds = new HashSet<>(alsoInShuffles);
        List<LostPartition> wereLive = new ArrayList<>();
        for (LostPartition partition : lost) {
            MapAttempt attempt = MapAttempt.decode(partition.name());
            if (shuffles.drop(attempt.shuffleId(), attempt.taskId()).isPresent()) {
                shuffleIds.add(attempt.shuffleId());
                wereLive.add(partition);
            }
        }
        recorder.onLost(wereLive);
        outputs.remove(shuffleIds, this::isLost);
    }

    private boolean isLost(int shuffleId, MapStatus status) {
        return MapLocations.isOnWorkers(status.location())
                && !shuffles.isLive(shuffleId, MapLocations.partitionOf(status.mapId()));
    }

    /** Checks all statuses of the shuffle again, since Spark may have registered one after its partition was lost. */
    CompletableFuture<Verdict> onReadFailed(ReadFailed failure) {
        // With a fallback, the application can go on without any worker, if it makes their data again.
        CompletableFuture<List<LostPartition>> onAllWorkers =
                mayFallBack ? job.loseAllIfNoWorkerAnswers() : CompletableFuture.completedFuture(List.of());
        return onAllWorkers
                .thenApplyAsync(lost -> judge(failure, lost), thread)
                .thenCompose(verdict -> verdict == Verdict.TO_BE_NAMED
                        ? CompletableFuture.supplyAsync(() -> verdict, AFTER_OTHER_FAILURES)
                        : CompletableFuture.completedFuture(verdict));
    }

    private Verdict judge(ReadFailed failure, List<LostPartition> lost) {
        int shuffleId = failure.shuffleId();
        shuffles.taskOf(shuffleId, failure.unreadable()).ifPresent(task -> onUnreadable(failure, task));
        unregister(lost, Set.of(shuffleId));
        if (shuffles.areLive(shuffleId, failure.partitions())) {
            return Verdict.NOT_LOST;
        }
        outputs.refreshExecutors(shuffleId);
        if (!outputs.needsFetchFailure(shuffleId)) {
            return Verdict.DROPPED;
        }
        outputs.prepareFetchFailure(shuffleId, this::isLost);
        return Verdict.TO_BE_NAMED;
    }

    private void onUnreadable(ReadFailed failure, long task) {
        shuffles.drop(failure.shuffleId(), task).ifPresent(partition -> {
            job.release(partition);
            // The record counts a loss by its shuffle, whichever map it was.
            byte[] name = new MapAttempt(failure.shuffleId(), 0, task).encode();
            recorder.onLost(List.of(new LostPartition(name, "", failure.cause())));
        });
    }

    /** Spark itself keeps an executor's outputs once storage counts as reliable, even those that stayed local. */
    void onExecutorRemoved(String executorId) {
        thread.execute(() -> outputs.remove(
                outputs.shuffleIds(),
                (shuffleId, status) -> status.location().executorId().equals(executorId)));
    }

    @Override
    public void close() {
        thread.shutdown();
    }
}
