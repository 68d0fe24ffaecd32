package io.dovetail.worker.lifecycle;

import io.dovetail.api.Futures;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.StateMessages.DrainProgress;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.EpochCatalog;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Starts, drains and stops a worker. Its state belongs to the loop, and any thread may call the public methods. */
public final class WorkerLifecycle implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerLifecycle.class);

    /** The timeout of a step that depends on other processes, and that the worker can leave without. */
    private static final long OPTIONAL_STEP_MILLIS = 2_000;

    /** A worker that takes longer is told later, or hears of the change from others. */
    private static final long TELL_WORKERS_MILLIS = 1_000;

    private static final long OPEN_WRITES_MILLIS = 10_000;
    private static final long WRITERS_POLL_MILLIS = 100;
    private static final long DELETION_MILLIS = 60_000;
    private static final long LINGER_MILLIS = 2_000;
    private static final long FOLLOWER_MILLIS = 3_000;
    private static final long WARN_AFTER_MILLIS = 5_000;
    private static final long RETRY_MILLIS = 1_000;

    private final WorkerContext context;
    private final Loop loop;
    private final DrainFile file;
    private final Executor fileWriter;
    private final InstantSource clock;
    private final Duration restartWait;
    private final CompletableFuture<Void> mayExit = new CompletableFuture<>();
    private volatile DrainStatus drainStatus;
    private volatile boolean stopping;
    private volatile boolean awaitsReplicas;
    private volatile long followedAt;

    @SuppressWarnings("NullAway.Init") // Set by start.
    private DrainContext drainContext;

    private @Nullable DrainTask drainTask;
    private CompletableFuture<?> readiness = CompletableFuture.completedFuture(null);
    private long statusVersion;
    private Runnable cancelRetry = () -> {};
    private boolean warnedOfBlock;
    private boolean warnedOfDeadline;

    /** Reads the stored status, and must precede the first connection. {@code fileWriter} runs one task at a time. */
    public WorkerLifecycle(
            WorkerContext context, List<Path> dirs, Duration restartWait, Executor fileWriter, InstantSource clock)
            throws StartupException {
        this.context = context;
        this.loop = context.loop();
        this.file = new DrainFile(dirs);
        this.fileWriter = fileWriter;
        this.clock = clock;
        this.restartWait = restartWait;
        DrainStatus stored = file.read();
        // A crash interrupted the deletion, or a directory was added. Either way, the data is drained again.
        drainStatus = stored.state() == WorkerState.DRAINED && context.stats().partitions() > 0
                ? DrainStatus.of(WorkerState.DRAINING, stored.startTime(), stored.deadline())
                : stored;
        awaitsReplicas = drainStatus.state() == WorkerState.SERVING
                && !context.store().epochs().isEmpty();
        followedAt = loop.millis() - FOLLOWER_MILLIS;
        // The drain file does not say when a drain ended.
        publishState(drainStatus.state() == WorkerState.DRAINED ? 0 : clock.millis());
        announce();
    }

    public void start(DrainContext drainContext) {
        loop.execute(() -> {
            this.drainContext = drainContext;
            if (drainStatus.state() == WorkerState.DRAINING) {
                LOG.info("Resuming the interrupted drain.");
                startDrainTask();
            } else if (drainStatus.state() == WorkerState.DRAINED) {
                LOG.warn("This worker is out of service: {}.", drainStatus.describe());
            } else if (awaitsReplicas) {
                awaitReplicas();
            }
        });
    }

    private void awaitReplicas() {
        readiness = new ReadinessCheck(context, drainContext).start();
        loop.awaitAtMost(restartWait.toMillis(), readiness).thenRun(() -> {
            if (!readiness.isDone() && !restartWait.isZero()) {
                LOG.warn("Some open writes still lack a replica after --restart-wait; ready all the same.");
            }
            readiness.cancel(false);
            awaitsReplicas = false;
        });
    }

    /** Gives a data directory that has opened after the start the worker's present status. */
    public void addDirectory(Path directory) {
        file.add(directory);
        loop.tryExecute(() -> persist(drainStatus));
    }

    public DrainStatus drainStatus() {
        return drainStatus;
    }

    /** Returns the status to a polling client. A drained worker delays its exit so that the client sees the end. */
    public DrainStatus follow() {
        followedAt = loop.millis();
        return drainStatus;
    }

    /** Why the worker should not count as ready, or empty if it should. It names no job and no other worker. */
    public String notReadyReason() {
        if (stopping) {
            return "it is stopping";
        }
        return drainStatus.state() == WorkerState.SERVING && awaitsReplicas
                ? "it has restarted, and open writes are getting their replicas back"
                : DrainStatus.withoutDetails(drainStatus.describe());
    }

    /** Completes when a drain that ran in this process has ended. */
    public CompletableFuture<Void> mayExit() {
        return mayExit;
    }

    /** Starts a drain, or gives a running one a new deadline. Completes once that is recorded. */
    public CompletableFuture<DrainStatus> drain(Optional<Duration> deadline) {
        return change(() -> {
            if (drainStatus.state() == WorkerState.DRAINED) {
                return CompletableFuture.completedFuture(drainStatus);
            }
            if (drainStatus.state() == WorkerState.SERVING) {
                LOG.info("Draining {} partitions.", context.stats().partitions());
                drainStatus = DrainStatus.of(WorkerState.DRAINING, clock.millis(), OptionalLong.empty());
                announce();
                startDrainTask();
            }
            deadline.ifPresent(time -> drainStatus = drainStatus.withDeadline(clock.millis() + time.toMillis()));
            warnedOfDeadline &= deadline.isEmpty();
            tellWorkers();
            DrainStatus begun = drainStatus;
            return persist(begun).handle((done, failure) -> begun);
        });
    }

    /** Puts the worker back in service. Fails if the drain file cannot be deleted from every data directory. */
    public CompletableFuture<DrainStatus> cancel() {
        return change(() -> {
            if (drainStatus.state() != WorkerState.SERVING) {
                LOG.info("Back in service.");
                stopDrainTask();
                drainStatus = DrainStatus.SERVING;
                announce();
            }
            CompletableFuture<Void> told = loop.awaitAtMost(TELL_WORKERS_MILLIS, tellWorkers());
            return persist(drainStatus).thenCompose(done -> told).thenApply(done -> drainStatus);
        });
    }

    private CompletableFuture<DrainStatus> change(Supplier<CompletableFuture<DrainStatus>> step) {
        return loop.submit(() -> stopping || mayExit.isDone()
                ? CompletableFuture.failedFuture(new IOException("the worker is stopping"))
                : step.get());
    }

    /** Tells clients and workers that this one is about to stop, and whether it may restart. Completes within seconds. */
    public CompletableFuture<Void> prepareToStop() {
        return loop.submit(() -> {
            halt();
            if (drainStatus.state() == WorkerState.DRAINED) {
                return loop.awaitAtMost(OPTIONAL_STEP_MILLIS, drainContext.announceState());
            }
            long until = loop.millis() + OPEN_WRITES_MILLIS;
            CompletableFuture<Void> workersTold = loop.awaitAtMost(TELL_WORKERS_MILLIS, tellWorkers());
            return loop.awaitAtMost(OPTIONAL_STEP_MILLIS, announce())
                    .thenCompose(told -> awaitWriters(until))
                    .thenCompose(done -> workersTold);
        });
    }

    /** Pauses at least once, so that clients read the notice before their connections break. */
    private CompletableFuture<Void> awaitWriters(long until) {
        return loop.delay(WRITERS_POLL_MILLIS).thenCompose(nothing -> {
            boolean waits =
                    loop.millis() < until && context.store().epochs().stream().anyMatch(EpochCatalog::hasWriters);
            return waits ? awaitWriters(until) : CompletableFuture.completedFuture(null);
        });
    }

    private boolean restarts() {
        return stopping && drainStatus.mayReturn(clock.millis());
    }

    private CompletableFuture<?> tellWorkers() {
        publishState(clock.millis());
        return drainContext.announceState();
    }

    private void publishState(long changedAt) {
        long now = clock.millis();
        if (restarts()) {
            context.ownState().change(WorkerState.RESTARTING, changedAt, 0, now + restartWaitMillis(), now);
        } else {
            long start = drainStatus.startTime();
            long since = drainStatus.state() == WorkerState.DRAINING ? start : changedAt;
            context.ownState()
                    .change(
                            drainStatus.state(),
                            since,
                            start,
                            drainStatus.deadline().orElse(0),
                            now);
        }
    }

    private CompletableFuture<Void> announce() {
        boolean restarts = restarts();
        context.store().disks().refuseNew(restarts ? "it is restarting" : unavailableReason());
        context.store().disks().setDrained(drainStatus.state() == WorkerState.DRAINED);
        WorkerState state = restarts ? WorkerState.RESTARTING : drainStatus.state();
        return context.stateNotifier().announce(new WorkerStateChanged(state, restarts ? restartWaitMillis() : 0));
    }

    /** The machine is removed at a drain's deadline, so no job should wait beyond it. */
    private long restartWaitMillis() {
        long untilDeadline = drainStatus.deadline().orElse(Long.MAX_VALUE) - clock.millis();
        return Math.max(0, Math.min(restartWait.toMillis(), untilDeadline));
    }

    /** With keys, the reason is redacted, since every client can read it. */
    private String unavailableReason() {
        return (context.keys().isEnabled() ? drainStatus.redacted() : drainStatus).describe();
    }

    /** Returns the first attempt's outcome. Retries follow until one succeeds or a later status replaces this one. */
    private CompletableFuture<Void> persist(DrainStatus persisted) {
        cancelRetry.run();
        return write(persisted, ++statusVersion, true);
    }

    private CompletableFuture<Void> write(DrainStatus status, long version, boolean isFirstAttempt) {
        CompletableFuture<Void> written = Futures.callOn(fileWriter, () -> {
            file.write(status);
            return null;
        });
        written.exceptionally(failure -> {
            if (isFirstAttempt) {
                String why = failure.getMessage();
                LOG.warn("Until this can be written, a restart may forget whether the worker is in service: {}", why);
            }
            loop.tryExecute(() -> retryLater(status, version));
            return null;
        });
        return written;
    }

    private void retryLater(DrainStatus status, long version) {
        if (!stopping && version == statusVersion) {
            cancelRetry = loop.schedule(RETRY_MILLIS, () -> write(status, version, false));
        }
    }

    private void startDrainTask() {
        // Until the first scan, all stored partitions count as left.
        int partitions = context.stats().partitions();
        onProgress(new DrainBacklog(partitions, context.stats().storedBytes(), partitions, 0, ""), 0);
        warnedOfDeadline = false;
        drainTask = new DrainTask(context, drainContext, this::onProgress, this::leave);
        drainTask.beginRound();
    }

    private void onProgress(DrainBacklog left, long movedBytes) {
        long now = clock.millis();
        drainStatus = drainStatus.with(left, movedBytes, now);
        context.ownState().setProgress(new DrainProgress(left.bytes(), left.partitions(), left.blockedReason()));
        context.store().disks().refuseNew(unavailableReason());
        boolean blocked = now - drainStatus.blockedSince().orElse(now) >= WARN_AFTER_MILLIS;
        if (blocked && !warnedOfBlock) {
            LOG.warn("The drain is held up, and goes on when it can: {}", left.blockedReason());
        }
        warnedOfBlock = blocked;
        if (drainStatus.isOverdue(now) && !warnedOfDeadline) {
            warnedOfDeadline = true;
            int sole = left.soleReplicas();
            LOG.warn("The drain's deadline has passed, and {} partitions have no other replica yet. It goes on.", sole);
        }
    }

    /** Tells the masters before it deletes the data, so that they do not take an empty report for a loss. */
    private void leave() {
        DrainStatus drained = drainStatus.drained();
        CompletableFuture<Void> persisted = persist(drained);
        drainStatus = drained;
        LOG.info("Drained, after copying {} bytes.", drained.movedBytes());
        // The steps after the first are skipped once the drain has been cancelled.
        CompletableFuture<Void> skip = CompletableFuture.completedFuture(null);
        loop.awaitAtMost(OPTIONAL_STEP_MILLIS, CompletableFuture.allOf(announce(), persisted, tellWorkers()))
                .thenCompose(done -> drainStatus.equals(drained) ? deleteAllData() : skip)
                .thenCompose(done -> drainStatus.equals(drained) ? loop.delay(LINGER_MILLIS) : skip)
                .thenCompose(done -> drainStatus.equals(drained) ? awaitFollower() : skip)
                .thenRun(() -> {
                    if (drainStatus.equals(drained)) {
                        mayExit.complete(null);
                    }
                });
    }

    private CompletableFuture<Void> deleteAllData() {
        return loop.awaitAtMost(DELETION_MILLIS, context.store().releaseAll());
    }

    private CompletableFuture<Void> awaitFollower() {
        return loop.delay(loop.millis() - followedAt < FOLLOWER_MILLIS ? FOLLOWER_MILLIS : 0);
    }

    private void stopDrainTask() {
        if (drainTask != null) {
            drainTask.stop();
            drainTask = null;
        }
    }

    private void halt() {
        stopping = true;
        cancelRetry.run();
        stopDrainTask();
        readiness.cancel(false);
    }

    /** Stops all work without notifying any client or worker. */
    @Override
    public void close() {
        loop.execute(this::halt);
    }
}
