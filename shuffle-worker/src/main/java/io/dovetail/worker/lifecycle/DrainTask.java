package io.dovetail.worker.lifecycle;

import com.google.common.collect.Iterators;
import io.dovetail.api.Failures;
import io.dovetail.api.Futures;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.SessionMessages.Done;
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
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One drain's work. It canvasses, plans and copies, again and again, until a canvass shows that nothing needs this
 * worker. Nothing is deleted here, so a drain that stops at any point has lost nothing. For the loop only.
 */
final class DrainTask {

    private static final long ROUND_MILLIS = 1_000;
    private static final long REST_MILLIS = 5_000;

    interface Listener {
        void onProgress(DrainBacklog left, long movedBytes);

        void onDone();
    }

    private record Failure(long time, String why) {}

    private final WorkerContext service;
    private final DrainContext surroundings;
    private final Listener listener;
    private final Loop loop;
    private final ReplicaScanner canvasser;
    private final ReplicationQueue queue;

    private final List<CopyTask> endedDuringCanvass = new ArrayList<>();
    private final Map<Destination, Failure> failures = new HashMap<>();
    private Runnable cancelNextRound = () -> {};
    private String recordsObstacle = "";
    private long movedBytes;
    private boolean inRound;
    private boolean recordsMoved;
    private boolean stopped;

    DrainTask(WorkerContext service, DrainContext surroundings, Listener listener) {
        this.service = service;
        this.surroundings = surroundings;
        this.listener = listener;
        this.loop = service.loop();
        this.queue = new ReplicationQueue(loop, this::copy, this::onEnded);
        this.canvasser = new ReplicaScanner(service, surroundings);
    }

    /** The worker must have stopped taking partitions. */
    void start() {
        beginRound();
    }

    void stop() {
        stopped = true;
        cancelNextRound.run();
        queue.cancelAll();
    }

    private void beginRound() {
        if (inRound || stopped) {
            return;
        }
        inRound = true;
        cancelNextRound.run();
        endedDuringCanvass.clear();
        canvasser.ask().thenAccept(round -> loop.execute(() -> review(round)));
    }

    private void endRound(long pauseMillis) {
        inRound = false;
        if (!stopped) {
            cancelNextRound = loop.schedule(pauseMillis, this::beginRound);
        }
    }

    private void review(ReplicaScanner.Round round) {
        if (stopped) {
            return;
        }
        List<CopyTask> unseen = new ArrayList<>(queue.running());
        unseen.addAll(endedDuringCanvass);
        DrainPlan plan = new DrainPlan(service, round, unseen, recentFailures());
        if (!plan.isComplete()) {
            listener.onProgress(plan.remainder(), movedBytes);
            queue.replace(
                    0, Iterators.filter(plan.errands.iterator(), task -> !failures.containsKey(Destination.of(task))));
            endRound(queue.isIdle() && !endedDuringCanvass.isEmpty() ? 0 : ROUND_MILLIS);
            return;
        }
        queue.replace(0, Collections.emptyIterator());
        if (recordsMoved) {
            listener.onProgress(DrainBacklog.NONE, movedBytes);
            stop();
            listener.onDone();
        } else {
            listener.onProgress(DrainBacklog.NONE.withObstacle(recordsObstacle), movedBytes);
            moveRecords(round);
        }
    }

    private Map<Destination, String> recentFailures() {
        failures.values().removeIf(failure -> loop.millis() - failure.time > REST_MILLIS);
        return failures.entrySet().stream().collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().why));
    }

    /** The lease's terms go first. Cancelling the future stops the copy. */
    private CompletableFuture<Void> copy(CopyTask errand) {
        ShuffleClient client = service.clientForDataOf(errand.epoch());
        CompletableFuture<Void> copy = new CompletableFuture<>();
        CompletableFuture<Done> leased = client.call(
                errand.target(),
                new TransferLease(errand.epoch().id(), errand.epoch().terms()),
                Done.class);
        return Futures.forward(
                leased.thenCompose(done -> {
                    if (copy.isDone()) {
                        return copy;
                    }
                    CompletableFuture<Void> transfer = new ReplicaTransfer(service.store(), client, errand).start();
                    copy.whenComplete((nothing, failure) -> transfer.cancel(false));
                    return transfer;
                }),
                copy);
    }

    private void onEnded(CopyTask errand, @Nullable Throwable failure) {

        if (failure == null) {
            movedBytes += errand.partition().bytes();
            endedDuringCanvass.add(errand);
        } else if (errand.isStillStored()) {
            failures.put(Destination.of(errand), new Failure(loop.millis(), Failures.describe(failure)));
        }
        if (queue.isIdle() && failure == null) {
            beginRound();
        }
    }

    /** The data is looked at once more afterwards, since this may take a while. */
    private void moveRecords(ReplicaScanner.Round round) {
        Set<Long> staying = round.neighbours().stream()
                .filter(worker -> worker.stays)
                .map(worker -> worker.id)
                .collect(Collectors.toSet());
        surroundings
                .handOverRecords(staying)
                .whenCompleteAsync(
                        (done, failure) -> {
                            recordsMoved = failure == null;
                            recordsObstacle = failure == null ? "" : Failures.describe(failure);
                            endRound(recordsMoved ? 0 : ROUND_MILLIS);
                        },
                        loop);
    }
}
