package io.dovetail.worker.history;

import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.Failures;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.Listing;
import io.dovetail.api.history.WorkerFacts;
import io.dovetail.api.history.WorkerFacts.DiskFacts;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DepartureMessages.Farewell;
import io.dovetail.api.wire.HistoryMessages.Cursor;
import io.dovetail.api.wire.HistoryMessages.Inquiry;
import io.dovetail.api.wire.HistoryMessages.Introduce;
import io.dovetail.api.wire.HistoryMessages.Keep;
import io.dovetail.api.wire.HistoryMessages.Measure;
import io.dovetail.api.wire.HistoryMessages.Measured;
import io.dovetail.api.wire.HistoryMessages.Poll;
import io.dovetail.api.wire.HistoryMessages.Polled;
import io.dovetail.api.wire.HistoryMessages.Recall;
import io.dovetail.api.wire.HistoryMessages.RecallSnapshot;
import io.dovetail.api.wire.HistoryMessages.Recalled;
import io.dovetail.api.wire.HistoryMessages.Release;
import io.dovetail.api.wire.HistoryMessages.Released;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.Standing;
import io.dovetail.worker.WorkerConfig;
import io.dovetail.worker.WorkerStats;
import io.dovetail.worker.peers.AddressBook;
import io.dovetail.worker.peers.Hearsay;
import io.dovetail.worker.peers.Peers;
import io.dovetail.worker.peers.RunId;
import io.dovetail.worker.server.Extension;
import io.dovetail.worker.server.Service;
import io.dovetail.worker.store.Store;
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
public final class History implements Extension, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(History.class);
    private static final long SWEEP_MILLIS = 1_000;
    private static final int MAX_WAITING_TASKS = 1024;
    private static final long MAX_RECENT_SIZES_BYTES = 16 << 20;

    /** A tenant that tells of workers, and the key by which its word is checked. */
    private record Teller(Principal tenant, Principal witness) {}

    private final Service service;
    private final InstantSource clock;
    private final long boot = Ids.random();
    private final long startTime;
    private final Archive archive;
    private final Sizes sizes;
    private final AddressBook addresses;
    private final ShuffleClient client;
    private final boolean isOnLoopback;
    private final Map<Teller, Hearsay> hearsay = new ConcurrentHashMap<>();

    /** The one thread that changes the archive and its files. */
    private final ExecutorService writer = newThreads("dovetail-history-writer", 1);

    private final ExecutorService readers = newThreads("dovetail-history-reader", 2);
    private volatile int httpPort;
    private boolean sweepFailed;

    /** Reads what the folders hold of jobs and peers. {@code client} reaches other workers, and its loop times purges. */
    public History(Service service, WorkerConfig config, ShuffleClient client, InstantSource clock) {
        this.service = service;
        this.client = client;
        this.isOnLoopback = config.bind().isLoopbackAddress();
        this.clock = clock;
        this.startTime = clock.millis();
        Path home = homeOf(config.dirs());
        this.archive = new Archive(home, clock, config.jobStoreCacheBytes(), config.jobStoreExpiration());
        this.sizes = new Sizes(
                service.store(),
                Math.min(MAX_RECENT_SIZES_BYTES, Runtime.getRuntime().maxMemory() / 32));
        this.addresses = new AddressBook(home.resolve("peers"), writer, clock);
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

    public AddressBook addresses() {
        return addresses;
    }

    @Override
    public void onCommitted(long epoch, PartitionSpec spec, long[] committedSizes) {
        sizes.remember(epoch, spec, committedSizes);
    }

    @Override
    public CompletableFuture<? extends Message> answer(Principal asker, Inquiry inquiry) {
        Clearance clearance = clearanceOf(asker);
        if (inquiry instanceof Poll poll) {
            return CompletableFuture.completedFuture(changesAfter(clearance, poll));
        } else if (inquiry instanceof Measure measure) {
            return on(
                    readers,
                    () -> clearance.coversEpoch(measure.epoch())
                            ? sizes.measure(asker, measure)
                            : new Measured(List.of(), false));
        } else if (inquiry instanceof Recall recall) {
            return on(readers, () -> new Recalled(recall(clearance, recall.run(), recall.owner())));
        } else if (inquiry instanceof RecallSnapshot recall) {
            return on(
                    readers,
                    () -> new Recalled(
                            recall(clearance, recall.run(), recall.owner()).map(recall::excerptOf)));
        } else if (inquiry instanceof Keep keep) {
            return on(writer, () -> {
                if (keep.ageMillis().isPresent() && service.announcer().notice().standing() != Standing.SERVING) {
                    throw new RefusedException(Reason.UNAVAILABLE, "it is leaving too");
                }
                // A record that a drain passes on stays its tenant's.
                boolean passedOn = keep.ageMillis().isPresent() && asker.mayAdminister();
                archive.keep(passedOn ? keep.job() : clearance.own(keep.job()), keep.ageMillis());
                return new Done();
            });
        } else if (inquiry instanceof Introduce introduce) {
            learn(asker, introduce.workers());
            return CompletableFuture.completedFuture(new Done());
        } else if (inquiry instanceof Farewell farewell && !asker.isTenant()) {
            addresses.onFarewell(farewell.workerId());
            return CompletableFuture.completedFuture(new Done());
        } else if (inquiry instanceof Release release) {
            return release(clearance, release);
        }
        return Extension.NONE.answer(asker, inquiry);
    }

    /** The request that gives a record to another worker, unless it is gone. Fails while it cannot be read. */
    public CompletableFuture<Optional<Keep>> bequeath(RunId id) {
        return on(readers, () -> archive.bequeath(id));
    }

    public List<Listing> listings() {
        return archive.feed().all();
    }

    private Clearance clearanceOf(Principal asker) {
        return new Clearance(asker, service.store(), archive, service.keys());
    }

    private Optional<JobRecord> recall(Clearance clearance, long run, Optional<String> owner) throws IOException {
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

    private Hearsay hearsayOf(Teller teller) {
        // By way of the tenant's client, so that a check shares no connection with a survey.
        ShuffleClient tenants = service.keys().clientAs(client, teller.tenant);
        return new Hearsay(service.keys().clientAs(tenants, teller.witness), addresses, isOnLoopback);
    }

    private Polled changesAfter(Clearance clearance, Poll poll) {
        Cursor after = poll.after().boot() == boot ? poll.after() : Cursor.START;
        Feed.Page page = archive.feed().after(after.jobChanges());
        long peerChanges = poll.withPeers() ? addresses.changes() : after.peerChanges();
        return new Polled(
                new Cursor(boot, page.changes(), peerChanges),
                page.more(),
                clearance.visibleOf(page.listings()),
                peerChanges == after.peerChanges() ? List.of() : addresses.all(),
                facts(clearance),
                Optional.of(clearance.owners()));
    }

    private CompletableFuture<Released> release(Clearance clearance, Release release) {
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

    private WorkerFacts facts(Clearance clearance) {
        Store store = service.store();
        WorkerStats stats = service.stats();
        List<DiskFacts> disks = store.disks().stream()
                .map(disk ->
                        new DiskFacts(disk.folder().toString(), disk.totalBytes(), disk.freeBytes(), disk.obstacle()))
                .toList();
        return new WorkerFacts(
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
    Peers.Self as(Principal asker) {
        return new Peers.Self() {
            @Override
            public WorkerFacts facts() {
                return History.this.facts(clearanceOf(asker));
            }

            @Override
            public Map<Long, String> owners() {
                return clearanceOf(asker).owners();
            }

            @Override
            public List<Listing> listings() {
                return clearanceOf(asker).visibleOf(archive.feed().all());
            }

            @Override
            public CompletableFuture<? extends Message> answer(Inquiry inquiry) {
                return History.this.answer(asker, inquiry);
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
