package io.dovetail.api.wire;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Encoders;
import io.dovetail.api.history.JobDiagnostics;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobRecord.Snapshots;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.netty.buffer.ByteBuf;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.roaringbitmap.RoaringBitmap;

/** Requests that store and fetch the records of jobs. Each has one response, and no job's data depends on them. */
public final class HistoryMessages {
    private static final int MAX_PARTITIONS = 1 << 20;

    private HistoryMessages() {}

    /** Asks for the sizes of those partitions that the worker has committed. Answered by {@link SizesResponse}. */
    public record GetSizes(long epoch, RoaringBitmap partitions) implements ControlRequest {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out.writeLong(epoch), partitions);
        }

        static GetSizes read(ByteBuf in) {
            GetSizes request = new GetSizes(in.readLong(), Encoders.readBitmap(in));
            int count = request.partitions.getCardinality();
            checkArgument(count <= MAX_PARTITIONS, "at most %s partitions are measured at a time", MAX_PARTITIONS);
            return request;
        }
    }

    /** The summed sizes of some partitions of one result. */
    public record Sum(RoaringBitmap partitions, long compressedBytes, long[] sizes) {
        void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out, partitions);
            Encoders.writeSizes(out.writeLong(compressedBytes), sizes);
        }

        static Sum read(ByteBuf in) {
            return new Sum(Encoders.readBitmap(in), in.readLong(), Encoders.readSizes(in));
        }
    }

    /** With {@code more}, some results did not fit and must be requested again. */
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
     * Asks a worker to store a record, unless it has a later one. Answered by Done once the record is on disk.
     *
     * @param ageMillis how long a draining worker has stored the record; empty from a master
     */
    public record PutJob(JobRecord job, OptionalLong ageMillis) implements ControlRequest {
        @Override
        public void writeTo(ByteBuf out) {
            job.writeTo(out.writeLong(ageMillis.orElse(-1)));
        }

        @Override
        public Message forPeer(long capabilities) {
            return Capability.DIAGNOSES_JOBS.isIn(capabilities)
                    ? this
                    : new PutJob(job.withoutDiagnostics(), ageMillis);
        }

        static PutJob read(ByteBuf in) {
            long age = in.readLong();
            return new PutJob(JobRecord.read(in), age < 0 ? OptionalLong.empty() : OptionalLong.of(age));
        }
    }

    /** Gets the owner's record of a run, by default preferring the caller's own. Answered by {@link JobResponse}. */
    public record GetJob(long run, Optional<String> owner) implements ControlRequest {
        @Override
        public void writeTo(ByteBuf out) {
            ClusterMessages.writeOwner(out.writeLong(run), owner);
        }

        static GetJob read(ByteBuf in) {
            return new GetJob(in.readLong(), ClusterMessages.readOwner(in));
        }
    }

    /**
     * Asks for the matching snapshot with the highest id. Answered by {@link JobResponse}, with an excerpt.
     * {@code owner} is as in {@link GetJob}.
     */
    public record GetSnapshot(long run, long id, boolean completed, boolean failed, Optional<String> owner)
            implements ControlRequest {
        public static final long ANY_ID = -1;

        public JobRecord excerptOf(JobRecord job) {
            Snapshots all = job.snapshots();
            Optional<SnapshotRecord> newest = all.history().stream()
                    .filter(snapshot -> id == ANY_ID || snapshot.id() == id)
                    .filter(snapshot -> snapshot.hasFailed() ? failed : completed)
                    .max(Comparator.comparingLong(SnapshotRecord::id));
            List<SnapshotRecord> wanted = newest.stream().toList();
            Snapshots excerpt = new Snapshots(all.completed(), all.failed(), all.restored(), wanted);
            List<ResultRecord> results =
                    job.results().stream().map(ResultRecord::withoutSizes).toList();
            JobDiagnostics names =
                    new JobDiagnostics(Map.of(), job.diagnostics().results(), List.of(), 0);
            return new JobRecord(job.summary(), results, List.of(), excerpt, names);
        }

        @Override
        public void writeTo(ByteBuf out) {
            out.writeLong(run).writeLong(id).writeBoolean(completed).writeBoolean(failed);
            ClusterMessages.writeOwner(out, owner);
        }

        static GetSnapshot read(ByteBuf in) {
            return new GetSnapshot(
                    in.readLong(), in.readLong(), in.readBoolean(), in.readBoolean(), ClusterMessages.readOwner(in));
        }
    }

    public record JobResponse(Optional<JobRecord> job) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeBoolean(job.isPresent());
            job.ifPresent(present -> present.writeTo(out));
        }

        @Override
        public Message forPeer(long capabilities) {
            return Capability.DIAGNOSES_JOBS.isIn(capabilities)
                    ? this
                    : new JobResponse(job.map(JobRecord::withoutDiagnostics));
        }

        static JobResponse read(ByteBuf in) {
            return new JobResponse(in.readBoolean() ? Optional.of(JobRecord.read(in)) : Optional.empty());
        }
    }
}
