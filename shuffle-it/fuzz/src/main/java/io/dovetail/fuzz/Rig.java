package io.dovetail.fuzz;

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
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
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
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A real store and service on a file system in memory, and a network that leads to that service or nowhere. No address
 * is ever dialled or looked up.
 */
public final class Rig implements AutoCloseable {
    static final String TENANT = "etl";
    static final String OTHER_TENANT = "ads";

    /** One that {@link #TENANT} may create. */
    public static final long EPOCH = epochOf(TENANT, 0);

    static final Endpoint WORKER = Endpoint.of("192.0.2.1", WorkerAddress.DEFAULT_PORT);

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

    public final VirtualLoop loop = new VirtualLoop();
    public final Path directory;

    /** For the connections made from now on: they see each frame on its way, and say whether it arrives. */
    Predicate<Step> toWorker = frame -> true;

    Predicate<Step> toClient = frame -> true;

    /** What answers the control requests of the worker. */
    final List<ControlRequestHandler> handlers = new ArrayList<>();

    private final long buffersBefore = Allocation.pooledBuffers();
    private final FileSystem files = newFileSystem();
    private final List<ShuffleClient> clients = new ArrayList<>();
    private final List<Socket> workerEnds = new ArrayList<>();
    private final List<Socket> clientEnds = new ArrayList<>();
    private @Nullable WorkerContext context;
    private @Nullable RequestDispatcher dispatcher;
    private boolean reachable = true;

    public Rig() throws IOException {
        directory = Files.createDirectories(files.getPath("/data"));
        Files.writeString(directory.resolve("dovetail.properties"), "format=1\n");
    }

    static long epochOf(String tenant, int index) {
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

    /** Starts the worker on what the folder holds. */
    public WorkerContext start() throws IOException {
        return start(ClientLimits.ofThisProcess(), Runtime.getRuntime().maxMemory());
    }

    WorkerContext start(ClientLimits limits, long heapBytes)
            throws IOException { // A handler's own thread reads at once, since the loop is waiting for that thread's
        // answer.
        Thread loopThread = Thread.currentThread();
        Executor disk = task ->
                (loopThread.equals(Thread.currentThread()) ? loop : MoreExecutors.directExecutor()).execute(task);
        PartitionStore store = PartitionStore.load(
                List.of(new Disk(directory, disk, FILES, 16 << 20, 4)),
                heapBytes,
                new Quotas(Quotas.UNLIMITED, Quotas.UNLIMITED),
                KEYS.get()::names);
        context = new WorkerContext(
                new WorkerId(1, 2, id -> {}), store, newClient(false, Credentials.NONE), KEYS.get(), limits);
        dispatcher = new RequestDispatcher(context, handlers);
        return context;
    }

    ShuffleClient newClient(String name) {
        return newClient(true, Credentials.of(KEYS.get().of(name), "the rig"));
    }

    /** One whose loop never runs. */
    ShuffleClient newStoppedClient() {
        return new ShuffleClient(new Net(new VirtualLoop(), false), new MemoryBudget(0, 1));
    }

    private ShuffleClient newClient(boolean reachesWorker, Credentials credentials) {
        ShuffleClient client =
                new ShuffleClient(new Net(loop, reachesWorker), new MemoryBudget(CLIENT_MEMORY_BYTES, 2), credentials);
        clients.add(client);
        return client;
    }

    Socket lastWorkerEnd() {
        return workerEnds.get(workerEnds.size() - 1);
    }

    Socket lastClientEnd() {
        return clientEnds.get(clientEnds.size() - 1);
    }

    /** Breaks all connections, and refuses new ones. */
    void cutOff() {
        reachable = false;
        workerEnds.forEach(Socket::reset);
    }

    /** Checks that nothing is held once the clients have gone. */
    @Override
    public void close() throws IOException {
        clients.forEach(ShuffleClient::close);
        cutOff();
        loop.run(0);
        if (context != null) {
            WorkerContext worker = context;
            loop.await(
                    "the worker to let go of its streams and memory",
                    () -> worker.stats().openStreams() == 0
                            && worker.stats().bufferedBytes() == 0
                            && worker.admission().heldBytes() == 0
                            && worker.admission().connections() == 0);
            loop.await("all pooled buffers to be released", () -> Allocation.pooledBuffers() == buffersBefore);
            worker.store().close();
            loop.run(0);
            Target.check(worker.stats().openFiles() == 0, "A file is left open");
        }
        files.close();
    }

    static void checkMemoryIsBack(ShuffleClient client) {
        Target.check(client.memory().freeBytes() == CLIENT_MEMORY_BYTES, "A client's memory has leaked");
    }

    private final class Net implements Network {
        private final Loop loop;
        private final boolean reachesWorker;

        Net(Loop loop, boolean reachesWorker) {
            this.loop = loop;
            this.reachesWorker = reachesWorker;
        }

        @Override
        public Loop loop() {
            return loop;
        }

        @Override
        public ChannelFuture connect(Endpoint endpoint, ChannelHandler handler) {
            Socket near = new Socket(loop, handler, toWorker);
            Predicate<Step> arrives = toClient;
            if (!reachesWorker || !reachable || !endpoint.equals(WORKER)) {
                return near.newPromise().setFailure(new ConnectException("Connection refused"));
            }
            Socket far = new Socket(loop, requireNonNull(dispatcher).accept(loop, "the fuzzer"), frame -> {
                frame.decode()
                        .filter(ErrorResponse.class::isInstance)
                        .ifPresent(refusal -> LogOracle.inspect(((ErrorResponse) refusal).text()));
                Target.check(frame.type() == Step.BLOCKS || frame.decode().isPresent(), "The worker sent nonsense");
                return arrives.test(frame);
            });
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
