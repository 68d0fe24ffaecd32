package io.dovetail.sim;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerLocation;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.ClusterMessages.Cursor;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ClusterMessages.PollResponse;
import io.dovetail.api.wire.FramedChannel;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.HistoryMessages.SizesResponse;
import io.dovetail.api.wire.HistoryMessages.Sum;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.ReadMessages.Finished;
import io.dovetail.api.wire.ReadMessages.Missing;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.SessionMessages.Cancel;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.SessionMessages.Hello;
import io.dovetail.api.wire.SessionMessages.Welcome;
import io.dovetail.api.wire.StateMessages.DrainProgress;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.StateMessages.StateReport;
import io.dovetail.api.wire.WorkerState;
import io.netty.buffer.ByteBuf;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.roaringbitmap.RoaringBitmap;

/** Speaks the real protocol to masters and readers, and keeps partition numbers in place of data. */
final class LightWorker {
    private static final long CAPACITY_BYTES = 2L << 40;
    private static final long PARTITION_BYTES = 256L << 20;

    private static final class EpochState {
        final RoaringBitmap writing = new RoaringBitmap();
        final RoaringBitmap committed = new RoaringBitmap();
        LivePartitions livePartitions = LivePartitions.all();
        JobWorkerList workerList = JobWorkerList.UNCHANGED;
    }

    private final Clock clock;
    private final SimNetwork network;
    private final Traffic traffic;
    private final long id;
    private final WorkerLocation location;
    private final Map<Long, EpochState> epochs = new LinkedHashMap<>();
    private Endpoint address;
    private SimProcess process;
    private int connections;

    /** How many replicas it was ever given. */
    int received;

    /** What it answers when asked for its peers. */
    List<KnownWorker> peers = List.of();

    LightWorker(Clock clock, SimNetwork network, Traffic traffic, String zone) {
        this.clock = clock;
        this.network = network;
        this.traffic = traffic;
        this.id = clock.random().nextLong();
        this.location = new WorkerLocation(zone, Optional.empty());
        startAtNewAddress();
    }

    void startAtNewAddress() {
        SimProcess started = new SimProcess(clock);
        process = started;
        address = network.newHost();
        epochs.values().forEach(state -> state.workerList = JobWorkerList.UNCHANGED);
        network.listen(address, started, () -> new Peer(started).framedChannel);
    }

    void kill() {
        network.unlist(address);
        network.socketsOf(process).forEach(SimSocket::reset);
        process.die(0);
    }

    Endpoint address() {
        return address;
    }

    String zone() {
        return location.zone();
    }

    StateReport report() {
        return new StateReport(
                clock.now(),
                new StateNotice(id, 1, 1, WorkerState.SERVING, 0, 0, 0, 0),
                DrainProgress.NONE,
                List.of(),
                List.of());
    }

    WorkerInfo facts() {
        return new WorkerInfo(
                id, clock.now(), 0, 0, location, "", 0, 0, partitions(), 0, List.of(), Map.of(), Optional.empty());
    }

    int connections() {
        return connections;
    }

    int partitions() {
        return epochs.values().stream()
                .mapToInt(state -> state.writing.getCardinality() + state.committed.getCardinality())
                .sum();
    }

    void open(long epoch, int partition) {
        received++;
        epochs.computeIfAbsent(epoch, key -> new EpochState()).writing.add(partition);
    }

    void commit(long epoch, int partition) {
        EpochState state = epochs.get(epoch);
        if (state.writing.checkedRemove(partition)) {
            state.committed.add(partition);
        }
    }

    private HeartbeatResponse report(Heartbeat heartbeat) {
        List<PartitionReport> reports =
                heartbeat.leases().stream().map(this::apply).toList();
        int load = epochs.values().stream()
                .mapToInt(state -> state.writing.getCardinality())
                .sum();
        return new HeartbeatResponse(
                new WorkerStatus("", CAPACITY_BYTES - partitions() * PARTITION_BYTES, load, epochs.size(), location),
                reports,
                heartbeat.searchedEpochs().stream().filter(epochs::containsKey).toList(),
                List.of(),
                List.of(),
                List.of());
    }

    private PartitionReport apply(Lease lease) {
        EpochState state = epochs.computeIfAbsent(lease.epoch(), key -> new EpochState());
        state.livePartitions = lease.livePartitions();
        state.workerList = state.workerList.orNewer(lease.workerList());
        for (int partition : RoaringBitmap.or(state.writing, state.committed)) {
            if (!state.livePartitions.contains(partition)) {
                state.writing.remove(partition);
                state.committed.remove(partition);
            }
        }
        state.committed.runOptimize();
        return new PartitionReport(lease.epoch(), false, state.committed, state.writing, new RoaringBitmap());
    }

    private EpochState state(long epoch) {
        return epochs.getOrDefault(epoch, new EpochState());
    }

    /** Each partition is a result's only one here, with one subpartition, since sizes are not what is counted. */
    private SizesResponse measure(GetSizes measure) {
        return new SizesResponse(
                RoaringBitmap.and(measure.partitions(), state(measure.epoch()).committed).stream()
                        .mapToObj(partition -> new Sum(
                                RoaringBitmap.bitmapOf(partition), PARTITION_BYTES, new long[] {PARTITION_BYTES}))
                        .toList(),
                false);
    }

    private List<Message> read(Read read) {
        RoaringBitmap asked = new RoaringBitmap();
        read.selections().forEach(selection -> asked.or(selection.partitions()));
        RoaringBitmap here = RoaringBitmap.and(asked, state(read.epoch()).committed);
        asked.andNot(here);
        return asked.isEmpty()
                ? List.of(new Finished(here, 0), new Done())
                : List.of(new Finished(here, 0), new Missing(asked, "it is not here"), new Done());
    }

    private List<Message> answer(Message request) {
        if (request instanceof Hello) {
            return List.of(new Welcome(id, "", Capability.ALL, 0));
        } else if (request instanceof Heartbeat heartbeat) {
            return List.of(report(heartbeat));
        } else if (request instanceof Locate locate) {
            EpochState state = state(locate.epoch());
            return List.of(new LocateResponse(state.committed, state.livePartitions, state.workerList, 0)
                    .withoutKnownWorkerList(locate));
        } else if (request instanceof Read read) {
            return read(read);
        } else if (request instanceof GetSizes measure) {
            return List.of(measure(measure));
        } else if (request instanceof Poll poll) {
            boolean hasNewPeers = poll.withPeers() && poll.after().peerChanges() == 0;
            Cursor next = hasNewPeers ? new Cursor(0, 0, 1) : poll.after();
            return List.of(new PollResponse(
                    next,
                    false,
                    List.of(),
                    hasNewPeers ? peers : List.of(),
                    facts(),
                    Optional.of(Map.of()),
                    Optional.of(report())));
        } else if (request instanceof PutJob || request instanceof AnnouncePeers) {
            return List.of(new Done());
        } else if (request instanceof Credit || request instanceof Cancel) {
            return List.of();
        }
        throw new AssertionError("A light worker does not know " + request);
    }

    private final class Peer implements FramedChannel.Listener {
        final FramedChannel framedChannel;

        Peer(SimProcess loop) {
            framedChannel = new FramedChannel(loop, Clock.MINUTE, this);
            connections++;
        }

        @Override
        public void onMessage(int stream, Message request) {
            traffic.count(request);
            for (Message answer : answer(request)) {
                traffic.count(answer);
                framedChannel.send(stream, answer);
            }
        }

        @Override
        public boolean admitBlocks(int stream, int length) {
            return false;
        }

        @Override
        public void onBlocks(int stream, ByteBuf blocks) {
            blocks.release();
        }

        @Override
        public void onClosed(Throwable cause) {
            connections--;
        }
    }
}
