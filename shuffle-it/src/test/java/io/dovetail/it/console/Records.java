package io.dovetail.it.console;

import com.google.common.base.Strings;
import io.dovetail.api.ClusterInfo;
import io.dovetail.api.auth.Key;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.roaringbitmap.RoaringBitmap;

/** Records of ended jobs, for the cases that would take a real job long to reach. */
final class Records {
    static final String FAILURE = "<b>The disk</b> is full";

    private Records() {}

    /** The same job as a run of the tenant's. */
    static JobRecord of(Key tenant, JobRecord job) {
        JobSummary was = job.summary();
        long run = tenant.principal().newEpoch();
        JobSummary summary = new JobSummary(
                run,
                was.jobId(),
                was.name(),
                was.state(),
                was.cluster(),
                was.startTime(),
                was.updateTime(),
                was.fencingToken(),
                was.version(),
                was.leaseMillis(),
                List.of(run),
                was.totals(),
                "");
        return new JobRecord(summary, job.results(), job.losses(), job.snapshots());
    }

    static String jobId(int number) {
        return Strings.padStart(Integer.toHexString(number), 32, 'a');
    }

    /** A job with a result for each array of sizes. A failed one lost 3 partitions, and failed its second snapshot. */
    static JobRecord job(int number, String name, JobState state, String cluster, long[]... sizes) {
        long end = System.currentTimeMillis() - 1000L * number;
        long start = end - 754_000;
        List<ResultRecord> results = IntStream.range(0, sizes.length)
                .mapToObj(index -> result(index, start, sizes[index]))
                .toList();
        long bytes = results.stream().mapToLong(ResultRecord::bytes).sum();
        int lost = state == JobState.FAILED ? 3 : 0;
        JobSummary summary = new JobSummary(
                number,
                jobId(number),
                name,
                state,
                ClusterInfo.of("kubernetes.cluster-id", cluster),
                start,
                end,
                0,
                1,
                60_000,
                List.of((long) number),
                new JobSummary.Totals(bytes, bytes / 2, lost, lost),
                "");
        if (lost == 0) {
            return new JobRecord(summary, results, List.of(), JobRecord.Snapshots.NONE);
        }
        List<SnapshotRecord> snapshots = List.of(
                new SnapshotRecord(1, start, start + 12, 100, "", List.of(new SnapshotRecord.Progress(2, 1 << 20))),
                new SnapshotRecord(2, end - 20, end, 0, FAILURE, List.of()));
        return new JobRecord(
                summary,
                results,
                List.of(new JobRecord.Loss(end, results.get(0).id(), lost)),
                new JobRecord.Snapshots(1, 1, 0, snapshots));
    }

    private static ResultRecord result(int index, long start, long[] sizes) {
        long bytes = Arrays.stream(sizes).sum();
        RoaringBitmap all = RoaringBitmap.bitmapOfRange(0, 4);
        return new ResultRecord(
                jobId(index), jobId(index), start, 4, all, all, sizes.length, bytes, bytes / 2, 0, 0, sizes);
    }
}
