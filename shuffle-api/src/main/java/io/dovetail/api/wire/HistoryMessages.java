package io.dovetail.api.wire;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Encoders;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.history.WorkerInfo;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.roaringbitmap.RoaringBitmap;

/** Requests that record jobs and show the service. Each has one answer, and no job's data depends on any of them. */
public final class HistoryMessages {
    private static final int MAX_MEASURED = 1 << 20;
    private static final int MAX_INTRODUCED = 4096;

    private HistoryMessages() {}

    /** An owner ends a message. Version 0.1.0 neither sends nor reads it. */
    private static void writeOwner(ByteBuf out, Optional<String> owner) {
        owner.ifPresent(name -> Encoders.writeString(out, name));
    }

    private static Optional<String> readOwner(ByteBuf in) {
        return in.isReadable() ? Optional.of(readName(in)) : Optional.empty();
    }

    private static String readName(ByteBuf in) {
        return new Principal(Encoders.readString(in)).name();
    }

    /** Any request of this file. */
    public interface ControlRequest extends Message {}

    /** Asks for the sizes of those of these partitions that were committed here. Answered by {@link SizesResponse}. */
    public record GetSizes(long epoch, RoaringBitmap partitions) implements ControlRequest {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out.writeLong(epoch), partitions);
        }

        static GetSizes read(ByteBuf in) {
            GetSizes measure = new GetSizes(in.readLong(), Encoders.readBitmap(in));
            checkArgument(
                    measure.partitions.getCardinality() <= MAX_MEASURED,
                    "at most %s partitions are measured at a time",
                    MAX_MEASURED);
            return measure;
        }
    }

    /** Partitions of one result, added up. */
    public record Sum(RoaringBitmap partitions, long compressedBytes, long[] sizes) {
        void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out, partitions);
            Encoders.writeSizes(out.writeLong(compressedBytes), sizes);
        }

        static Sum read(ByteBuf in) {
            return new Sum(Encoders.readBitmap(in), in.readLong(), Encoders.readSizes(in));
        }
    }

    /** With {@code more}, some results did not fit and are to be asked for again. */
    public record SizesResponse(List<Sum> sums, boolean more) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeList(out, sums, Sum::writeTo);
            out.writeBoolean(more);
        }

        static SizesResponse read(ByteBuf in) {
            return new SizesResponse(Encoders.readList(in, Sum::read), in.readBoolean());
        }
    }

    /**
     * Asks a worker to keep a record, unless it has a later one. Answered by Done once that is on disk.
     *
     * @param ageMillis from a draining worker, for how long it has kept the record
     */
    public record PutJob(JobRecord job, OptionalLong ageMillis) implements ControlRequest {
        public PutJob(JobRecord job) {
            this(job, OptionalLong.empty());
        }

        @Override
        public void writeTo(ByteBuf out) {
            job.writeTo(out.writeLong(ageMillis.orElse(-1)));
        }

        static PutJob read(ByteBuf in) {
            long age = in.readLong();
            return new PutJob(JobRecord.read(in), age < 0 ? OptionalLong.empty() : OptionalLong.of(age));
        }
    }

    /**
     * Asks for a record. Answered by {@link JobResponse}.
     *
     * @param owner chooses among tenants' records of one run; without it, the asker's own comes first
     */
    public record GetJob(long run, Optional<String> owner) implements ControlRequest {
        public GetJob(long run) {
            this(run, Optional.empty());
        }

        @Override
        public void writeTo(ByteBuf out) {
            writeOwner(out.writeLong(run), owner);
        }

        static GetJob read(ByteBuf in) {
            return new GetJob(in.readLong(), readOwner(in));
        }
    }

    /**
     * Asks for the highest snapshot that matches. Answered by {@link JobResponse}, with a record that has no other
     * snapshot, no losses and no sizes.
     *
     * @param owner as in {@link GetJob}
     */
    public record GetSnapshot(long run, long id, boolean completed, boolean failed, Optional<String> owner)
            implements ControlRequest {
        public static final long ANY_ID = -1;

        public GetSnapshot(long run, long id, boolean completed, boolean failed) {
            this(run, id, completed, failed, Optional.empty());
        }

        public JobRecord excerptOf(JobRecord job) {
            JobRecord.Snapshots all = job.snapshots();
            List<SnapshotRecord> wanted = all.history().stream()
                    .filter(snapshot -> id == ANY_ID || snapshot.id() == id)
                    .filter(snapshot -> snapshot.hasFailed() ? failed : completed)
                    .max(Comparator.comparingLong(SnapshotRecord::id))
                    .stream()
                    .toList();
            return new JobRecord(
                    job.summary(),
                    job.results().stream().map(ResultRecord::withoutSizes).toList(),
                    List.of(),
                    new JobRecord.Snapshots(all.completed(), all.failed(), all.restored(), wanted));
        }

        @Override
        public void writeTo(ByteBuf out) {
            out.writeLong(run).writeLong(id).writeBoolean(completed).writeBoolean(failed);
            writeOwner(out, owner);
        }

        static GetSnapshot read(ByteBuf in) {
            return new GetSnapshot(in.readLong(), in.readLong(), in.readBoolean(), in.readBoolean(), readOwner(in));
        }
    }

    public record JobResponse(Optional<JobRecord> job) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeBoolean(job.isPresent());
            job.ifPresent(present -> present.writeTo(out));
        }

        static JobResponse read(ByteBuf in) {
            return new JobResponse(in.readBoolean() ? Optional.of(JobRecord.read(in)) : Optional.empty());
        }
    }

    /** A master tells a worker of the workers that it is in touch with. Answered by Done. */
    public record AnnouncePeers(List<KnownWorker> workers) implements ControlRequest {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeList(out, workers, KnownWorker::writeTo);
        }

        static AnnouncePeers read(ByteBuf in) {
            List<KnownWorker> workers = Encoders.readList(in, KnownWorker::read);
            // No address book has room for more.
            return new AnnouncePeers(workers.stream().limit(MAX_INTRODUCED).toList());
        }
    }

    /**
     * How much of a worker's changes another has heard.
     *
     * @param boot drawn at each start of the worker; the counts of another start mean nothing
     */
    public record Cursor(long boot, long jobChanges, long peerChanges) {
        public static final Cursor START = new Cursor(0, 0, 0);

        void writeTo(ByteBuf out) {
            out.writeLong(boot).writeLong(jobChanges).writeLong(peerChanges);
        }

        static Cursor read(ByteBuf in) {
            return new Cursor(in.readLong(), in.readLong(), in.readLong());
        }
    }

    /** One worker asks another how it is, and what has changed. Answered by {@link Polled}. */
    public record Poll(Cursor after, boolean withPeers) implements ControlRequest {
        public Poll(Cursor after) {
            this(after, true);
        }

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
     * With {@code more}, further jobs follow from {@code next}. {@code peers} is empty unless asked for and changed.
     *
     * @param owners of the epochs in {@code facts}; version 0.1.0 neither sends nor reads them
     */
    public record Polled(
            Cursor next,
            boolean more,
            List<StoredJob> jobs,
            List<KnownWorker> peers,
            WorkerInfo facts,
            Optional<Map<Long, String>> owners)
            implements Message {
        public Polled(Cursor next, boolean more, List<StoredJob> jobs, List<KnownWorker> peers, WorkerInfo facts) {
            this(next, more, jobs, peers, facts, Optional.empty());
        }

        @Override
        public void writeTo(ByteBuf out) {
            next.writeTo(out);
            Encoders.writeList(out.writeBoolean(more), jobs, StoredJob::writeTo);
            Encoders.writeList(out, peers, KnownWorker::writeTo);
            facts.writeTo(out);
            owners.ifPresent(byEpoch -> writeOwners(out, byEpoch));
        }

        private static void writeOwners(ByteBuf out, Map<Long, String> byEpoch) {
            Map<String, List<Long>> byOwner = new TreeMap<>();
            new TreeMap<>(byEpoch)
                    .forEach((epoch, owner) -> byOwner.computeIfAbsent(owner, name -> new ArrayList<>())
                            .add(epoch));
            Encoders.writeList(out, byOwner.entrySet(), (group, to) -> {
                Encoders.writeString(to, group.getKey());
                Encoders.writeLongs(to, group.getValue());
            });
        }

        private static Map<Long, String> readOwners(ByteBuf in) {
            Map<Long, String> byEpoch = new HashMap<>();
            Encoders.readList(in, from -> Map.entry(readName(from), Encoders.readLongs(from)))
                    .forEach(group -> group.getValue().forEach(epoch -> byEpoch.put(epoch, group.getKey())));
            return byEpoch;
        }

        static Polled read(ByteBuf in) {
            return new Polled(
                    Cursor.read(in),
                    in.readBoolean(),
                    Encoders.readList(in, StoredJob::read),
                    Encoders.readList(in, KnownWorker::read),
                    WorkerInfo.read(in),
                    in.isReadable() ? Optional.of(readOwners(in)) : Optional.empty());
        }
    }

    /**
     * An operator's delete of a run's data. Answered by {@link Released}.
     *
     * @param abandoned whether the run's master is gone, so that its record expires too
     * @param owner of the run's record, whose epochs alone are deleted
     */
    public record Release(long run, List<Long> epochs, boolean abandoned, Mode mode, Optional<String> owner)
            implements ControlRequest {
        /** For how long a renewal shows that a master is alive: three of its rounds. */
        public static final long ALIVE_MILLIS = 30_000;

        /** Sent by position. */
        public enum Mode {
            /** Deletes nothing, and only tells whether the data is in use. */
            CHECK,
            UNLESS_IN_USE,
            FORCE
        }

        public Release(long run, List<Long> epochs, boolean abandoned, Mode mode) {
            this(run, epochs, abandoned, mode, Optional.empty());
        }

        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeLongs(out.writeLong(run), epochs);
            out.writeBoolean(abandoned).writeByte(List.of(Mode.values()).indexOf(mode));
            writeOwner(out, owner);
        }

        static Release read(ByteBuf in) {
            return new Release(
                    in.readLong(),
                    Encoders.readLongs(in),
                    in.readBoolean(),
                    List.of(Mode.values()).get(in.readUnsignedByte()),
                    readOwner(in));
        }
    }

    /** With {@code inUse}, a master has lately renewed the lease on the data, and nothing was deleted. */
    public record Released(long bytes, boolean inUse) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeLong(bytes).writeBoolean(inUse);
        }

        static Released read(ByteBuf in) {
            return new Released(in.readLong(), in.readBoolean());
        }
    }
}
