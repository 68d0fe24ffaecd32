package io.dovetail.sim;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.ObjectStoreInfo;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.lifecycle.DrainStatus;
import io.dovetail.worker.lifecycle.WorkerLifecycle;
import io.dovetail.worker.server.ClientLimits;
import io.dovetail.worker.server.RequestDispatcher;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.server.WorkerId;
import io.dovetail.worker.store.Disk;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.Quotas;
import io.dovetail.worker.store.StoreAccess;
import io.dovetail.worker.store.StoredPartition;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.roaringbitmap.RoaringBitmap;

/** A worker's id, address and disks, and the real store and server in its current process. */
final class SimWorker {
    /** Longer than a transfer to another worker takes to time out. */
    static final long WIND_DOWN_MILLIS = 12 * Clock.SECOND;

    static final Duration RESTART_WAIT = Duration.ofMinutes(2);

    static final long HEAP_FOR_CLIENTS = 1 << 20;
    private static final long PEER_MEMORY_BYTES = 1 << 20;

    final List<SimDisk> disks;

    final List<Damage> damage = new ArrayList<>();

    /** Until when its connections are silent. */
    long silentUntil;

    /** How many faults keep its memory for clients in use. */
    int busyFaults;

    /** Takes effect at the worker's next start. */
    long jobQuotaBytes = Quotas.UNLIMITED;

    private final SimNetwork network;
    private final SimBucket bucket;

    /** A dead process runs on for a while, and what it commits then is on no disk. */
    private final Map<Long, RoaringBitmap> storedAtCrash = new HashMap<>();

    private long id;
    private Endpoint address;
    private SimProcess process;
    private WorkerContext context;
    private WorkerLifecycle lifecycle;
    private WorkerLocation location = WorkerLocation.UNKNOWN;
    private MemoryBudget peerMemory;
    private final Clock clock;

    private long heapForClients = HEAP_FOR_CLIENTS;

    SimWorker(Clock clock, SimNetwork network, SimBucket bucket, Endpoint address, List<SimDisk> disks, long id) {
        this.bucket = bucket;
        this.clock = clock;
        this.network = network;
        this.address = address;
        this.disks = disks;
        this.id = id;
        start();
    }

    void start() {
        disks.forEach(SimDisk::putBack);

        SimProcess started = new SimProcess(clock);
        List<Disk> mounted = disks.stream().map(disk -> disk.mountFor(started)).toList();
        PartitionStore store = new PartitionStore(
                Runtime.getRuntime().maxMemory(),
                new Quotas(Quotas.UNLIMITED, jobQuotaBytes),
                Set::of,
                bucket == null ? null : bucket.clientFor(started),
                SimBucket.PART_BYTES);
        for (Disk disk : mounted) {
            SimDisk.unchecked(() -> {
                store.add(disk);
                return disk;
            });
        }
        peerMemory = new MemoryBudget(PEER_MEMORY_BYTES, 4);
        WorkerContext serving = new WorkerContext(
                new WorkerId(id, clock.random().nextLong(), next -> id = next),
                store,
                new ShuffleClient(network.seenFrom(started), peerMemory),
                Keys.NONE,
                new ClientLimits(100, 100, heapForClients));
        RequestDispatcher dispatcher = new RequestDispatcher(serving, List.of());
        network.listen(address, started, () -> dispatcher.accept(started, "a client"));
        process = started;
        context = serving;
        heapForClients = HEAP_FOR_CLIENTS;
        context.setLocation(location);
        Executor fileWriter = task -> started.execute(() -> {
            if (!started.isDead()) {
                task.run();
            }
        });
        lifecycle = SimDisk.unchecked(() -> new WorkerLifecycle(
                serving,
                mounted.stream().map(StoreAccess::directoryOf).toList(),
                RESTART_WAIT,
                fileWriter,
                () -> Instant.ofEpochMilli(clock.now())));
        lifecycle.start(new SimDrainContext(network));
        exitAfter(lifecycle.mayExit());
    }

    /** Applies to the next process of this worker, and to no later one. */
    void limitHeapForClients(long bytes) {
        heapForClients = bytes;
    }

    long freeHeapForClients() {
        return context.admission().limits().heapBytes() - context.admission().heldBytes();
    }

    long errorsAtLimits() {
        return context.admission().refusals();
    }

    void stateZone(String zone) {
        setLocation(new WorkerLocation(zone, Optional.empty()));
    }

    /** The process exits once it is drained. */
    void drain() {
        drain(Optional.empty());
    }

    void drain(Optional<Duration> deadline) {
        lifecycle.drain(deadline);
    }

    void cancelDrain() {
        lifecycle.cancel();
    }

    /** Stops the worker as SIGTERM does. */
    void terminate() {
        exitAfter(lifecycle.prepareToStop());
    }

    private void exitAfter(CompletableFuture<Void> lastWords) {
        SimProcess exiting = process;
        lastWords.thenRun(() -> exiting.execute(() -> {
            if (exiting == process) {
                kill();
            }
        }));
    }

    DrainStatus progress() {
        return lifecycle.drainStatus();
    }

    boolean isReady() {
        return isUp() && lifecycle.notReadyReason().isEmpty();
    }

    void setLocation(WorkerLocation value) {
        location = value;
        context.setLocation(value);
    }

    void startAtNewAddress() {
        startAt(network.newHost());
    }

    void startAt(Endpoint newAddress) {
        network.unlist(address);
        address = newAddress;
        start();
    }

    /** Stops the worker as SIGKILL does: peers see their connections reset, and new ones refused. */
    void kill() {
        crash(SimSocket::reset);
    }

    /** Stops the worker as the loss of its machine does: peers get no reset and no answer. */
    void vanish() {
        network.vanish(address);
        crash(socket -> {
            socket.goSilent();
            socket.failWithReset();
        });
    }

    private void crash(Consumer<SimSocket> sever) {
        if (isUp()) {
            storedAtCrash.clear();
            context.store()
                    .epochs()
                    .forEach(epoch ->
                            storedAtCrash.put(epoch.id(), epoch.inventory().committed()));
            disks.forEach(SimDisk::onCrash);
            network.socketsOf(process).forEach(sever);
            process.die(WIND_DOWN_MILLIS);
            lifecycle.close();
        }
    }

    long id() {
        return id;
    }

    /** Whether it has told its clients that it restarts. */
    boolean hasAnnouncedRestart() {
        return context.stateNotifier().state().state() == WorkerState.RESTARTING;
    }

    /** Like {@link #has}, but also while the disk is out. */
    boolean stores(Output output) {
        if (!isUp()) {
            return storedAtCrash
                    .getOrDefault(output.epoch(), new RoaringBitmap())
                    .contains(output.number());
        }
        EpochCatalog epoch = context.store().epochFor(Principal.ADMIN, output.epoch());
        return epoch != null && epoch.inventory().committed().contains(output.number());
    }

    boolean isWriting(Output output) {
        EpochCatalog epoch = context.store().epochFor(Principal.ADMIN, output.epoch());
        return epoch != null && epoch.inventory().writing().containsKey(output.number());
    }

    boolean knowsUploadOf(Output output) {
        EpochCatalog epoch = context.store().epochFor(Principal.ADMIN, output.epoch());
        return epoch != null && StoreAccess.isInBucket(epoch, output.number());
    }

    long damagedPartitions() {
        return context.store().damagedPartitions();
    }

    ObjectStoreInfo objectStore() {
        return context.store().bucket().orElseThrow().info();
    }

    /** The disk on which it has committed this partition, or null. */
    SimDisk diskOf(Output output) {
        if (!stores(output)) {
            return null;
        }
        StoredPartition copy = context.store().find(output.epoch(), output.number());
        return copy != null
                ? disks.stream()
                        .filter(disk -> disk.wasMountedAt(StoreAccess.directoryOf(copy)))
                        .findAny()
                        .orElseThrow()
                : disks.stream().min(Comparator.comparing(SimDisk::isReadable)).orElseThrow();
    }

    boolean isUp() {
        return !process.isDead();
    }

    Endpoint address() {
        return address;
    }

    SimProcess process() {
        return process;
    }

    WorkerStats stats() {
        return context.stats();
    }

    /** Why it takes no new partitions, or empty if it does. */
    String unavailableReason() {
        return context.store().disks().unavailableReason();
    }

    /** Whether its latest process, dead or alive, has committed this partition. */
    boolean has(Output output) {
        return context.store().find(output.epoch(), output.number()) != null;
    }

    List<Path> files(String suffix) {
        return disks.stream().flatMap(disk -> disk.files(suffix).stream()).toList();
    }

    boolean holdsNoData() {
        return stats().partitions() == 0
                && files(".data").isEmpty()
                && files(".index").isEmpty()
                && files(".chunk").isEmpty();
    }

    /** Names something that the worker still holds, or is empty. */
    String leftover() {
        WorkerStats stats = stats();
        if (!context.store().epochs().isEmpty()
                || stats.openStreams() != 0
                || stats.openFiles() != 0
                || stats.bufferedBytes() != 0) {
            return context.store().epochs().size() + " epochs, " + stats;
        }
        for (SimDisk disk : disks) {
            if (disk.openFiles() != 0 || !disk.jobEntries().isEmpty()) {
                return disk.openFiles() + " open files, and on disk " + disk.jobEntries();
            }
        }
        if (StoreAccess.setAsideBytes(context.store()) != 0) {
            return "space that is set aside";
        }
        return peerMemory.freeBytes() == PEER_MEMORY_BYTES ? "" : "memory for copying";
    }

    @Override
    public String toString() {
        return address.ip();
    }
}
