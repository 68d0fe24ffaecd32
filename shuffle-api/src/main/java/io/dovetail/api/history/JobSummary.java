package io.dovetail.api.history;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Encoders;
import io.dovetail.api.Leases;
import io.dovetail.api.auth.Principal;
import io.netty.buffer.ByteBuf;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The summary of one run of a job. While the job runs, this is also its master's lease on the record.
 *
 * @param run the job's first epoch, which still identifies the run after another master recovers it
 * @param updateTime when the master last updated the record, which for an ended job is its end
 * @param fencingToken higher for each master that takes the run over
 * @param version grows with each record of one master
 * @param epochs the epochs that may hold the run's data
 * @param tenant the owner, which the receiving worker sets; empty without keys
 */
public record JobSummary(
        long run,
        String jobId,
        String name,
        JobState state,
        ClusterInfo cluster,
        long startTime,
        long updateTime,
        long fencingToken,
        long version,
        long leaseMillis,
        List<Long> epochs,
        Totals totals,
        String tenant) {
    public static final int MAX_NAME_LENGTH = 512;
    public static final int MAX_EPOCHS = 64;

    private static final Pattern JOB_ID = Pattern.compile("[0-9a-f]{32}");
    private static final Comparator<JobSummary> BY_AGE = Comparator.comparingLong(JobSummary::fencingToken)
            .thenComparingLong(JobSummary::version)
            .thenComparing(summary -> summary.state.hasEnded());

    /**
     * Sums over the job's results.
     *
     * @param waitMillis the time during which at least one task waited for a worker
     */
    public record Totals(
            long bytes,
            long compressedBytes,
            long lostPartitions,
            long retries,
            long waitMillis,
            long localPartitions) {
        public Totals(long bytes, long compressedBytes, long lostPartitions, long retries) {
            this(bytes, compressedBytes, lostPartitions, retries, 0, 0);
        }
    }

    public JobSummary {
        checkArgument(isJobId(jobId), "a job id has 32 hexadecimal digits");
        checkArgument(name.length() <= MAX_NAME_LENGTH, "a job's name is limited to %s characters", MAX_NAME_LENGTH);
        checkArgument(epochs.size() <= MAX_EPOCHS, "a job is limited to %s epochs", MAX_EPOCHS);
        Leases.check(leaseMillis);
        checkArgument(tenant.isEmpty() || Principal.isName(tenant), "a tenant's name is malformed");
        epochs = List.copyOf(epochs);
    }

    public static boolean isJobId(String text) {
        return JOB_ID.matcher(text).matches();
    }

    /** Whether this is a later version of the same run. A worker that was unreachable may have an earlier one. */
    public boolean supersedes(JobSummary other) {
        return BY_AGE.compare(this, other) > 0;
    }

    public JobSummary withState(JobState next) {
        return with(next, totals, tenant);
    }

    public JobSummary withoutDiagnostics() {
        return with(
                state, new Totals(totals.bytes, totals.compressedBytes, totals.lostPartitions, totals.retries), tenant);
    }

    JobSummary with(JobState next, Totals sums, String owner) {
        return new JobSummary(
                run,
                jobId,
                name,
                next,
                cluster,
                startTime,
                updateTime,
                fencingToken,
                version,
                leaseMillis,
                epochs,
                sums,
                owner);
    }

    /** The length comes first, so that a summary can gain fields inside a list. */
    public void writeTo(ByteBuf out) {
        int start = out.writerIndex();
        out.writeInt(0).writeLong(run);
        Encoders.writeString(out, jobId);
        Encoders.writeString(out, name);
        state.writeTo(out);
        cluster.writeTo(out);
        out.writeLong(startTime).writeLong(updateTime);
        out.writeLong(fencingToken).writeLong(version).writeLong(leaseMillis);
        Encoders.writeLongs(out, epochs);
        out.writeLong(totals.bytes).writeLong(totals.compressedBytes);
        out.writeLong(totals.lostPartitions).writeLong(totals.retries);
        boolean hasDiagnostics = totals.waitMillis != 0 || totals.localPartitions != 0;
        if (!tenant.isEmpty() || hasDiagnostics) {
            Encoders.writeString(out, tenant);
        }
        if (hasDiagnostics) {
            out.writeLong(totals.waitMillis).writeLong(totals.localPartitions);
        }
        out.setInt(start, out.writerIndex() - start - Integer.BYTES);
    }

    public static JobSummary read(ByteBuf from) {
        ByteBuf in = from.readSlice(from.readInt());
        JobSummary start = new JobSummary(
                in.readLong(),
                Encoders.readString(in),
                Encoders.readString(in),
                JobState.read(in),
                ClusterInfo.read(in),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                Encoders.readLongs(in),
                new Totals(in.readLong(), in.readLong(), in.readLong(), in.readLong()),
                in.isReadable() ? Encoders.readString(in) : "");
        Totals sums = start.totals;
        return in.isReadable()
                ? start.with(
                        start.state,
                        new Totals(
                                sums.bytes,
                                sums.compressedBytes,
                                sums.lostPartitions,
                                sums.retries,
                                in.readLong(),
                                in.readLong()),
                        start.tenant)
                : start;
    }
}
