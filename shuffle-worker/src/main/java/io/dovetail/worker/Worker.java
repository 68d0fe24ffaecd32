package io.dovetail.worker;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.collect.Lists;
import com.google.common.io.Closer;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.dovetail.api.Ids;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.net.Transport;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.cluster.ClusterQueryService;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.common.Threads;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.history.JobHistoryHandler;
import io.dovetail.worker.history.PollHandler;
import io.dovetail.worker.history.ReleaseHandler;
import io.dovetail.worker.http.HttpServer;
import io.dovetail.worker.http.Route;
import io.dovetail.worker.lifecycle.WorkerLifecycle;
import io.dovetail.worker.membership.MembershipHandler;
import io.dovetail.worker.metrics.MetricsRoute;
import io.dovetail.worker.rest.DrainRoutes;
import io.dovetail.worker.rest.RestRoutes;
import io.dovetail.worker.server.ClientLimits;
import io.dovetail.worker.server.DataServer;
import io.dovetail.worker.server.RequestDispatcher;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.server.WorkerId;
import io.dovetail.worker.store.DataDirectory;
import io.dovetail.worker.store.Disk;
import io.dovetail.worker.store.FileAccess;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.Quotas;
import io.dovetail.worker.tls.ServerTls;
import io.dovetail.worker.web.WebPage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running worker: its folders, its threads and its two ports. */
public final class Worker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
    private static final int THREADS_PER_DISK = 4;
    private static final int MAX_CACHED_FILES = 512;
    private static final long PEER_MEMORY_BYTES = 8 << 20;
    private static final int STOP_SECONDS = 15;

    private final Closer resources;
    private final WorkerContext context;
    private final WorkerLifecycle lifecycle;
    private final DataServer data;
    private final HttpServer http;

    private Worker(WorkerConfig config, Closer resources) throws StartupException {
        this.resources = resources;
        ServerTls tls = ServerTls.open(config.tls());
        resources.register(tls::close);
        Keys keys = openKeys(config, resources);
        List<DataDirectory> directories = new ArrayList<>();
        for (Path dir : config.dirs) {
            DataDirectory directory = DataDirectory.lock(dir);
            resources.register(directory::close);
            directories.add(directory);
        }
        long id = DataDirectory.identify(directories);
        List<ExecutorService> diskThreads =
                directories.stream().map(directory -> newDiskThreads()).toList();
        PartitionStore store = openStore(config, directories, keys, diskThreads, resources);
        ShuffleClient peers = new ShuffleClient(
                new SocketNetwork("dovetail-peers", tls.towardsPeers()), new MemoryBudget(PEER_MEMORY_BYTES, 4));
        resources.register(peers::close);
        context = new WorkerContext(
                new WorkerId(id, Ids.random(), next -> recordId(next, directories, diskThreads)),
                store,
                peers,
                keys,
                ClientLimits.ofThisProcess());
        // Operators' questions have a thread and connections of their own, so that they cannot hold up a copy.
        ShuffleClient queryClient =
                new ShuffleClient(new SocketNetwork("dovetail-inquiries", tls.towardsPeers()), new MemoryBudget(0, 1));
        resources.register(queryClient::close);
        InstantSource clock = InstantSource.system();
        Path home = JobHistoryHandler.homeOf(config.dirs);
        MembershipHandler membership =
                new MembershipHandler(home, keys, queryClient, config.bind.isLoopbackAddress(), clock);
        resources.register(membership::close);
        JobHistoryHandler history = new JobHistoryHandler(
                context, home, config.jobStoreCacheBytes, config.jobStoreExpiration, queryClient.loop(), clock);
        resources.register(history::close);
        PollHandler polls = new PollHandler(context, history, membership.peers(), clock);
        RequestDispatcher dispatcher =
                new RequestDispatcher(context, List.of(history, membership, polls, new ReleaseHandler(store, history)));

        ExecutorService drainFiles = Threads.newPool("dovetail-drain", 1, Integer.MAX_VALUE);
        resources.register(() -> Threads.stop("The drain file", List.of(drainFiles)));
        lifecycle = new WorkerLifecycle(
                context, Lists.transform(directories, DataDirectory::path), config.restartWait, drainFiles, clock);
        resources.register(lifecycle::close);
        context.setLocation(config.location().withDefaultPort(config.port));
        data = listen(config, config.port, "--port", address -> DataServer.start(address, dispatcher, tls));
        resources.register(data::close);
        // Only now is the port known, if it was left to the system.
        context.setLocation(config.location().withDefaultPort(data.port()));
        String bound = describe(config.bind, data.port());
        List<WorkerAddress> listed = config.peers;
        Function<Principal, CompletableFuture<ClusterQueryService.ClusterQuery>> queries = ClusterQueryService.perKey(
                keys,
                asker -> new ClusterQueryService(
                        keys.clientAs(queryClient, asker),
                        asker,
                        polls,
                        request -> dispatcher.answer(asker, request),
                        bound,
                        membership.peers(),
                        listed,
                        clock));
        List<Route> routes = new ArrayList<>(RestRoutes.routes(queries));
        lifecycle.start(new ClusterDrainContext(context, history, () -> queries.apply(Principal.ADMIN)));
        routes.add(Route.health(lifecycle::notReadyReason));
        routes.addAll(DrainRoutes.of(lifecycle, clock));
        routes.add(MetricsRoute.of(context, lifecycle));
        routes.addAll(WebPage.routes());
        http = listen(config, config.httpPort, "--http-port", address -> HttpServer.start(address, routes, keys, tls));
        resources.register(http::close);
        polls.setHttpPort(http.port());
        LOG.info(
                "Worker {} serves {} partitions from {} on {} ({}), and HTTP on port {}.",
                Ids.format(id),
                context.stats().partitions(),
                config.dirs,
                bound,
                Transport.name(),
                http.port());
    }

    /** Returns once both ports serve. After a failure nothing is left open. */
    public static Worker start(WorkerConfig config) throws StartupException {
        checkArgument(!config.dirs.isEmpty(), "a worker needs a data directory");
        BindAddressCheck.check(config);
        Closer resources = Closer.create();
        try {
            return new Worker(config, resources);
        } catch (StartupException | RuntimeException e) {
            close(resources);
            throw e;
        }
    }

    private static void recordId(long id, List<DataDirectory> directories, List<ExecutorService> diskThreads) {
        for (int i = 0; i < directories.size(); i++) {
            DataDirectory directory = directories.get(i);
            diskThreads.get(i).execute(() -> directory.changeId(id));
        }
    }

    private static Keys openKeys(WorkerConfig config, Closer resources) throws StartupException {
        if (config.keys.isEmpty()) {
            return Keys.NONE;
        }
        Keys keys = Keys.read(config.keys.get());
        resources.register(keys.watch()::run);
        return keys;
    }

    private static ExecutorService newDiskThreads() {
        ThreadPoolExecutor pool = Threads.newPool("dovetail-disk", THREADS_PER_DISK, Integer.MAX_VALUE);
        // Work that comes after the shutdown only releases resources, so it runs on the caller's thread.
        pool.setRejectedExecutionHandler((task, stopped) -> task.run());
        return pool;
    }

    private static PartitionStore openStore(
            WorkerConfig config,
            List<DataDirectory> directories,
            Keys keys,
            List<ExecutorService> threads,
            Closer resources)
            throws StartupException {
        FileAccess access = config.tls().isOn() ? config.fileAccess.withoutZeroCopy() : config.fileAccess;
        int count = directories.size();
        List<Disk> disks = IntStream.range(0, count)
                .mapToObj(i -> new Disk(
                        directories.get(i).path(),
                        threads.get(i),
                        access,
                        config.memoryBytes / count,
                        Math.max(16, MAX_CACHED_FILES / count)))
                .toList();
        try {
            PartitionStore store = PartitionStore.load(
                    disks,
                    Runtime.getRuntime().maxMemory(),
                    new Quotas(config.tenantQuotaBytes, config.jobQuotaBytes),
                    keys::names);
            resources.register(store::close);
            return store;
        } catch (IOException | UncheckedIOException e) {
            throw new StartupException("Cannot read the folders " + config.dirs + ": " + e + ".");
        } finally {
            resources.register(() -> Threads.stop("A disk", threads));
        }
    }

    private interface Listener<T> {
        T start(InetSocketAddress address) throws IOException;
    }

    private static <T> T listen(WorkerConfig config, int port, String flag, Listener<T> listener)
            throws StartupException {
        try {
            return listener.start(new InetSocketAddress(config.bind, port));
        } catch (IOException e) {
            throw new StartupException("Cannot listen on " + describe(config.bind, port) + " (" + e.getMessage()
                    + "); choose a free " + flag + ", and a --bind address of this machine.");
        }
    }

    private static String describe(InetAddress address, int port) {
        return HostAndPort.fromParts(InetAddresses.toAddrString(address), port).toString();
    }

    public int port() {
        return data.port();
    }

    public int httpPort() {
        return http.port();
    }

    public WorkerStats stats() {
        return context.stats();
    }

    /** Completes when a drain has ended, and the worker is no longer needed. */
    public CompletableFuture<Void> drained() {
        return lifecycle.mayExit();
    }

    public boolean isDraining() {
        return lifecycle.drainStatus().state() == WorkerState.DRAINING;
    }

    /** Tells the clients that the worker means to return, gives open writes some seconds to move, and closes. */
    public void stop() {
        lifecycle
                .prepareToStop()
                .completeOnTimeout(null, STOP_SECONDS, SECONDS)
                .exceptionally(failure -> null)
                .join();
        close();
    }

    /** Stops serving without notice. Committed partitions stay in the folders for the next start. */
    @Override
    public synchronized void close() {
        close(resources);
    }

    private static void close(Closer resources) {
        try {
            resources.close();
        } catch (IOException e) {
            LOG.warn("The worker did not stop cleanly: {}", e.toString());
        }
    }
}
