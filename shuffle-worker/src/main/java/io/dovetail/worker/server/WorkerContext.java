package io.dovetail.worker.server;

import io.dovetail.api.Ids;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.common.LogThrottle;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.store.DiskSet;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The state that all connections of a worker share. It has no sockets or threads of its own. Thread-safe. */
public final class WorkerContext {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerContext.class);

    final WorkerId id;
    private final PartitionStore store;
    private final Keys keys;

    final ShuffleClient peers;
    private final WorkerStateNotifier stateNotifier = new WorkerStateNotifier();
    private final OwnState ownState;
    final OwnAddresses ownAddresses;

    private volatile WorkerLocation location = WorkerLocation.UNKNOWN;
    private final AdmissionController admission;
    final LogThrottle log = new LogThrottle();
    private final Meters meters = new Meters();
    final AtomicInteger openStreams = new AtomicInteger();

    /** {@code peers} connects to other workers, and its loop runs this worker's ticks. */
    public WorkerContext(WorkerId id, PartitionStore store, ShuffleClient peers, Keys keys, ClientLimits limits) {
        this.id = id;
        this.ownState = new OwnState(id);
        this.admission = new AdmissionController(limits);
        this.store = store;
        this.keys = keys;
        this.ownAddresses = new OwnAddresses(peers.network());
        this.peers = peers;

        peers.loop().execute(new Ticker(peers.loop(), 1000, this::tick)::start);
    }

    private void tick() {
        store.tick();
        log.tick();
    }

    public AdmissionController admission() {
        return admission;
    }

    public void setLocation(WorkerLocation value) {
        location = value;
        if (keys.isEnabled()) {
            value.advertised().ifPresent(ownAddresses::advertise);
        }
    }

    public WorkerLocation location() {
        return location;
    }

    public long workerId() {
        return id.value();
    }

    /** Closes all connections, because clients learn the id only when they connect. Their streams resume. */
    void changeId(ChangeId request) {
        if (id.changeFrom(request.workerId())) {
            String text = "Another worker has the id {} too, perhaps from a copied data directory. This one is now {}.";
            LOG.warn(text, Ids.format(request.workerId()), Ids.format(id.value()));
            stateNotifier.closeAll(new IOException("the worker has a new id"));
        }
    }

    public PartitionStore store() {
        return store;
    }

    public Keys keys() {
        return keys;
    }

    public Meters meters() {
        return meters;
    }

    public OwnState ownState() {
        return ownState;
    }

    public WorkerStateNotifier stateNotifier() {
        return stateNotifier;
    }

    /** Returns the loop of {@link #clientForQueries} and {@link #clientForDataOf}. */
    public Loop loop() {
        return peers.loop();
    }

    /** Returns the client for requests that this worker sends on its own behalf, and not for a tenant. */
    public ShuffleClient clientForQueries() {
        return keys.clientAs(peers, keys.peerOr(Principal.ADMIN));
    }

    public ShuffleClient clientForDataOf(EpochCatalog epoch) {
        return keys.clientAs(peers, new Principal(epoch.owner()));
    }

    public WorkerStats stats() {
        return store.stats(
                meters.sum(TenantMeter::bytesWritten), meters.sum(TenantMeter::bytesRead), openStreams.get());
    }

    WorkerStatus status() {
        DiskSet disks = store.disks();
        int epochs = store.epochs().size();
        return new WorkerStatus(disks.unavailableReason(), disks.freeBytes(), openStreams.get(), epochs, location);
    }
}
