package io.dovetail.master;

import io.dovetail.master.core.history.RunInfo;
import io.dovetail.master.core.model.JobSnapshot;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshot;

/**
 * Holds a job's {@link JobSnapshot}, which is never incremental, and the snapshot of Flink's own shuffle. Flink 1.20
 * does not say which job it asks for, so there it covers all running jobs. Flink stores it by Java serialization, so
 * the names of this class and its fields must not change.
 */
final class DovetailSnapshot implements ShuffleMasterSnapshot {
    private static final long serialVersionUID = 1L;

    /** One job's part, which is stored in {@code handovers} and {@code origins}. */
    record Part(JobSnapshot jobSnapshot, RunInfo runInfo) {
        long bytes() {
            return (long) jobSnapshot.encode().length + runInfo.encode().length;
        }
    }

    private final HashMap<JobID, byte[]> handovers = new HashMap<>();

    private final HashMap<JobID, byte[]> origins = new HashMap<>();

    private final ShuffleMasterSnapshot local;

    DovetailSnapshot(Map<JobID, Part> byJob, ShuffleMasterSnapshot local) {
        byJob.forEach((job, part) -> handovers.put(job, part.jobSnapshot.encode()));
        byJob.forEach((job, part) -> origins.put(job, part.runInfo.encode()));
        this.local = local;
    }

    JobSnapshot jobSnapshot(JobID job) throws IOException {
        return JobSnapshot.decode(partOf(job, handovers));
    }

    RunInfo runInfo(JobID job) throws IOException {
        return RunInfo.decode(partOf(job, origins));
    }

    private static byte[] partOf(JobID job, Map<JobID, byte[]> byJob) throws IOException {
        byte[] encoded = byJob.get(job);
        if (encoded == null) {
            throw new IOException("it is of another job");
        }
        return encoded;
    }

    ShuffleMasterSnapshot local() {
        return local;
    }

    /** True only under Flink's hybrid shuffle, whose own snapshots form a chain. */
    @Override
    public boolean isIncremental() {
        return local.isIncremental();
    }
}
