package io.dovetail.worker.server;

import io.dovetail.api.Ids;
import io.dovetail.api.Site;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.ControlMessages.Holding;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.api.wire.ControlMessages.Missed;
import io.dovetail.api.wire.ControlMessages.Overflow;
import io.dovetail.api.wire.ControlMessages.Report;
import io.dovetail.api.wire.ControlMessages.Status;
import io.dovetail.api.wire.ControlMessages.Sync;
import io.dovetail.api.wire.DepartureMessages.Canvass;
import io.dovetail.api.wire.DepartureMessages.Canvassed;
import io.dovetail.api.wire.DepartureMessages.Stake;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.worker.WorkerStats;
import io.dovetail.worker.keys.Keys;
import io.dovetail.worker.store.Disk;
import io.dovetail.worker.store.Epoch;
import io.dovetail.worker.store.Store;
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
public final class Service {
    private static final Logger LOG = LoggerFactory.getLogger(Service.class);

    /** Of one report. Each is a line of text. */
    private static final int MAX_OVERFLOWS = 128;

    final WorkerId id;
    private final Store store;
    private final Keys keys;
    private final Mover mover;
    private final ShuffleClient peers;
    private final Announcer announcer = new Announcer();
    final OwnAddresses addresses;
    private volatile Extension extension = Extension.NONE;
    private volatile Site site = Site.UNSTATED;
    private volatile Seating seating = new Seating(ClientLimits.ofThisProcess());
    final LogThrottle log = new LogThrottle();
    final LongAdder bytesWritten = new LongAdder();
    final LongAdder bytesRead = new LongAdder();
    final AtomicInteger openStreams = new AtomicInteger();

    /** A service that lets anyone in. */
    public Service(WorkerId id, Store store, ShuffleClient peers) {
        this(id, store, peers, Keys.NONE);
    }

    /** {@code peers} is for talking to other workers, and its loop keeps this worker's time. */
    public Service(WorkerId id, Store store, ShuffleClient peers, Keys keys) {
        this.id = id;
        store.setTenants(keys::names);
        this.store = store;
        this.keys = keys;
        this.addresses = new OwnAddresses(peers.network());
        this.peers = peers;
        this.mover = new Mover(store, peers, keys, log);
        peers.loop().execute(new Ticker(peers.loop(), 1000, this::tick)::start);
    }

    private void tick() {
        store.tick();
        log.tick();
    }

    /** Replaces the limits that follow from this process's memory. Call it before the first connection. */
    public void limitClients(ClientLimits limits) {
        seating = new Seating(limits);
    }

    public Seating seating() {
        return seating;
    }

    /** The handler for a new connection whose channel runs on {@code loop}. */
    public ChannelHandler accept(Loop loop, String peer) {
        return new Session(this, loop, peer).link();
    }

    /** Call it before the first connection. */
    public void extendWith(Extension value) {
        extension = value;
    }

    public void setSite(Site value) {
        site = value;
        if (keys.isEnabled()) {
            value.advertised().ifPresent(addresses::advertise);
        }
    }

    public Site site() {
        return site;
    }

    Extension extension() {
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

    public Store store() {
        return store;
    }

    public Keys keys() {
        return keys;
    }

    public Announcer announcer() {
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

    public ShuffleClient clientForDataOf(Epoch epoch) {
        return keys.clientAs(peers, new Principal(epoch.owner()));
    }

    public WorkerStats stats() {
        return new WorkerStats(
                bytesWritten.sum(),
                bytesRead.sum(),
                store.epochs().stream().mapToLong(Epoch::storedBytes).sum(),
                store.epochs().stream().mapToInt(Epoch::partitionCount).sum(),
                openStreams.get(),
                store.disks().stream().mapToInt(Disk::openFiles).sum(),
                store.disks().stream().mapToLong(Disk::reads).sum(),
                store.disks().stream()
                        .mapToLong(disk -> disk.readMemory().usedBytes()
                                + disk.writeMemory().usedBytes())
                        .sum());
    }

    Report sync(Principal master, Sync sync) throws RefusedException {
        try {
            return renew(master, sync);
        } catch (RefusedException e) {
            sync.leases().forEach(lease -> store.extendLease(master, lease));
            throw e;
        }
    }

    private Report renew(Principal master, Sync sync) throws RefusedException {
        Map<Long, Long> nonces = new HashMap<>();
        sync.origins().forEach(origin -> nonces.put(origin.epoch(), origin.nonce()));
        List<Holding> holdings = new ArrayList<>();
        List<Missed> missed = new ArrayList<>();
        List<Overflow> overflows = new ArrayList<>();
        List<Long> incomplete = new ArrayList<>();
        long reportBytes = 0;
        for (Lease lease : sync.leases()) {
            Holding holding = store.apply(master, lease, nonces.getOrDefault(lease.epoch(), 0L));
            holdings.add(holding);
            reportBytes += holding.bitmapBytes();
            Epoch epoch = holding.deposed() ? null : store.epochFor(master, lease.epoch());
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
        return new Report(status(), holdings, unclaimed, missed, overflows, incomplete);
    }

    private Status status() {
        return new Status(
                store.obstacle(),
                store.freeBytes(),
                openStreams.get(),
                store.epochs().size(),
                site);
    }

    Canvassed canvass(Principal asker, Canvass canvass) {
        Set<Long> asked = Set.copyOf(canvass.epochs());
        List<Stake> stakes = store.epochs().stream()
                .filter(epoch -> asker.maySee(epoch.owner()) && (asked.contains(epoch.id()) || epoch.hasWriters()))
                .map(Epoch::stake)
                .toList();
        return new Canvassed(workerId(), announcer.notice().standing(), status(), stakes);
    }
}
