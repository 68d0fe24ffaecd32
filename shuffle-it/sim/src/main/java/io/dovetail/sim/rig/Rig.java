package io.dovetail.sim.rig;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import com.google.common.util.concurrent.MoreExecutors;
import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.net.Network;
import io.dovetail.api.net.Transport;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.sim.Clock;
import io.dovetail.sim.SimProcess;
import io.dovetail.sim.SimSocket;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.server.ClientLimits;
import io.dovetail.worker.server.ControlRequestHandler;
import io.dovetail.worker.server.RequestDispatcher;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.server.WorkerId;
import io.dovetail.worker.store.Disk;
import io.dovetail.worker.store.FileAccess;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.Quotas;
import io.netty.buffer.PoolArenaMetric;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A real worker's store and server on a file system in memory, and a network that leads to that worker or nowhere. No
 * address is ever dialled or looked up. Everything runs on the thread that runs the clock.
 */
public final class Rig implements AutoCloseable {
    public static final String TENANT = "etl";
    public static final String OTHER_TENANT = "ads";

    /** An epoch that {@link #TENANT} may create. */
    public static final long EPOCH = epochOf(TENANT, 0);

    public static final Endpoint WORKER = Endpoint.of("192.0.2.1", WorkerAddress.DEFAULT_PORT);

    private static final long CLIENT_MEMORY_BYTES = 1 << 20;
    private static final Supplier<Keys> KEYS = Suppliers.memoize(Rig::makeKeys);
    private static final FileAccess FILES = new FileAccess() {
        @Override
        public FileChannel open(Path file, OpenOption... options) throws IOException {
            return FileChannel.open(file, options);
        }

        @Override
        public Space space(Path directory) {
            return new Space(1L << 40, 1L << 39);
        }
    };

    public final Clock clock = new Clock(0);
    public final Path directory;

    /** These two see each frame of the connections that are made from now on, and decide whether it arrives. */
    public Predicate<Frame> toWorker = frame -> true;

    public Predicate<Frame> toClient = frame -> true;

    /** The handlers of the worker's control requests. */
    public final List<ControlRequestHandler> handlers = new ArrayList<>();

    private final SimProcess process = new SimProcess(clock);
    private final long buffersBefore = pooledBuffers();
    private final FileSystem files = newFileSystem();
    private final List<ShuffleClient> clients = new ArrayList<>();
    private final List<SimSocket> workerEnds = new ArrayList<>();
    private final List<SimSocket> clientEnds = new ArrayList<>();
    private @Nullable WorkerContext context;
    private @Nullable RequestDispatcher dispatcher;
    private boolean reachable = true;

    public Rig() throws IOException {
        process.sendsInstantly = true;
        directory = Files.createDirectories(files.getPath("/data"));
        Files.writeString(directory.resolve("dovetail.properties"), "format=1\n");
    }

    public static long epochOf(String tenant, int index) {
        return LongStream.iterate((long) index << 16, epoch -> epoch + 1)
                .filter(new Principal(tenant)::hasMarkOn)
                .findFirst()
                .orElseThrow();
    }

    private static Keys makeKeys() {
        try (FileSystem files = newFileSystem()) {
            List<String> lines = Stream.of(Principal.ADMIN.name(), TENANT, OTHER_TENANT)
                    .map(name -> name + "=the-made-up-secret-of-" + name)
                    .toList();
            return Keys.read(Files.write(files.getPath("/keys"), lines));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    public static FileSystem newFileSystem() {
        return Jimfs.newFileSystem(Configuration.unix().toBuilder()
                .setAttributeViews("basic", "posix")
                .setMaxSize(16 << 20)
                .build());
    }

    /** Starts the worker on the data directory as it is. */
    public WorkerContext start() throws IOException {
        return start(ClientLimits.ofThisProcess(), Runtime.getRuntime().maxMemory());
    }

    WorkerContext start(ClientLimits limits, long heapBytes)
            throws IOException { // A handler's own thread reads at once, since the loop is waiting for that thread's
        // answer.
        Thread loopThread = Thread.currentThread();
        Executor disk = task ->
                (loopThread.equals(Thread.currentThread()) ? process : MoreExecutors.directExecutor()).execute(task);
        PartitionStore store =
                new PartitionStore(heapBytes, new Quotas(Quotas.UNLIMITED, Quotas.UNLIMITED), KEYS.get()::names);
        store.add(new Disk(directory, disk, FILES, 16 << 20, 4));
        context = new WorkerContext(
                new WorkerId(1, 2, id -> {}), store, newClient(false, Credentials.NONE), KEYS.get(), limits);
        dispatcher = new RequestDispatcher(context, handlers);
        return context;
    }

    ShuffleClient newClient(String name) {
        return newClient(true, Credentials.of(KEYS.get().of(name), "the rig"));
    }

    /** Returns a client whose loop never runs. */
    public ShuffleClient newStoppedClient() {
        return new ShuffleClient(new Net(new SimProcess(new Clock(0)), false), new MemoryBudget(0, 1));
    }

    private ShuffleClient newClient(boolean reachesWorker, Credentials credentials) {
        ShuffleClient client = new ShuffleClient(
                new Net(process, reachesWorker), new MemoryBudget(CLIENT_MEMORY_BYTES, 2), credentials);
        clients.add(client);
        return client;
    }

    SimSocket lastWorkerEnd() {
        return workerEnds.get(workerEnds.size() - 1);
    }

    public SimSocket lastClientEnd() {
        return clientEnds.get(clientEnds.size() - 1);
    }

    /** Breaks all connections, and refuses new ones. */
    public void cutOff() {
        reachable = false;
        workerEnds.forEach(SimSocket::closeChannel);
    }

    /** Checks that nothing is held once the clients have gone. */
    @Override
    public void close() throws IOException {
        clients.forEach(ShuffleClient::close);
        cutOff();
        clock.run(0);
        if (context != null) {
            WorkerContext worker = context;
            await(
                    "the worker to release its streams and memory",
                    () -> worker.stats().openStreams() == 0
                            && worker.stats().bufferedBytes() == 0
                            && worker.admission().heldBytes() == 0
                            && worker.admission().connections() == 0);
            await("all pooled buffers to be released", () -> pooledBuffers() == buffersBefore);
            worker.store().close();
            clock.run(0);
            Checks.check(worker.stats().openFiles() == 0, "A file is left open");
        }
        files.close();
    }

    public static void checkMemoryIsBack(ShuffleClient client) {
        Checks.check(client.memory().freeBytes() == CLIENT_MEMORY_BYTES, "A client's memory has leaked");
    }

    /** Runs the clock in whole seconds until the condition holds, for at most five minutes. */
    public void await(String what, BooleanSupplier condition) {
        clock.run(0);
        for (int seconds = 0; !condition.getAsBoolean(); seconds++) {
            Checks.check(seconds < 300, "Waited in vain for " + what);
            clock.run(Clock.SECOND);
        }
    }

    /**
     * The count is exact, since the pool has no thread caches. Netty's detector would report a leak only after a GC.
     */
    public static long pooledBuffers() {
        return ((PooledByteBufAllocator) Transport.BUFFERS)
                .metric().directArenas().stream()
                        .mapToLong(PoolArenaMetric::numActiveAllocations)
                        .sum();
    }

    private final class Net implements Network {
        private final SimProcess loop;
        private final boolean reachesWorker;

        Net(SimProcess loop, boolean reachesWorker) {
            this.loop = loop;
            this.reachesWorker = reachesWorker;
        }

        @Override
        public Loop loop() {
            return loop;
        }

        @Override
        public ChannelFuture connect(Endpoint endpoint, ChannelHandler handler) {
            SimSocket near = new SimSocket(clock, loop, handler);
            near.filterWith(new FrameFilter(toWorker));
            Predicate<Frame> arrives = toClient;
            if (!reachesWorker || !reachable || !endpoint.equals(WORKER)) {
                return near.newPromise().setFailure(new ConnectException("Connection refused"));
            }
            SimSocket far =
                    new SimSocket(clock, loop, requireNonNull(dispatcher).accept(loop, "the rig"));
            far.filterWith(new FrameFilter(frame -> {
                frame.decode()
                        .filter(ErrorResponse.class::isInstance)
                        .ifPresent(error -> LogOracle.inspect(((ErrorResponse) error).text()));
                Checks.check(frame.type() == Frame.BLOCKS || frame.decode().isPresent(), "The worker sent nonsense");
                return arrives.test(frame);
            }));
            near.join(far);
            clientEnds.add(near);
            workerEnds.add(far);
            return near.newPromise().setSuccess();
        }

        @Override
        public CompletableFuture<List<Endpoint>> resolve(WorkerAddress address) {
            return CompletableFuture.supplyAsync(() -> List.of(WORKER), loop);
        }

        @Override
        public void close() {}
    }
}
