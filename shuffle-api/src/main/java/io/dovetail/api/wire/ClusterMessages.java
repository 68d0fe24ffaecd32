package io.dovetail.api.wire;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Encoders;
import io.dovetail.api.TaggedFields;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.ObjectStoreInfo;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.wire.StateMessages.StateReport;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Requests by which workers discover each other and serve an operator's queries. Each has one response. */
public final class ClusterMessages {
    private static final int MAX_ANNOUNCED_PEERS = 4096;

    private ClusterMessages() {}

    /** A master tells a worker which workers it is connected to. Answered by Done. */
    public record AnnouncePeers(List<KnownWorker> workers) implements ControlRequest {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeList(out, workers, KnownWorker::writeTo);
        }

        static AnnouncePeers read(ByteBuf in) {
            List<KnownWorker> workers = Encoders.readList(in, KnownWorker::read);
            // A worker's peer registry holds no more than this.
            return new AnnouncePeers(workers.stream().limit(MAX_ANNOUNCED_PEERS).toList());
        }
    }

    /** Says that a worker is drained, if either side lacks {@link Capability#TRACKS_WORKER_STATES}. Answered by Done. */
    public record UnregisterWorker(long workerId) implements ControlRequest {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeLong(workerId);
        }

        static UnregisterWorker read(ByteBuf in) {
            return new UnregisterWorker(in.readLong());
        }
    }

    /** A position in a worker's log of changes. Counts are comparable only within one start of the worker. */
    public record Cursor(long bootId, long jobChanges, long peerChanges) {
        public static final Cursor START = new Cursor(0, 0, 0);

        void writeTo(ByteBuf out) {
            out.writeLong(bootId).writeLong(jobChanges).writeLong(peerChanges);
        }

        static Cursor read(ByteBuf in) {
            return new Cursor(in.readLong(), in.readLong(), in.readLong());
        }
    }

    /** One worker asks another for its state and its changes after a cursor. Answered by {@link PollResponse}. */
    public record Poll(Cursor after, boolean withPeers) implements ControlRequest {
        @Override
        public void writeTo(ByteBuf out) {
            after.writeTo(out);
            out.writeBoolean(withPeers);
        }

        static Poll read(ByteBuf in) {
            return new Poll(Cursor.read(in), in.readBoolean());
        }
    }

    /**
     * With {@code more}, further jobs follow from {@code next}. {@code peers} is empty unless requested and changed.
     *
     * @param owners the owner of each epoch in {@code info}; release 0.1.0 neither sends nor reads them
     * @param states follows the owners. It lists the drained workers, which {@code peers} leaves out.
     */
    public record PollResponse(
            Cursor next,
            boolean more,
            List<StoredJob> jobs,
            List<KnownWorker> peers,
            WorkerInfo info,
            Optional<Map<Long, String>> owners,
            Optional<StateReport> states)
            implements Message {
        private static final int STATES_TAG = 1;
        private static final int OBJECT_STORE_TAG = 2;

        public PollResponse {
            checkArgument(owners.isPresent() || states.isEmpty(), "the states need the owners before them");
        }

        @Override
        public Message forPeer(long capabilities) {
            boolean diagnoses = Capability.DIAGNOSES_JOBS.isIn(capabilities);
            boolean tracks = Capability.TRACKS_WORKER_STATES.isIn(capabilities);
            if (diagnoses && tracks) {
                return this;
            }
            List<StoredJob> sent = diagnoses
                    ? jobs
                    : jobs.stream()
                            .map(job -> new StoredJob(
                                    job.summary().withoutDiagnostics(), job.receivedAt(), job.validUntil()))
                            .toList();
            return new PollResponse(
                    next, more, sent, peers, info.with(Optional.empty()), owners, tracks ? states : Optional.empty());
        }

        @Override
        public void writeTo(ByteBuf out) {
            next.writeTo(out);
            Encoders.writeList(out.writeBoolean(more), jobs, StoredJob::writeTo);
            Encoders.writeList(out, peers, KnownWorker::writeTo);
            info.writeTo(out);
            owners.ifPresent(byEpoch -> writeOwners(out, byEpoch));
            TaggedFields.write(out, STATES_TAG, states.stream().toList(), StateReport::writeTo);
            if (owners.isPresent()) {
                TaggedFields.write(
                        out, OBJECT_STORE_TAG, info.objectStore().stream().toList(), ObjectStoreInfo::writeTo);
            }
        }

        private static void writeOwners(ByteBuf out, Map<Long, String> byEpoch) {
            Map<String, List<Long>> byOwner = new TreeMap<>();
            new TreeMap<>(byEpoch)
                    .forEach((epoch, owner) -> byOwner.computeIfAbsent(owner, name -> new ArrayList<>())
                            .add(epoch));
            Encoders.writeMap(out, byOwner, Encoders::writeString, Encoders::writeLongs);
        }

        private static Map<Long, String> readOwners(ByteBuf in) {
            Map<Long, String> byEpoch = new HashMap<>();
            Encoders.readList(in, from -> Map.entry(readName(from), Encoders.readLongs(from)))
                    .forEach(group -> group.getValue().forEach(epoch -> byEpoch.put(epoch, group.getKey())));
            return byEpoch;
        }

        static PollResponse read(ByteBuf in) {
            Cursor next = Cursor.read(in);
            boolean more = in.readBoolean();
            List<StoredJob> jobs = Encoders.readList(in, StoredJob::read);
            List<KnownWorker> peers = Encoders.readList(in, KnownWorker::read);
            WorkerInfo info = WorkerInfo.read(in);
            Optional<Map<Long, String>> owners = in.isReadable() ? Optional.of(readOwners(in)) : Optional.empty();
            TaggedFields rest = TaggedFields.read(in);
            return new PollResponse(
                    next,
                    more,
                    jobs,
                    peers,
                    info.with(rest.first(OBJECT_STORE_TAG, ObjectStoreInfo::read)),
                    owners,
                    rest.first(STATES_TAG, StateReport::read));
        }
    }

    /**
     * Deletes a run's data at an operator's request. Answered by {@link ReleaseResponse}.
     *
     * @param abandoned whether the run's master is gone, so that its record expires too
     * @param owner the owner of the run's record. Only that owner's epochs are deleted.
     */
    public record Release(long run, List<Long> epochs, boolean abandoned, Mode mode, Optional<String> owner)
            implements ControlRequest {
        /** A master counts as alive for this long after it renews a lease, which allows for missed renewals. */
        public static final long ALIVE_MILLIS = 30_000;

        private static final List<Mode> MODES = List.of(Mode.values());

        /** Encoded by ordinal, so the order must not change. */
        public enum Mode {
            /** Deletes nothing, and only tells whether the data is in use. */
            CHECK,
            UNLESS_IN_USE,
            FORCE
        }

        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeLongs(out.writeLong(run), epochs);
            out.writeBoolean(abandoned).writeByte(MODES.indexOf(mode));
            writeOwner(out, owner);
        }

        static Release read(ByteBuf in) {
            long run = in.readLong();
            List<Long> epochs = Encoders.readLongs(in);
            return new Release(run, epochs, in.readBoolean(), MODES.get(in.readUnsignedByte()), readOwner(in));
        }
    }

    /** With {@code inUse}, a master has recently renewed the lease on the data, and nothing was deleted. */
    public record ReleaseResponse(long bytes, boolean inUse) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeLong(bytes).writeBoolean(inUse);
        }

        static ReleaseResponse read(ByteBuf in) {
            return new ReleaseResponse(in.readLong(), in.readBoolean());
        }
    }

    /** The owner is an optional last field of a message. Release 0.1.0 neither sends nor reads it. */
    static void writeOwner(ByteBuf out, Optional<String> owner) {
        owner.ifPresent(name -> Encoders.writeString(out, name));
    }

    static Optional<String> readOwner(ByteBuf in) {
        return in.isReadable() ? Optional.of(readName(in)) : Optional.empty();
    }

    private static String readName(ByteBuf in) {
        return new Principal(Encoders.readString(in)).name();
    }
}
