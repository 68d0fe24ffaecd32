package io.dovetail.worker.server;

import io.dovetail.api.Ids;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.ControlMessages.Heartbeat;
import io.dovetail.api.wire.ControlMessages.HeartbeatResponse;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.api.wire.ControlMessages.Missed;
import io.dovetail.api.wire.ControlMessages.Overflow;
import io.dovetail.api.wire.ControlMessages.PartitionReport;
import io.dovetail.api.wire.ControlMessages.WorkerStatus;
import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.api.wire.DrainMessages.ListReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.common.LogThrottle;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.replication.ReplicationQueue;
import io.dovetail.worker.store.Disk;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import io.netty.channel.ChannelHandler;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker without its sockets and threads: what all of its connections share. */
public final class WorkerContext {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerContext.class);

    /** Of one report. Each is a line of text. */
    private static final int MAX_OVERFLOWS = 128;

    final WorkerId id;
    private final PartitionStore store;
    private final Keys keys;
    private final ReplicationQueue mover;
    private final ShuffleClient peers;
    private final WorkerStateNotifier announcer = new WorkerStateNotifier();
    final OwnAddresses addresses;
    private volatile ControlRequestHandler extension = ControlRequestHandler.NONE;
    private volatile WorkerLocation site = WorkerLocation.UNSTATED;
    private volatile AdmissionController seating = new AdmissionController(ClientLimits.ofThisProcess());
    final LogThrottle log = new LogThrottle();
    final LongAdder bytesWritten = new LongAdder();
    final LongAdder bytesRead = new LongAdder();
    final AtomicInteger openStreams = new AtomicInteger();

    /** A service that lets anyone in. */
    public WorkerContext(WorkerId id, PartitionStore store, ShuffleClient peers) {
        this(id, store, peers, Keys.NONE);
    }

    /** {@code peers} is for talking to other workers, and its loop keeps this worker's time. */
    public WorkerContext(WorkerId id, PartitionStore store, ShuffleClient peers, Keys keys) {
        this.id = id;
        store.setTenants(keys::names);
        this.store = store;
        this.keys = keys;
        this.addresses = new OwnAddresses(peers.network());
        this.peers = peers;
        this.mover = new ReplicationQueue(store, peers, keys, log);
        peers.loop().execute(new Ticker(peers.loop(), 1000, this::tick)::start);
    }

    private void tick() {
        store.tick();
        log.tick();
    }

    /** Replaces the limits that follow from this process's memory. Call it before the first connection. */
    public void limitClients(ClientLimits limits) {
        seating = new AdmissionController(limits);
    }

    public AdmissionController seating() {
        return seating;
    }

    /** The handler for a new connection whose channel runs on {@code loop}. */
    public ChannelHandler accept(Loop loop, String peer) {
        return new ServerConnection(this, loop, peer).link();
    }

    /** Call it before the first connection. */
    public void extendWith(ControlRequestHandler value) {
        extension = value;
    }

    public void setSite(WorkerLocation value) {
        site = value;
        if (keys.isEnabled()) {
            value.advertised().ifPresent(addresses::advertise);
        }
    }

    public WorkerLocation site() {
        return site;
    }

    ControlRequestHandler extension() {
        return extension;
    }

    public long workerId() {
        return id.value();
    }

    /** Clients hear an id only when they connect, so all connections are closed. Their streams resume. */
    void changeId(ChangeId request) {
        if (id.changeFrom(request.workerId())) {
            LOG.warn(
                    "Another worker has the id {} too, as when both start from copies of one folder. This one is now {}.",
                    Ids.format(request.workerId()),
                    Ids.format(id.value()));
            announcer.closeAll(new IOException("the worker has a new id"));
        }
    }

    public PartitionStore store() {
        return store;
    }

    public Keys keys() {
        return keys;
    }

    public WorkerStateNotifier announcer() {
        return announcer;
    }

    /** The loop of the clients below. */
    public Loop loop() {
        return peers.loop();
    }

    /** For what this worker asks others on its own account. */
    public ShuffleClient clientForQuestions() {
        return keys.clientAs(peers, keys.peerOr(Principal.ADMIN));
    }

    public ShuffleClient clientForDataOf(EpochCatalog epoch) {
        return keys.clientAs(peers, new Principal(epoch.owner()));
    }

    public WorkerStats stats() {
        return new WorkerStats(
                bytesWritten.sum(),
                bytesRead.sum(),
                store.epochs().stream().mapToLong(EpochCatalog::storedBytes).sum(),
                store.epochs().stream().mapToInt(EpochCatalog::partitionCount).sum(),
                openStreams.get(),
                store.disks().stream().mapToInt(Disk::openFiles).sum(),
                store.disks().stream().mapToLong(Disk::reads).sum(),
                store.disks().stream()
                        .mapToLong(disk -> disk.readMemory().usedBytes()
                                + disk.writeMemory().usedBytes())
                        .sum());
    }

    HeartbeatResponse sync(Principal master, Heartbeat sync) throws RefusedException {
        try {
            return renew(master, sync);
        } catch (RefusedException e) {
            sync.leases().forEach(lease -> store.extendLease(master, lease));
            throw e;
        }
    }

    private HeartbeatResponse renew(Principal master, Heartbeat sync) throws RefusedException {
        Map<Long, Long> nonces = new HashMap<>();
        sync.origins().forEach(origin -> nonces.put(origin.epoch(), origin.nonce()));
        List<PartitionReport> holdings = new ArrayList<>();
        List<Missed> missed = new ArrayList<>();
        List<Overflow> overflows = new ArrayList<>();
        List<Long> incomplete = new ArrayList<>();
        long reportBytes = 0;
        for (Lease lease : sync.leases()) {
            PartitionReport holding = store.apply(master, lease, nonces.getOrDefault(lease.epoch(), 0L));
            holdings.add(holding);
            reportBytes += holding.bitmapBytes();
            EpochCatalog epoch = holding.deposed() ? null : store.epochFor(master, lease.epoch());
            if (epoch != null) {
                mover.order(lease);
                if (epoch.hasHiddenData()) {
                    incomplete.add(epoch.id());
                }
                Missed ofEpoch = epoch.missed();
                if (!ofEpoch.partitions().isEmpty()) {
                    missed.add(ofEpoch);
                    reportBytes += (long) ofEpoch.partitions().serializedSizeInBytes()
                            + ofEpoch.available().serializedSizeInBytes();
                }

                epoch.overflows().stream()
                        .limit(MAX_OVERFLOWS - overflows.size())
                        .forEach(overflows::add);
            }
            if (reportBytes > Protocol.MAX_MESSAGE_BYTES / 2) {
                throw seating.refusal("the report on these leases is past the limit of a message");
            }
        }
        sync.origins().forEach(origin -> store.joinJob(master, origin));
        List<Long> unclaimed = new ArrayList<>(store.unclaimed(master));
        unclaimed.retainAll(Set.copyOf(sync.sought()));
        return new HeartbeatResponse(status(), holdings, unclaimed, missed, overflows, incomplete);
    }

    private WorkerStatus status() {
        return new WorkerStatus(
                store.obstacle(),
                store.freeBytes(),
                openStreams.get(),
                store.epochs().size(),
                site);
    }

    ReplicaList canvass(Principal asker, ListReplicas canvass) {
        Set<Long> asked = Set.copyOf(canvass.epochs());
        List<EpochReplicas> stakes = store.epochs().stream()
                .filter(epoch -> asker.maySee(epoch.owner()) && (asked.contains(epoch.id()) || epoch.hasWriters()))
                .map(EpochCatalog::stake)
                .toList();
        return new ReplicaList(workerId(), announcer.notice().standing(), status(), stakes);
    }
}
