package io.dovetail.api.history;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import java.util.List;

/** The immutable history of one run of a job. The master keeps it small enough for one message. */
public record JobRecord(
        JobSummary summary,
        List<ResultRecord> results,
        List<Loss> losses,
        Snapshots snapshots,
        JobDiagnostics diagnostics) {
    /** Partitions of one result that were found lost together. */
    public record Loss(long time, String result, int partitions) {
        void writeTo(ByteBuf out) {
            Encoders.writeString(out.writeLong(time), result);
            out.writeInt(partitions);
        }

        static Loss read(ByteBuf in) {
            return new Loss(in.readLong(), Encoders.readString(in), in.readInt());
        }
    }

    /** The counts cover all snapshots. {@code history} has the recent ones, in ascending order of id. */
    public record Snapshots(long completed, long failed, long restored, List<SnapshotRecord> history) {
        public static final Snapshots NONE = new Snapshots(0, 0, 0, List.of());

        void writeTo(ByteBuf out) {
            out.writeLong(completed).writeLong(failed).writeLong(restored);
            Encoders.writeList(out, history, SnapshotRecord::writeTo);
        }

        static Snapshots read(ByteBuf in) {
            return new Snapshots(
                    in.readLong(), in.readLong(), in.readLong(), Encoders.readList(in, SnapshotRecord::read));
        }
    }

    public JobRecord {
        for (SnapshotRecord snapshot : snapshots.history) {
            checkArgument(snapshot.results().size() <= results.size(), "a snapshot has more results than its job");
        }
    }

    public JobRecord(JobSummary summary, List<ResultRecord> results, List<Loss> losses, Snapshots snapshots) {
        this(summary, results, losses, snapshots, JobDiagnostics.NONE);
    }

    /** {@code index} is a position in {@link #results}. */
    public ResultInfo infoOf(int index) {
        return index < diagnostics.results().size() ? diagnostics.results().get(index) : ResultInfo.NONE;
    }

    public long numberOf(int index) {
        return index < diagnostics.resultNumbers().size()
                ? diagnostics.resultNumbers().get(index)
                : index + 1L;
    }

    public String labelOf(int index) {
        return ResultInfo.label(
                numberOf(index),
                infoOf(index).producerName(),
                results.get(index).vertex());
    }

    public JobRecord withoutDiagnostics() {
        return new JobRecord(summary.withoutDiagnostics(), results, losses, snapshots);
    }

    public JobRecord withState(JobState state) {
        return new JobRecord(summary.withState(state), results, losses, snapshots, diagnostics);
    }

    public JobRecord withTenant(String tenant) {
        return new JobRecord(
                summary.with(summary.state(), summary.totals(), tenant), results, losses, snapshots, diagnostics);
    }

    public void writeTo(ByteBuf out) {
        summary.writeTo(out);
        writeDetailsTo(out);
    }

    /** Writes all but the summary. */
    public void writeDetailsTo(ByteBuf out) {
        Encoders.writeList(out, results, ResultRecord::writeTo);
        Encoders.writeList(out, losses, Loss::writeTo);
        snapshots.writeTo(out);
        diagnostics.writeTo(out);
    }

    public static JobRecord read(ByteBuf in) {
        return readDetails(JobSummary.read(in), in);
    }

    public static JobRecord readDetails(JobSummary summary, ByteBuf in) {
        List<ResultRecord> results = Encoders.readList(in, ResultRecord::read);
        return new JobRecord(
                summary, results, Encoders.readList(in, Loss::read), Snapshots.read(in), JobDiagnostics.read(in));
    }
}
