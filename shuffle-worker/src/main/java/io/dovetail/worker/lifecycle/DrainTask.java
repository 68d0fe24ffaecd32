package io.dovetail.worker.lifecycle;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.lifecycle.DrainPlan.Destination;
import io.dovetail.worker.lifecycle.DrainPlan.Errand;
import io.dovetail.worker.replication.ReplicaTransfer;
import io.dovetail.worker.server.WorkerContext;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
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
    private static final int MAX_TRANSFERS = 4;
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
    private final Deque<Errand> queue = new ArrayDeque<>();
    private final Map<Errand, CompletableFuture<Void>> running = new LinkedHashMap<>();
    private final List<Errand> endedDuringCanvass = new ArrayList<>();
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
        this.canvasser = new ReplicaScanner(service, surroundings);
    }

    /** The worker must have stopped taking partitions. */
    void start() {
        beginRound();
    }

    void stop() {
        stopped = true;
        cancelNextRound.run();
        queue.clear();
        List.copyOf(running.values()).forEach(copy -> copy.cancel(false));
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
        List<Errand> unseen = new ArrayList<>(running.keySet());
        unseen.addAll(endedDuringCanvass);
        DrainPlan plan = new DrainPlan(service, round, unseen, recentFailures());
        queue.clear();
        if (!plan.isComplete()) {
            listener.onProgress(plan.remainder(), movedBytes);
            queue.addAll(plan.errands);
            advance();
            endRound(running.isEmpty() && !endedDuringCanvass.isEmpty() ? 0 : ROUND_MILLIS);
        } else if (recordsMoved) {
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

    private void advance() {
        while (running.size() < MAX_TRANSFERS && !queue.isEmpty()) {
            Errand errand = queue.remove();
            if (isStillHere(errand) && !failures.containsKey(errand.destination())) {
                CompletableFuture<Void> copy = copy(errand);
                running.put(errand, copy);
                copy.whenCompleteAsync((done, failure) -> onEnded(errand, failure), loop);
            }
        }
    }

    private boolean isStillHere(Errand errand) {
        return errand.partition().equals(errand.epoch().find(errand.partition().number()));
    }

    /** The lease's terms go first. Cancelling the future stops the copy. */
    private CompletableFuture<Void> copy(Errand errand) {
        ShuffleClient client = service.clientForDataOf(errand.epoch());
        Endpoint target = errand.target().endpoint;
        LeaseState terms = errand.epoch().terms();
        CompletableFuture<Void> copy = new CompletableFuture<>();
        client.call(target, new TransferLease(errand.epoch().id(), terms), Done.class)
                .thenCompose(entrusted -> {
                    if (copy.isDone()) {
                        return copy;
                    }
                    CompletableFuture<Void> transfer = new ReplicaTransfer(
                                    service.store(), client, errand.partition(), target, terms.leaseMillis())
                            .start();
                    copy.whenComplete((done, failure) -> transfer.cancel(false));
                    return transfer;
                })
                .whenComplete((done, failure) -> {
                    if (failure == null) {
                        copy.complete(null);
                    } else {
                        copy.completeExceptionally(failure);
                    }
                });
        return copy;
    }

    private void onEnded(Errand errand, @Nullable Throwable failure) {
        running.remove(errand);
        if (failure == null) {
            movedBytes += errand.partition().bytes();
            endedDuringCanvass.add(errand);
        } else if (isStillHere(errand)) {
            failures.put(errand.destination(), new Failure(loop.millis(), Failures.describe(failure)));
        }
        advance();
        if (running.isEmpty() && failure == null) {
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
