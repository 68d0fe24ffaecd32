package io.dovetail.worker.history;

import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Ids;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobRecord.Loss;
import io.dovetail.api.history.JobRecord.Snapshots;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.JobSummary.Totals;
import io.dovetail.api.history.ResultRecord;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.history.SnapshotRecord.Progress;
import io.dovetail.worker.cluster.RunId;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** Records as a master would send them. */
public final class Jobs {
    public static final long LEASE_MILLIS = 600_000;
    public static final String NAME = "nächtlich <b>\"join\"</b>";
    public static final ClusterInfo NIGHTLY =
            ClusterInfo.of("kubernetes.cluster-id", "nightly").with("kubernetes.namespace", "etl");

    private Jobs() {}

    /** Returns the id of a record that has no tenant. */
    static RunId id(long run) {
        return new RunId("", run);
    }

    public static String jobId(long number) {
        return "0".repeat(16) + Ids.format(number);
    }

    public static JobRecord of(long run, JobState state) {
        return of(run, jobId(run), state, NIGHTLY, 0, 1, new long[] {10, 5_000_000_000L, 0});
    }

    /** It started at the time {@code run}, and has the snapshots 1 (completed), 2 (completed) and 3 (failed). */
    public static JobRecord of(
            long run, String jobId, JobState state, ClusterInfo cluster, long rank, long version, long[] sizes) {
        return of(run, jobId, NAME, state, cluster, rank, version, sizes);
    }

    public static JobRecord named(long run, String jobId, String name, JobState state, long bytes) {
        return of(run, jobId, name, state, NIGHTLY, 0, 1, new long[] {bytes});
    }

    private static JobRecord of(
            long run,
            String jobId,
            String name,
            JobState state,
            ClusterInfo cluster,
            long rank,
            long version,
            long[] sizes) {
        long bytes = Arrays.stream(sizes).sum();
        Totals totals = new Totals(bytes, 700, 1, 2);
        String result = "a".repeat(32);
        RoaringBitmap both = RoaringBitmap.bitmapOf(0, 1);
        return new JobRecord(
                new JobSummary(
                        run,
                        jobId,
                        name,
                        state,
                        cluster,
                        run,
                        run + 90,
                        rank,
                        version,
                        LEASE_MILLIS,
                        List.of(run),
                        totals,
                        ""),
                List.of(new ResultRecord(
                        result, "b".repeat(32), run + 1, 2, both, both, sizes.length, bytes, 700, 1, 2, sizes)),
                List.of(new Loss(run + 50, result, 1)),
                new Snapshots(
                        2,
                        1,
                        0,
                        List.of(
                                new SnapshotRecord(1, 20, 23, 80, "", List.of(new Progress(1, 300))),
                                new SnapshotRecord(2, 60, 64, 80, "", List.of(new Progress(2, 700))),
                                new SnapshotRecord(3, 70, 75, 0, "too slow", List.of(new Progress(2, 700))))));
    }

    /** Fills a stopped worker's store, without waiting for the disk. */
    public static void plant(Path dataDirectory, JobRecord job) throws IOException {
        Path jobs = Files.createDirectories(dataDirectory.resolve("jobs"));
        Files.write(
                jobs.resolve(Ids.format(job.summary().run()) + ".job"),
                ByteBufUtil.getBytes(JobFiles.encode(job, System.currentTimeMillis())));
    }
}
