package io.dovetail.worker.lifecycle;

import com.google.common.collect.Iterators;
import com.google.common.collect.Maps;
import io.dovetail.api.Failures;
import io.dovetail.api.Futures;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.common.ConnectionProblem;
import io.dovetail.worker.lifecycle.DrainPlan.Destination;
import io.dovetail.worker.replication.CopyTask;
import io.dovetail.worker.replication.ReplicaTransfer;
import io.dovetail.worker.replication.ReplicationQueue;
import io.dovetail.worker.server.WorkerContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjLongConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Scans, plans and copies in rounds until no data needs this worker. It deletes nothing. For the loop only. */
final class DrainTask {

    private static final long ROUND_MILLIS = 1_000;
    private static final long BACKOFF_MILLIS = 5_000;

    private record Failure(long time, String why) {}

    private final WorkerContext context;
    private final DrainContext cluster;
    private final ObjLongConsumer<DrainBacklog> onProgress;
    private final Runnable onDone;
    private final Loop loop;
    private final ReplicaScanner scanner;
    private final ReplicationQueue queue;

    private final List<CopyTask> endedDuringScan = new ArrayList<>();
    private final Map<Destination, Failure> failures = new HashMap<>();
    private Runnable cancelNextRound = () -> {};
    private String recordsBlockedReason = "";
    private long movedBytes;
    private boolean inRound;
    private boolean recordsMoved;
    private boolean stopped;

    /** {@code onProgress} receives the backlog and the bytes copied so far. */
    DrainTask(WorkerContext context, DrainContext cluster, ObjLongConsumer<DrainBacklog> onProgress, Runnable onDone) {
        this.context = context;
        this.cluster = cluster;
        this.onProgress = onProgress;
        this.onDone = onDone;
        this.loop = context.loop();
        this.queue = new ReplicationQueue(loop, this::copy, this::onEnded);
        this.scanner = new ReplicaScanner(context, cluster);
    }

    void stop() {
        stopped = true;
        cancelNextRound.run();
        queue.cancelAll();
        context.store().bucket().ifPresent(bucket -> bucket.drain(Map.of()));
    }

    /** Starts the drain or its next round. The worker must have stopped taking partitions. */
    void beginRound() {
        if (inRound || stopped) {
            return;
        }
        inRound = true;
        cancelNextRound.run();
        endedDuringScan.clear();
        scanner.ask().thenAccept(round -> loop.execute(() -> onScanned(round)));
    }

    private void endRound(long pauseMillis) {
        inRound = false;
        if (!stopped) {
            cancelNextRound = loop.schedule(pauseMillis, this::beginRound);
        }
    }

    private void onScanned(ReplicaScanner.Round round) {
        if (stopped) {
            return;
        }
        List<CopyTask> unscanned = new ArrayList<>(queue.running());
        unscanned.addAll(endedDuringScan);
        failures.values().removeIf(failure -> loop.millis() - failure.time > BACKOFF_MILLIS);
        DrainPlan plan = new DrainPlan(context, round, unscanned, Maps.transformValues(failures, Failure::why));
        context.store().bucket().ifPresent(bucket -> bucket.drain(plan.uploads));
        if (!plan.isComplete()) {
            onProgress.accept(plan.backlog(), movedBytes);
            queue.replace(
                    0, Iterators.filter(plan.tasks.iterator(), task -> !failures.containsKey(Destination.of(task))));
            endRound(queue.isIdle() && !endedDuringScan.isEmpty() ? 0 : ROUND_MILLIS);
            return;
        }
        queue.replace(0, Collections.emptyIterator());
        if (recordsMoved) {
            onProgress.accept(DrainBacklog.NONE, movedBytes);
            stop();
            onDone.run();
        } else {
            onProgress.accept(DrainBacklog.NONE.withBlockedReason(recordsBlockedReason), movedBytes);
            moveRecords(round);
        }
    }

    /** Transfers the epoch's lease, and then the partition. Cancelling the future stops the transfer. */
    private CompletableFuture<Void> copy(CopyTask task) {
        ShuffleClient client = context.clientForDataOf(task.epoch());
        CompletableFuture<Void> copy = new CompletableFuture<>();
        TransferLease lease = new TransferLease(task.epoch().id(), task.epoch().leaseState());
        CompletableFuture<Void> copied = client.call(task.target(), lease, Done.class)
                .thenCompose(done -> {
                    if (copy.isDone()) {
                        return copy;
                    }
                    CompletableFuture<Void> transfer = new ReplicaTransfer(context.store(), client, task).start();
                    copy.whenComplete((nothing, failure) -> transfer.cancel(false));
                    return transfer;
                });
        return Futures.forward(copied, copy);
    }

    private void onEnded(CopyTask task, @Nullable Throwable failure) {

        if (failure == null) {
            movedBytes += task.partition().bytes();
            endedDuringScan.add(task);
        } else if (task.isStillStored()) {
            failures.put(
                    Destination.of(task),
                    new Failure(loop.millis(), ConnectionProblem.of(failure).text()));
        }
        if (queue.isIdle() && failure == null) {
            beginRound();
        }
    }

    /** Hands over the job records. That may take long, so one more round checks the data afterwards. */
    private void moveRecords(ReplicaScanner.Round round) {
        Set<Long> staying = round.peers().stream()
                .filter(worker -> worker.stays)
                .map(worker -> worker.id)
                .collect(Collectors.toSet());
        cluster.handOverRecords(staying).whenCompleteAsync((done, failure) -> onRecordsMoved(failure), loop);
    }

    private void onRecordsMoved(@Nullable Throwable failure) {
        recordsMoved = failure == null;
        recordsBlockedReason = failure == null ? "" : Failures.describe(failure);
        endRound(recordsMoved ? 0 : ROUND_MILLIS);
    }
}
