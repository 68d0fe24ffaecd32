package io.dovetail.worker.lifecycle;

import io.dovetail.api.Futures;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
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

/** Whether a worker is in service, and its ways out. The public methods are for any thread. */
public final class WorkerLifecycle implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerLifecycle.class);

    /** For a step that others can hold up, and that is not worth staying for. */
    private static final long COURTESY_MILLIS = 2_000;

    private static final long OPEN_WRITES_MILLIS = 10_000;
    private static final long LOOK_AGAIN_MILLIS = 100;
    private static final long DELETION_MILLIS = 60_000;
    private static final long LINGER_MILLIS = 2_000;
    private static final long FOLLOWER_MILLIS = 3_000;
    private static final long WARN_AFTER_MILLIS = 5_000;
    private static final long RETRY_MILLIS = 1_000;

    private final WorkerContext service;
    private final Loop loop;
    private final DrainFile file;
    private final Executor fileWriter;
    private final InstantSource clock;
    private final Duration restartWait;
    private final CompletableFuture<Void> mayExit = new CompletableFuture<>();
    private volatile DrainStatus progress;
    private volatile boolean stopping;
    private volatile boolean awaitsCopies;
    private volatile long followedAt;

    @SuppressWarnings("NullAway.Init") // Set by start.
    private DrainContext surroundings;

    private @Nullable DrainTask evacuation;
    private CompletableFuture<?> reunion = CompletableFuture.completedFuture(null);
    private long records;
    private Runnable cancelRetry = () -> {};
    private boolean warnedOfObstacle;
    private boolean warnedOfDeadline;

    /**
     * Reads what the folders say of a drain. Call it before the first connection, and then {@link #start}.
     *
     * @param fileWriter runs one task at a time, in order
     */
    public WorkerLifecycle(
            WorkerContext service,
            List<Path> directories,
            Duration restartWait,
            Executor fileWriter,
            InstantSource clock)
            throws StartupException {
        this.service = service;
        this.loop = service.loop();
        this.file = new DrainFile(directories);
        this.fileWriter = fileWriter;
        this.clock = clock;
        this.restartWait = restartWait;
        DrainStatus stored = file.read();
        // A crash cut the deletion short, or a folder was added. Either way the data is looked at before it goes.
        progress = stored.state() == WorkerState.DRAINED && service.stats().partitions() > 0
                ? DrainStatus.of(WorkerState.DRAINING, stored.startTime(), stored.deadline())
                : stored;
        awaitsCopies = progress.state() == WorkerState.SERVING
                && !service.store().epochs().isEmpty();
        followedAt = loop.millis() - FOLLOWER_MILLIS;
        announce();
    }

    public void start(DrainContext around) {
        loop.execute(() -> {
            surroundings = around;
            if (progress.state() == WorkerState.DRAINING) {
                LOG.info("Going on with the drain that was cut off.");
                evacuate();
            } else if (progress.state() == WorkerState.DRAINED) {
                LOG.warn("This worker is out of service: {}.", progress.describe());
            } else if (awaitsCopies) {
                awaitCopies();
            }
        });
    }

    private void awaitCopies() {
        reunion = new ReadinessCheck(service, surroundings).start();
        loop.awaitAtMost(restartWait.toMillis(), reunion).thenRun(() -> {
            if (!reunion.isDone() && !restartWait.isZero()) {
                LOG.warn("Some open writes still lack a copy after --restart-wait; ready all the same.");
            }
            reunion.cancel(false);
            awaitsCopies = false;
        });
    }

    public DrainStatus progress() {
        return progress;
    }

    /** For one who waits for the drain's end, and whom the worker then gives the time to see it. */
    public DrainStatus follow() {
        followedAt = loop.millis();
        return progress;
    }

    /** Why the worker should not count as ready, or empty if it should. It names no job and no other worker. */
    public String unreadiness() {
        if (stopping) {
            return "it is stopping";
        }
        return progress.state() == WorkerState.SERVING && awaitsCopies
                ? "it has restarted, and open writes are getting their copies back"
                : DrainStatus.headline(progress.describe());
    }

    /** Completes when a drain that ran in this process has ended. */
    public CompletableFuture<Void> mayExit() {
        return mayExit;
    }

    /** Starts a drain, or gives a running one a new deadline. Completes once that is recorded. */
    public CompletableFuture<DrainStatus> drain(Optional<Duration> deadline) {
        return change(() -> {
            if (progress.state() == WorkerState.DRAINED) {
                return CompletableFuture.completedFuture(progress);
            }
            if (progress.state() == WorkerState.SERVING) {
                LOG.info("Draining {} partitions.", service.stats().partitions());
                progress = DrainStatus.of(WorkerState.DRAINING, clock.millis(), OptionalLong.empty());
                announce();
                evacuate();
            }
            deadline.ifPresent(time -> progress = progress.withDeadline(clock.millis() + time.toMillis()));
            warnedOfDeadline &= deadline.isEmpty();
            DrainStatus begun = progress;
            return record(begun).handle((done, failure) -> begun);
        });
    }

    /** Puts the worker back in service. Fails if the folders still say otherwise. */
    public CompletableFuture<DrainStatus> cancel() {
        return change(() -> {
            if (progress.state() != WorkerState.SERVING) {
                LOG.info("Back in service.");
                stopEvacuation();
                progress = DrainStatus.SERVING;
                announce();
            }
            return record(progress).thenApply(done -> progress);
        });
    }

    private CompletableFuture<DrainStatus> change(Supplier<CompletableFuture<DrainStatus>> step) {
        return loop.submit(() -> stopping || mayExit.isDone()
                ? CompletableFuture.failedFuture(new IOException("the worker is stopping"))
                : step.get());
    }

    /** Tells everybody that the worker is about to stop, and whether it may come back. Completes within seconds. */
    public CompletableFuture<Void> prepareToStop() {
        return loop.submit(() -> {
            halt();
            if (progress.state() == WorkerState.DRAINED) {
                return loop.awaitAtMost(COURTESY_MILLIS, surroundings.sayFarewell());
            }
            long until = loop.millis() + OPEN_WRITES_MILLIS;
            return loop.awaitAtMost(COURTESY_MILLIS, announce()).thenCompose(told -> awaitWriters(until));
        });
    }

    /** Pauses at least once, so that clients read the notice before their connections break. */
    private CompletableFuture<Void> awaitWriters(long until) {
        return loop.delay(LOOK_AGAIN_MILLIS)
                .thenCompose(nothing -> loop.millis() < until
                                && service.store().epochs().stream().anyMatch(EpochCatalog::hasWriters)
                        ? awaitWriters(until)
                        : CompletableFuture.completedFuture(null));
    }

    private CompletableFuture<Void> announce() {
        boolean restarts = stopping && progress.mayReturn(clock.millis());
        service.store().disks().refuseNew(restarts ? "it is restarting" : refusal());
        return service.announcer()
                .announce(
                        restarts
                                ? new WorkerStateChanged(WorkerState.RESTARTING, restartWaitMillis())
                                : new WorkerStateChanged(progress.state(), 0));
    }

    /** A drain's deadline is when the machine goes, so no job should wait beyond it. */
    private long restartWaitMillis() {
        long untilDeadline = progress.deadline().orElse(Long.MAX_VALUE) - clock.millis();
        return Math.max(0, Math.min(restartWait.toMillis(), untilDeadline));
    }

    /** Every client can read this. */
    private String refusal() {
        return (service.keys().isEnabled() ? progress.discreet() : progress).describe();
    }

    /** The future is that of the first try. Further ones follow until all folders have it, or a later record. */
    private CompletableFuture<Void> record(DrainStatus recorded) {
        cancelRetry.run();
        CompletableFuture<Void> done = write(recorded);
        long number = ++records;
        done.exceptionally(failure -> {
            LOG.warn(
                    "Until this can be written, a restart may forget whether the worker is in service: {}",
                    failure.getMessage());
            loop.tryExecute(() -> retryLater(recorded, number));
            return null;
        });
        return done;
    }

    private void retryLater(DrainStatus recorded, long number) {
        if (!stopping && number == records) {
            cancelRetry = loop.schedule(
                    RETRY_MILLIS,
                    () -> write(recorded).exceptionally(failure -> {
                        loop.tryExecute(() -> retryLater(recorded, number));
                        return null;
                    }));
        }
    }

    private CompletableFuture<Void> write(DrainStatus recorded) {
        return Futures.callOn(fileWriter, () -> {
            file.write(recorded);
            return null;
        });
    }

    private void evacuate() {
        // Until the first canvass, all that is here counts as left.
        int partitions = service.stats().partitions();
        onProgress(new DrainBacklog(partitions, service.stats().storedBytes(), partitions, 0, ""), 0);
        warnedOfDeadline = false;
        evacuation = new DrainTask(service, surroundings, new DrainTask.Listener() {
            @Override
            public void onProgress(DrainBacklog left, long movedBytes) {
                WorkerLifecycle.this.onProgress(left, movedBytes);
            }

            @Override
            public void onDone() {
                leave();
            }
        });
        evacuation.start();
    }

    private void onProgress(DrainBacklog left, long movedBytes) {
        long now = clock.millis();
        progress = progress.with(left, movedBytes, now);
        service.store().disks().refuseNew(refusal());
        boolean blocked = now - progress.blockedSince().orElse(now) >= WARN_AFTER_MILLIS;
        if (blocked && !warnedOfObstacle) {
            LOG.warn("The drain is held up, and goes on when it can: {}", left.obstacle());
        }
        warnedOfObstacle = blocked;
        if (progress.isOverdue(now) && !warnedOfDeadline) {
            warnedOfDeadline = true;
            LOG.warn(
                    "The drain's deadline has passed, and {} partitions have no other copy yet. It goes on.",
                    left.soleCopies());
        }
    }

    /** Masters hear before the data goes, so that they do not take an empty report for a loss. */
    private void leave() {
        DrainStatus drained = progress.drained();
        CompletableFuture<Void> recorded = record(drained);
        progress = drained;
        LOG.info("Drained, after copying {} bytes.", drained.movedBytes());
        CompletableFuture<Void> steps = loop.awaitAtMost(
                COURTESY_MILLIS, CompletableFuture.allOf(announce(), recorded, surroundings.sayFarewell()));
        steps = next(
                steps,
                drained,
                () -> loop.awaitAtMost(DELETION_MILLIS, service.store().releaseAll()));
        steps = next(steps, drained, () -> loop.delay(LINGER_MILLIS));
        steps = next(
                steps, drained, () -> loop.delay(loop.millis() - followedAt < FOLLOWER_MILLIS ? FOLLOWER_MILLIS : 0));
        next(steps, drained, () -> {
            mayExit.complete(null);
            return mayExit;
        });
    }

    /** Runs a step of leaving, unless the drain has been cancelled by then. */
    private CompletableFuture<Void> next(
            CompletableFuture<Void> before, DrainStatus drained, Supplier<CompletableFuture<Void>> step) {
        return before.thenCompose(done -> progress.equals(drained) ? step.get() : before);
    }

    private void stopEvacuation() {
        if (evacuation != null) {
            evacuation.stop();
            evacuation = null;
        }
    }

    private void halt() {
        stopping = true;
        cancelRetry.run();
        stopEvacuation();
        reunion.cancel(false);
    }

    /** Stops all work without a word to anybody. */
    @Override
    public void close() {
        loop.execute(this::halt);
    }
}
