package io.dovetail.worker.history;

import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.history.WorkerInfo.DiskInfo;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DrainMessages.UnregisterWorker;
import io.dovetail.api.wire.HistoryMessages.AnnouncePeers;
import io.dovetail.api.wire.HistoryMessages.ControlRequest;
import io.dovetail.api.wire.HistoryMessages.Cursor;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.GetSnapshot;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.Poll;
import io.dovetail.api.wire.HistoryMessages.Polled;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.HistoryMessages.Release;
import io.dovetail.api.wire.HistoryMessages.Released;
import io.dovetail.api.wire.HistoryMessages.SizesResponse;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.cluster.ClusterQueryService;
import io.dovetail.worker.cluster.RunId;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.membership.PeerRegistry;
import io.dovetail.worker.membership.PeerVerifier;
import io.dovetail.worker.server.ControlRequestHandler;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.PartitionStore;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This worker's answers to the history requests of masters and of other workers. Safe for all threads. */
public final class JobHistoryHandler implements ControlRequestHandler, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(JobHistoryHandler.class);
    private static final long SWEEP_MILLIS = 1_000;
    private static final int MAX_WAITING_TASKS = 1024;
    private static final long MAX_RECENT_SIZES_BYTES = 16 << 20;

    /** A tenant that tells of workers, and the key by which its word is checked. */
    private record Teller(Principal tenant, Principal witness) {}

    private final WorkerContext service;
    private final InstantSource clock;
    private final long boot = Ids.random();
    private final long startTime;
    private final JobArchive archive;
    private final PartitionSizeCache sizes;
    private final PeerRegistry addresses;
    private final ShuffleClient client;
    private final boolean isOnLoopback;
    private final Map<Teller, PeerVerifier> hearsay = new ConcurrentHashMap<>();

    /** The one thread that changes the archive and its files. */
    private final ExecutorService writer = newThreads("dovetail-history-writer", 1);

    private final ExecutorService readers = newThreads("dovetail-history-reader", 2);
    private volatile int httpPort;
    private boolean sweepFailed;

    /** Reads what the folders hold of jobs and peers. {@code client} reaches other workers, and its loop times purges. */
    public JobHistoryHandler(WorkerContext service, WorkerConfig config, ShuffleClient client, InstantSource clock) {
        this.service = service;
        this.client = client;
        this.isOnLoopback = config.bind().isLoopbackAddress();
        this.clock = clock;
        this.startTime = clock.millis();
        Path home = homeOf(config.dirs());
        this.archive = new JobArchive(home, clock, config.jobStoreCacheBytes(), config.jobStoreExpiration());
        this.sizes = new PartitionSizeCache(
                service.store(),
                Math.min(MAX_RECENT_SIZES_BYTES, Runtime.getRuntime().maxMemory() / 32));
        this.addresses = new PeerRegistry(home.resolve("peers"), writer, clock);
        sweepLater(client.loop());
    }

    /** History stays where it is when the operator lists the folders in another order. */
    private static Path homeOf(List<Path> dirs) {
        return dirs.stream()
                .filter(dir -> Files.isDirectory(dir.resolve(JobStore.FOLDER)))
                .findFirst()
                .orElse(dirs.get(0));
    }

    private static ExecutorService newThreads(String name, int count) {
        ThreadPoolExecutor threads = new ThreadPoolExecutor(
                count,
                count,
                1,
                TimeUnit.MINUTES,
                new ArrayBlockingQueue<>(MAX_WAITING_TASKS),
                new DefaultThreadFactory(name, true));
        threads.allowCoreThreadTimeOut(true);
        return threads;
    }

    private void sweepLater(Loop loop) {
        loop.schedule(
                SWEEP_MILLIS,
                () -> on(writer, () -> {
                            addresses.saveIfDue();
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

    public void setHttpPort(int port) {
        httpPort = port;
    }

    public PeerRegistry addresses() {
        return addresses;
    }

    @Override
    public void onCommitted(long epoch, PartitionSpec spec, long[] committedSizes) {
        sizes.remember(epoch, spec, committedSizes);
    }

    @Override
    public CompletableFuture<? extends Message> answer(Principal asker, ControlRequest inquiry) {
        HistoryAccess clearance = clearanceOf(asker);
        if (inquiry instanceof Poll poll) {
            return CompletableFuture.completedFuture(changesAfter(clearance, poll));
        } else if (inquiry instanceof GetSizes measure) {
            return on(
                    readers,
                    () -> clearance.coversEpoch(measure.epoch())
                            ? sizes.measure(asker, measure)
                            : new SizesResponse(List.of(), false));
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
        } else if (inquiry instanceof AnnouncePeers introduce) {
            learn(asker, introduce.workers());
            return CompletableFuture.completedFuture(new Done());
        } else if (inquiry instanceof UnregisterWorker farewell && !asker.isTenant()) {
            addresses.onFarewell(farewell.workerId());
            return CompletableFuture.completedFuture(new Done());
        } else if (inquiry instanceof Release release) {
            return release(clearance, release);
        }
        return ControlRequestHandler.NONE.answer(asker, inquiry);
    }

    /** The request that gives a record to another worker, unless it is gone. Fails while it cannot be read. */
    public CompletableFuture<Optional<PutJob>> bequeath(RunId id) {
        return on(readers, () -> archive.bequeath(id));
    }

    public List<StoredJob> listings() {
        return archive.feed().all();
    }

    private HistoryAccess clearanceOf(Principal asker) {
        return new HistoryAccess(asker, service.store(), archive, service.keys());
    }

    private Optional<JobRecord> recall(HistoryAccess clearance, long run, Optional<String> owner) throws IOException {
        Optional<RunId> id = clearance.recordOf(run, owner);
        return id.isPresent() ? archive.get(id.get()) : Optional.empty();
    }

    private void learn(Principal teller, List<KnownWorker> workers) {
        if (teller.isTenant()) {
            hearsay.computeIfAbsent(new Teller(teller, service.keys().witnessFor(teller)), this::hearsayOf)
                    .tell(workers);
        } else {
            workers.forEach(worker -> addresses.onSeen(worker.id(), worker.endpoint()));
        }
    }

    private PeerVerifier hearsayOf(Teller teller) {
        // By way of the tenant's client, so that a check shares no connection with a survey.
        ShuffleClient tenants = service.keys().clientAs(client, teller.tenant);
        return new PeerVerifier(service.keys().clientAs(tenants, teller.witness), addresses, isOnLoopback);
    }

    private Polled changesAfter(HistoryAccess clearance, Poll poll) {
        Cursor after = poll.after().boot() == boot ? poll.after() : Cursor.START;
        JobChangeLog.Page page = archive.feed().after(after.jobChanges());
        long peerChanges = poll.withPeers() ? addresses.changes() : after.peerChanges();
        return new Polled(
                new Cursor(boot, page.changes(), peerChanges),
                page.more(),
                clearance.visibleOf(page.listings()),
                peerChanges == after.peerChanges() ? List.of() : addresses.all(),
                facts(clearance),
                Optional.of(clearance.owners()));
    }

    private CompletableFuture<Released> release(HistoryAccess clearance, Release release) {
        Set<Long> epochs;
        List<RunId> records;
        try {
            epochs = clearance.epochsOf(release);
            records = clearance.recordsOf(release);
        } catch (RefusedException e) {
            LOG.warn("Refused a release by {}: {}.", clearance.asker(), e.getMessage());
            return CompletableFuture.failedFuture(e);
        }
        boolean inUse = release.mode() != Release.Mode.FORCE
                && service.store().epochs().stream()
                        .anyMatch(epoch -> epochs.contains(epoch.id()) && epoch.wasRenewedWithin(Release.ALIVE_MILLIS));
        if (inUse || release.mode() == Release.Mode.CHECK) {
            return CompletableFuture.completedFuture(new Released(0, inUse));
        }
        Released released =
                new Released(epochs.stream().mapToLong(service.store()::release).sum(), false);
        if (records.isEmpty()) {
            return CompletableFuture.completedFuture(released);
        }
        return on(writer, () -> {
            records.forEach(archive::endLease);
            return released;
        });
    }

    private WorkerInfo facts(HistoryAccess clearance) {
        PartitionStore store = service.store();
        WorkerStats stats = service.stats();
        List<DiskInfo> disks = store.disks().stream()
                .map(disk ->
                        new DiskInfo(disk.folder().toString(), disk.totalBytes(), disk.freeBytes(), disk.obstacle()))
                .toList();
        return new WorkerInfo(
                service.workerId(),
                clock.millis(),
                startTime,
                httpPort,
                service.site(),
                store.obstacle(),
                stats.bytesWritten(),
                stats.bytesRead(),
                stats.partitions(),
                stats.openStreams(),
                disks,
                clearance.storedBytes());
    }

    /** This worker as any other would answer the asker. */
    ClusterQueryService.Self as(Principal asker) {
        return new ClusterQueryService.Self() {
            @Override
            public WorkerInfo facts() {
                return JobHistoryHandler.this.facts(clearanceOf(asker));
            }

            @Override
            public Map<Long, String> owners() {
                return clearanceOf(asker).owners();
            }

            @Override
            public List<StoredJob> listings() {
                return clearanceOf(asker).visibleOf(archive.feed().all());
            }

            @Override
            public CompletableFuture<? extends Message> answer(ControlRequest inquiry) {
                return JobHistoryHandler.this.answer(asker, inquiry);
            }
        };
    }

    private static <T> CompletableFuture<T> on(Executor threads, Callable<T> task) {
        try {
            return CompletableFuture.supplyAsync(
                    () -> {
                        try {
                            return task.call();
                        } catch (Exception e) {
                            throw new CompletionException(e);
                        }
                    },
                    threads);
        } catch (RejectedExecutionException e) {
            return CompletableFuture.failedFuture(
                    new RefusedException(Reason.UNAVAILABLE, "the job store is behind with its work"));
        }
    }

    /** Threads are not interrupted, since that would close files that the store shares with them. */
    @Override
    public void close() {
        List<ExecutorService> all = List.of(writer, readers);
        all.forEach(ExecutorService::shutdown);
        for (ExecutorService threads : all) {
            if (!Uninterruptibles.awaitTerminationUninterruptibly(threads, Duration.ofSeconds(5))) {
                LOG.warn("The job store is still busy; stopping without it.");
            }
        }
    }
}
