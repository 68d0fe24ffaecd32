package io.dovetail.worker;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.io.Closer;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import io.dovetail.api.Ids;
import io.dovetail.api.SteadyClock;
import io.dovetail.api.Threads;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.net.Transport;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.cluster.ClusterQueryService;
import io.dovetail.worker.cluster.ClusterQueryService.ClusterQueries;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.config.QuotaSettings;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.history.BucketRecords;
import io.dovetail.worker.history.JobHistoryHandler;
import io.dovetail.worker.history.PollHandler;
import io.dovetail.worker.history.ReleaseHandler;
import io.dovetail.worker.http.HttpServer;
import io.dovetail.worker.http.Route;
import io.dovetail.worker.lifecycle.WorkerLifecycle;
import io.dovetail.worker.membership.MembershipHandler;
import io.dovetail.worker.membership.OwnEndpoint;
import io.dovetail.worker.membership.PeerRegistry;
import io.dovetail.worker.membership.SavedClock;
import io.dovetail.worker.membership.StateAnnouncer;
import io.dovetail.worker.membership.StateSender;
import io.dovetail.worker.metrics.WorkerMetrics;
import io.dovetail.worker.objectstore.ObjectStore;
import io.dovetail.worker.rest.DrainRoutes;
import io.dovetail.worker.rest.RestRoutes;
import io.dovetail.worker.server.ClientLimits;
import io.dovetail.worker.server.DataServer;
import io.dovetail.worker.server.RequestDispatcher;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.server.WorkerId;
import io.dovetail.worker.store.BucketTier;
import io.dovetail.worker.store.DataDirectories;
import io.dovetail.worker.store.DataDirectory;
import io.dovetail.worker.store.DiskFactory;
import io.dovetail.worker.store.FileAccess;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.Quotas;
import io.dovetail.worker.tls.ServerTls;
import io.dovetail.worker.web.WebPage;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running worker. It owns the data directories, the threads and both ports, and closes them in reverse order. */
public final class Worker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
    private static final long PEER_MEMORY_BYTES = 8 << 20;
    private static final int STOP_SECONDS = 15;

    private record Handlers(
            RequestDispatcher dispatcher, JobHistoryHandler history, PollHandler polls, PeerRegistry peers) {}

    private final SteadyClock clock = new SteadyClock();
    private final WorkerConfig config;
    private final Closer resources;
    private final ServerTls tls;
    private final QuotaSettings quotas;
    private final WorkerContext context;
    private final WorkerLifecycle lifecycle;
    private final DataServer data;
    private final HttpServer http;

    private Worker(WorkerConfig config, Closer resources) throws StartupException {
        this.config = config;
        this.resources = resources;
        tls = ServerTls.open(config.tls());
        resources.register(tls::close);
        Keys keys = openKeys();
        quotas = new QuotaSettings(config, keys::names);
        resources.register(quotas::close);
        DataDirectories directories = new DataDirectories(config.dirs);
        resources.register(directories);
        directories.lock();
        Optional<ObjectStore> objectStore = openObjectStore();
        PartitionStore store = new PartitionStore(
                Runtime.getRuntime().maxMemory(),
                new Quotas(quotas::of),
                keys::names,
                objectStore.map(ObjectStore::client).orElse(null),
                BucketTier.PART_BYTES);
        resources.register(store::close);
        resources.register(directories::stopThreads);
        objectStore.ifPresent(opened -> resources.register(opened::close));
        List<Path> paths = load(directories, store);
        if (objectStore.isPresent()) {
            checkObjectStore(objectStore.get(), store);
        }
        context = openContext(directories, store, keys);
        // Operators' queries have a thread and connections of their own, so that they cannot delay replication.
        ShuffleClient queryClient = openClient("dovetail-inquiries", new MemoryBudget(0, 1));
        SavedClock savedClock = resources.register(new SavedClock(clock, paths, queryClient.loop()));
        Handlers handlers = openHandlers(queryClient, paths);
        lifecycle = openLifecycle(paths);
        data = serveData(handlers.dispatcher);
        ClusterQueries queries = clusterQueries(queryClient, handlers);
        StateAnnouncer announcer = newAnnouncer(queryClient, handlers.peers);
        Optional<BucketRecords> records =
                objectStore.map(opened -> new BucketRecords(opened.client(), handlers.history));
        records.ifPresent(BucketRecords::start);
        lifecycle.start(new ClusterDrainContext(context, handlers.history, records, queries, announcer));
        http = serveHttp(queries, handlers.peers);
        context.ownState().setHttpPort(http.port());
        announcer.start();
        directories.retryUnopened(directory -> {
            handlers.history.collectRecordsFrom(directory.path());
            lifecycle.addDirectory(directory.path());
            savedClock.add(directory.path());
        });
        int partitions = context.stats().partitions();
        String address = describe(data.port());
        String message = "Worker {} serves {} partitions from {} on {} ({}), and HTTP on port {}.";
        LOG.info(
                message, Ids.format(directories.workerId()), partitions, paths, address, Transport.name(), http.port());
    }

    /** Returns once both ports accept connections. After a failure, nothing is left open. */
    public static Worker start(WorkerConfig config) throws StartupException {
        checkArgument(!config.dirs.isEmpty(), "a worker needs a data directory");
        checkBindAddress(config);
        Closer resources = Closer.create();
        try {
            return new Worker(config, resources);
        } catch (StartupException | RuntimeException e) {
            close(resources);
            throw e;
        }
    }

    /** Refuses to listen beyond loopback without keys, unless the operator has asked for that. */
    private static void checkBindAddress(WorkerConfig config) throws StartupException {
        if (config.keys.isPresent() || config.bind.isLoopbackAddress()) {
            return;
        }
        String risk = "Without keys, whoever reaches this worker on " + InetAddresses.toAddrString(config.bind)
                + " can read and delete every job's data.";
        if (!config.insecure) {
            throw new StartupException(risk + " Make keys with '(umask 077; dovetail keygen NAME >> keys)' and add"
                    + " --keys keys, or add --insecure if you trust the whole network.");
        }
        LOG.warn("{} It runs so because of --insecure.", risk);
    }

    private Keys openKeys() throws StartupException {
        if (config.keys.isEmpty()) {
            return Keys.NONE;
        }
        Keys keys = Keys.read(config.keys.get());
        resources.register(keys.watch()::run);
        return keys;
    }

    private Optional<ObjectStore> openObjectStore() throws StartupException {
        if (config.objectStoreUrl.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(new ObjectStore(
                config.objectStoreUrl.get(),
                config.objectStoreRegion,
                config.objectStoreEndpoint,
                config.objectStoreStallTimeout));
    }

    /** A worker that has jobs' data serves it whatever is wrong with the bucket. */
    private static void checkObjectStore(ObjectStore objectStore, PartitionStore store) throws StartupException {
        Optional<String> mistake = objectStore.findMisconfiguration();
        if (mistake.isPresent() && store.epochs().isEmpty()) {
            throw new StartupException("The worker " + mistake.get() + ".");
        }
        LOG.info("The object store is {}.", objectStore.client().url());
    }

    private WorkerContext openContext(DataDirectories directories, PartitionStore store, Keys keys) {
        ShuffleClient peers = openClient("dovetail-peers", new MemoryBudget(PEER_MEMORY_BYTES, 4));
        WorkerId workerId = new WorkerId(directories.workerId(), Ids.random(), directories::changeWorkerId);
        return new WorkerContext(workerId, store, peers, keys, ClientLimits.ofThisProcess());
    }

    /** Returns the paths of the directories that the store has now. */
    private List<Path> load(DataDirectories directories, PartitionStore store) throws StartupException {
        FileAccess access = config.tls().isOn() ? config.fileAccess.withoutZeroCopy() : config.fileAccess;
        DiskFactory disks = new DiskFactory(access, config.memoryBytes, directories.size(), config.diskLimitBytes);
        store.disks().reportUnopened(directories::unopened);
        return directories.load(directory -> store.add(disks.create(directory))).stream()
                .map(DataDirectory::path)
                .toList();
    }

    private ShuffleClient openClient(String threadName, MemoryBudget memory) {
        ShuffleClient client = new ShuffleClient(new SocketNetwork(threadName, tls.towardsPeers()), memory);
        resources.register(client::close);
        return client;
    }

    private Handlers openHandlers(ShuffleClient queryClient, List<Path> directories) {
        Path home = JobHistoryHandler.homeOf(directories);
        MembershipHandler membership =
                new MembershipHandler(home, context, queryClient, config.bind.isLoopbackAddress(), clock);
        resources.register(membership::close);
        JobHistoryHandler history = new JobHistoryHandler(
                context, home, config.jobStoreCacheBytes, config.jobStoreExpiration, queryClient.loop(), clock);
        resources.register(history::close);
        directories.forEach(history::collectRecordsFrom);
        PollHandler polls = new PollHandler(context, history, membership.peers(), clock);
        ReleaseHandler releases = new ReleaseHandler(context.store(), history);
        RequestDispatcher dispatcher = new RequestDispatcher(context, List.of(history, membership, polls, releases));
        return new Handlers(dispatcher, history, polls, membership.peers());
    }

    private WorkerLifecycle openLifecycle(List<Path> paths) throws StartupException {
        ExecutorService fileWriter = Threads.newPool("dovetail-drain", 1, Integer.MAX_VALUE);
        resources.register(() -> Threads.stop("The drain file", List.of(fileWriter)));
        WorkerLifecycle opened = new WorkerLifecycle(context, paths, config.restartWait, fileWriter, clock);
        resources.register(opened::close);
        return opened;
    }

    private DataServer serveData(RequestDispatcher dispatcher) throws StartupException {
        context.setLocation(config.location().withDefaultPort(config.port));
        DataServer server = listen(config.port, "--port", address -> DataServer.start(address, dispatcher, tls));
        resources.register(server::close);
        // If the system chose the port, it is known only now.
        context.setLocation(config.location().withDefaultPort(server.port()));
        return server;
    }

    private ClusterQueries clusterQueries(ShuffleClient queryClient, Handlers handlers) {
        Keys keys = context.keys();
        String bound = describe(data.port());
        List<WorkerAddress> listed = config.peers;
        RequestDispatcher local = handlers.dispatcher;
        PollHandler polls = handlers.polls;
        return ClusterQueryService.perKey(keys, caller -> {
            ShuffleClient client = keys.clientAs(queryClient, caller);
            return new ClusterQueryService(
                    client, caller, polls, query -> local.answer(caller, query), bound, handlers.peers, listed, clock);
        });
    }

    private StateAnnouncer newAnnouncer(ShuffleClient queryClient, PeerRegistry peers) {
        OwnEndpoint own = new OwnEndpoint(
                new InetSocketAddress(config.bind, data.port()),
                context.location().advertised(),
                tls);
        StateSender sender = new StateSender(queryClient, context.keys(), peers, own, clock);
        return new StateAnnouncer(context.ownState(), peers, sender, config.peers);
    }

    private HttpServer serveHttp(ClusterQueries queries, PeerRegistry peers) throws StartupException {
        List<Route> routes = new ArrayList<>(new RestRoutes(queries).routes());
        routes.add(Route.health(lifecycle::notReadyReason));
        routes.addAll(new DrainRoutes(lifecycle, clock).routes());
        routes.add(new WorkerMetrics(context, lifecycle, peers, quotas::isStale, tls).route());
        routes.addAll(WebPage.routes());
        HttpServer server =
                listen(config.httpPort, "--http-port", at -> HttpServer.start(at, routes, context.keys(), tls));
        resources.register(server::close);
        return server;
    }

    private interface Listener<T> {
        T start(InetSocketAddress address) throws IOException;
    }

    private <T> T listen(int port, String flag, Listener<T> listener) throws StartupException {
        try {
            return listener.start(new InetSocketAddress(config.bind, port));
        } catch (IOException e) {
            throw new StartupException("Cannot listen on " + describe(port) + " (" + e.getMessage()
                    + "); choose a free " + flag + ", and a --bind address of this machine.");
        }
    }

    private String describe(int port) {
        return HostAndPort.fromParts(InetAddresses.toAddrString(config.bind), port)
                .toString();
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

    /** Announces a restart to the clients, gives open writes a few seconds to move to other workers, and closes. */
    public void stop() {
        CompletableFuture<Void> prepared = lifecycle.prepareToStop().completeOnTimeout(null, STOP_SECONDS, SECONDS);
        prepared.exceptionally(failure -> null).join();
        close();
    }

    /** Stops without telling the clients. Committed partitions stay on disk for the next start. */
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
