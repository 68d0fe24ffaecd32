package io.dovetail.worker.history;

import io.dovetail.api.Failures;
import io.dovetail.api.Futures;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.GetSnapshot;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.HistoryMessages.SizesResponse;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.cluster.RunId;
import io.dovetail.worker.common.Threads;
import io.dovetail.worker.server.ControlRequestHandler;
import io.dovetail.worker.server.WorkerContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores and returns the records of jobs, and tells masters the sizes of partitions. Safe for all threads. */
public final class JobHistoryHandler implements ControlRequestHandler, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(JobHistoryHandler.class);
    private static final long SWEEP_MILLIS = 1_000;
    private static final int MAX_WAITING_TASKS = 1024;
    private static final long MAX_RECENT_SIZES_BYTES = 16 << 20;

    private final WorkerContext service;

    private final JobArchive archive;
    private final PartitionSizeCache sizes;

    /** The one thread that changes the archive and its files. */
    private final ExecutorService writer = Threads.newPool("dovetail-history-writer", 1, MAX_WAITING_TASKS);

    private final ExecutorService readers = Threads.newPool("dovetail-history-reader", 2, MAX_WAITING_TASKS);

    private boolean sweepFailed;

    /** Reads the records in {@code home}, which {@link #homeOf} chooses. {@code loop} times the purges. */
    public JobHistoryHandler(
            WorkerContext service, Path home, long cacheBytes, Duration expiration, Loop loop, InstantSource clock) {
        this.service = service;
        this.archive = new JobArchive(home, clock, cacheBytes, expiration);
        this.sizes = new PartitionSizeCache(
                service.store(),
                Math.min(MAX_RECENT_SIZES_BYTES, Runtime.getRuntime().maxMemory() / 32));
        sweepLater(loop);
    }

    /** History stays where it is when the operator lists the folders in another order. */
    public static Path homeOf(List<Path> dirs) {
        return dirs.stream()
                .filter(dir -> Files.isDirectory(dir.resolve(JobStore.FOLDER)))
                .findFirst()
                .orElse(dirs.get(0));
    }

    private void sweepLater(Loop loop) {
        loop.schedule(
                SWEEP_MILLIS,
                () -> on(writer, () -> {
                            archive.sweep();
                            return new Done();
                        })
                        .whenCompleteAsync(
                                (done, failure) -> {
                                    if (failure != null && !sweepFailed && !writer.isShutdown()) {
                                        LOG.warn(
                                                "Cannot record an expired job, and tries again: {}",
                                                Failures.describe(failure));
                                    }
                                    sweepFailed = failure != null;
                                    sweepLater(loop);
                                },
                                loop));
    }

    @Override
    public void onCommitted(long epoch, PartitionSpec spec, long[] committedSizes) {
        sizes.remember(epoch, spec, committedSizes);
    }

    @Override
    public @Nullable CompletableFuture<? extends Message> answer(Principal asker, ControlRequest inquiry) {
        HistoryAccess clearance = clearanceOf(asker);
        if (inquiry instanceof GetSizes measure) {
            return on(
                            readers,
                            () -> clearance.coversEpoch(measure.epoch())
                                    ? sizes.measure(asker, measure, readers)
                                    : CompletableFuture.completedFuture(new SizesResponse(List.of(), false)))
                    .thenCompose(answer -> answer);
        } else if (inquiry instanceof GetJob recall) {
            return on(readers, () -> new JobResponse(recall(clearance, recall.run(), recall.owner())));
        } else if (inquiry instanceof GetSnapshot recall) {
            return on(
                    readers,
                    () -> new JobResponse(
                            recall(clearance, recall.run(), recall.owner()).map(recall::excerptOf)));
        } else if (inquiry instanceof PutJob keep) {
            return on(writer, () -> {
                if (keep.ageMillis().isPresent() && service.announcer().notice().standing() != WorkerState.SERVING) {
                    throw new RefusedException(Reason.UNAVAILABLE, "it is leaving too");
                }
                // A record that a drain passes on stays its tenant's.
                boolean passedOn = keep.ageMillis().isPresent() && asker.mayAdminister();
                archive.keep(passedOn ? keep.job() : clearance.own(keep.job()), keep.ageMillis());
                return new Done();
            });
        }
        return null;
    }

    /** The request that gives a record to another worker, unless it is gone. Fails while it cannot be read. */
    public CompletableFuture<Optional<PutJob>> bequeath(RunId id) {
        return on(readers, () -> archive.bequeath(id));
    }

    public List<StoredJob> listings() {
        return archive.feed().all();
    }

    CompletableFuture<Void> endLeases(List<RunId> records) {
        return on(writer, () -> {
            records.forEach(archive::endLease);
            return null;
        });
    }

    HistoryAccess clearanceOf(Principal asker) {
        return new HistoryAccess(asker, service.store(), archive, service.keys());
    }

    private Optional<JobRecord> recall(HistoryAccess clearance, long run, Optional<String> owner) throws IOException {
        Optional<RunId> id = clearance.recordOf(run, owner);
        return id.isPresent() ? archive.get(id.get()) : Optional.empty();
    }

    private static <T> CompletableFuture<T> on(Executor threads, Callable<T> task) {
        try {
            return Futures.callOn(threads, task);
        } catch (RejectedExecutionException e) {
            return CompletableFuture.failedFuture(
                    new RefusedException(Reason.UNAVAILABLE, "the job store is behind with its work"));
        }
    }

    @Override
    public void close() {
        Threads.stop("The job store", List.of(writer, readers));
    }
}
