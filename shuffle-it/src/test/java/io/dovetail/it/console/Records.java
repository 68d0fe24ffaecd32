package io.dovetail.it.console;

import com.google.common.base.Strings;
import com.google.common.collect.ImmutableMap;
import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Engine;
import io.dovetail.api.auth.Key;
import io.dovetail.api.history.JobDiagnostics;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.ResultInfo;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.history.TimelineEvent;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.roaringbitmap.RoaringBitmap;

/** Records of ended jobs, for the cases that would take a real job long to reach. */
final class Records {
    static final String FAILURE = "<b>The disk</b> is full";

    private static final Map<String, String> SETTINGS =
            ImmutableMap.of("dovetail.replicas", "2", "dovetail.fallback", "true", "dovetail.worker-wait", "1 min");

    private Records() {}

    /** The same job as a run of the tenant's. */
    static JobRecord of(Key tenant, JobRecord job) {
        JobSummary was = job.summary();
        JobSummary summary = copy(was, tenant.principal().newEpoch(), was.totals());
        return new JobRecord(summary, job.results(), job.losses(), job.snapshots(), job.diagnostics());
    }

    /** The same job with what an older plugin leaves out. Its totals are those of the events and the results. */
    static JobRecord explained(JobRecord job, List<ResultInfo> results, List<TimelineEvent> timeline, int omitted) {
        JobSummary was = job.summary();
        JobSummary.Totals totals = new JobSummary.Totals(
                was.totals().bytes(),
                was.totals().compressedBytes(),
                was.totals().lostPartitions(),
                was.totals().retries(),
                timeline.stream().mapToLong(TimelineEvent::durationMillis).sum(),
                results.stream().mapToLong(ResultInfo::localPartitions).sum());
        JobDiagnostics diagnostics = new JobDiagnostics(SETTINGS, results, timeline, omitted);
        return new JobRecord(copy(was, was.run(), totals), job.results(), job.losses(), job.snapshots(), diagnostics);
    }

    private static JobSummary copy(JobSummary was, long run, JobSummary.Totals totals) {
        return new JobSummary(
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
                totals,
                "");
    }

    static String jobId(int number) {
        return Strings.padStart(Integer.toHexString(number), 32, 'a');
    }

    /**
     * A job as release 0.1.0 records it, with a result for each array of sizes. An empty array gives a result with no
     * producer on the workers. A failed job lost 3 partitions, and failed its second snapshot.
     */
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
                cluster(cluster),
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

    /** Takes a Kubernetes cluster as the page shows it: {@code ID} or {@code NAMESPACE/ID}. */
    private static ClusterInfo cluster(String name) {
        if (name.startsWith("application_")) {
            return ClusterInfo.of(Engine.SPARK_APPLICATION_ID, name);
        }
        int slash = name.indexOf('/');
        ClusterInfo id = ClusterInfo.of("kubernetes.cluster-id", name.substring(slash + 1));
        return slash < 0 ? id : id.with("kubernetes.namespace", name.substring(0, slash));
    }

    private static ResultRecord result(int index, long start, long[] sizes) {
        long bytes = Arrays.stream(sizes).sum();
        RoaringBitmap all = RoaringBitmap.bitmapOfRange(0, sizes.length == 0 ? 0 : 4);
        return new ResultRecord(
                jobId(index), jobId(index), start, 4, all, all, sizes.length, bytes, bytes / 2, 0, 0, sizes);
    }
}
