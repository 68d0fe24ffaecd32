package io.dovetail.worker;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.io.Closer;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.common.util.concurrent.MoreExecutors;
import com.google.common.util.concurrent.Uninterruptibles;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.net.Transport;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.auth.KeysWatcher;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.history.JobHistoryHandler;
import io.dovetail.worker.history.JobLookups;
import io.dovetail.worker.http.HttpServer;
import io.dovetail.worker.http.Route;
import io.dovetail.worker.lifecycle.WorkerLifecycle;
import io.dovetail.worker.metrics.MetricsRoute;
import io.dovetail.worker.rest.DrainRoutes;
import io.dovetail.worker.rest.RestRoutes;
import io.dovetail.worker.server.DataServer;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.server.WorkerId;
import io.dovetail.worker.store.DataDirectory;
import io.dovetail.worker.store.Disk;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.Quotas;
import io.dovetail.worker.tls.ServerTls;
import io.dovetail.worker.web.WebPage;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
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
    private final WorkerContext service;
    private final WorkerLifecycle duty;
    private final DataServer data;
    private final HttpServer http;

    private Worker(WorkerConfig config, Closer resources) throws StartupException {
        this.resources = resources;
        ServerTls tls = ServerTls.open(config.tls());
        resources.register(tls::close);
        Keys keys = openKeys(config, resources);
        List<DataDirectory> folders = new ArrayList<>();
        for (Path dir : config.dirs()) {
            DataDirectory folder = DataDirectory.lock(dir);
            resources.register(folder::close);
            folders.add(folder);
        }
        long id = DataDirectory.identify(folders);
        PartitionStore store = openStore(config, folders, resources);
        ShuffleClient peers = new ShuffleClient(
                new SocketNetwork("dovetail-peers", tls.towardsPeers()), new MemoryBudget(PEER_MEMORY_BYTES, 4));
        resources.register(peers::close);
        service = new WorkerContext(
                new WorkerId(id, Ids.random(), next -> recordId(next, folders, store)), store, peers, keys);
        // Operators' questions have a thread and connections of their own, so that they cannot hold up a copy.
        ShuffleClient inquirer =
                new ShuffleClient(new SocketNetwork("dovetail-inquiries", tls.towardsPeers()), new MemoryBudget(0, 1));
        resources.register(inquirer::close);
        JobHistoryHandler history = new JobHistoryHandler(service, config, inquirer, InstantSource.system());
        resources.register(history::close);
        service.extendWith(history);
        ExecutorService drainFiles =
                Executors.newSingleThreadExecutor(new DefaultThreadFactory("dovetail-drain", true));
        resources.register(() -> MoreExecutors.shutdownAndAwaitTermination(drainFiles, Duration.ofSeconds(5)));
        duty = new WorkerLifecycle(service, config.restartWait(), drainFiles, InstantSource.system());
        resources.register(duty::close);
        service.setSite(config.site().withDefaultPort(config.port()));
        data = listen(config, config.port(), "--port", address -> DataServer.start(address, service, tls));
        resources.register(data::close);
        // Only now is the port known, if it was left to the system.
        service.setSite(config.site().withDefaultPort(data.port()));
        JobLookups inquiries = new JobLookups(inquirer, history, keys, config, describe(config.bind(), data.port()));
        List<Route> routes = new ArrayList<>(RestRoutes.routes(inquiries));
        duty.start(new ClusterDrainContext(service, history, () -> inquiries.visit(Principal.ADMIN)));
        routes.add(Route.health(duty::unreadiness));
        routes.addAll(DrainRoutes.of(duty, InstantSource.system()));
        routes.add(MetricsRoute.of(service, duty));
        routes.addAll(WebPage.routes());
        http = listen(
                config, config.httpPort(), "--http-port", address -> HttpServer.start(address, routes, keys, tls));
        resources.register(http::close);
        history.setHttpPort(http.port());
        LOG.info(
                "Worker {} serves {} partitions from {} on {} ({}), and HTTP on port {}.",
                Ids.format(id),
                service.stats().partitions(),
                config.dirs(),
                describe(config.bind(), data.port()),
                Transport.name(),
                http.port());
    }

    /** Returns once both ports serve. After a failure nothing is left open. */
    public static Worker start(WorkerConfig config) throws StartupException {
        BindAddressCheck.check(config);
        Closer resources = Closer.create();
        try {
            return new Worker(config, resources);
        } catch (StartupException | RuntimeException e) {
            close(resources);
            throw e;
        }
    }

    private static void recordId(long id, List<DataDirectory> folders, PartitionStore store) {
        for (int i = 0; i < folders.size(); i++) {
            DataDirectory folder = folders.get(i);
            store.disks().get(i).io().execute(() -> folder.changeId(id));
        }
    }

    private static Keys openKeys(WorkerConfig config, Closer resources) throws StartupException {
        if (config.keys().isEmpty()) {
            return Keys.NONE;
        }
        Keys keys = Keys.read(config.keys().get());
        KeysWatcher watcher = KeysWatcher.start(keys);
        resources.register(watcher::close);
        return keys;
    }

    private static PartitionStore openStore(WorkerConfig config, List<DataDirectory> folders, Closer resources)
            throws StartupException {
        List<Disk> disks = new ArrayList<>();
        List<ExecutorService> pools = new ArrayList<>();
        for (DataDirectory folder : folders) {
            // Work that comes after the shutdown only lets go of things, so it runs where it is.
            ExecutorService io = new ThreadPoolExecutor(
                    THREADS_PER_DISK,
                    THREADS_PER_DISK,
                    0,
                    SECONDS,
                    new LinkedBlockingQueue<>(),
                    new DefaultThreadFactory("dovetail-disk", true),
                    (task, pool) -> task.run());
            pools.add(io);
            disks.add(new Disk(
                    folder.path(),
                    io,
                    config.tls().isOn() ? config.fileAccess().withoutZeroCopy() : config.fileAccess(),
                    config.memoryBytes() / folders.size(),
                    Math.max(16, MAX_CACHED_FILES / folders.size())));
        }
        try {
            PartitionStore store = PartitionStore.load(
                    disks,
                    Runtime.getRuntime().maxMemory() / 4,
                    new Quotas(config.tenantQuotaBytes(), config.jobQuotaBytes()));
            resources.register(store::close);
            return store;
        } catch (IOException | UncheckedIOException e) {
            throw new StartupException("Cannot read the folders " + config.dirs() + ": " + e + ".");
        } finally {
            resources.register(() -> {
                pools.forEach(ExecutorService::shutdown);
                for (ExecutorService io : pools) {
                    if (!Uninterruptibles.awaitTerminationUninterruptibly(io, Duration.ofSeconds(5))) {
                        LOG.warn("A disk is still busy; stopping without it.");
                    }
                }
            });
        }
    }

    private interface Listener<T> {
        T start(InetSocketAddress address) throws IOException;
    }

    private static <T> T listen(WorkerConfig config, int port, String flag, Listener<T> listener)
            throws StartupException {
        try {
            return listener.start(new InetSocketAddress(config.bind(), port));
        } catch (IOException e) {
            throw new StartupException("Cannot listen on " + describe(config.bind(), port) + " (" + e.getMessage()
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
        return service.stats();
    }

    /** Completes when a drain has ended, and the worker is no longer needed. */
    public CompletableFuture<Void> drained() {
        return duty.mayExit();
    }

    public boolean isDraining() {
        return duty.progress().state() == WorkerState.DRAINING;
    }

    /** Tells the clients that the worker means to return, gives open writes some seconds to move, and closes. */
    public void stop() {
        duty.prepareToStop()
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
