package io.dovetail.master;

import io.dovetail.master.core.Handover;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshot;

/**
 * A job's {@link Handover}, which is always whole, around the snapshot of Flink's own shuffle. Flink 1.20 does not say
 * which job it asks for, so there it has those of all running jobs. Flink stores it by Java serialization, so this
 * class keeps its name and fields.
 */
final class DovetailSnapshot implements ShuffleMasterSnapshot {
    private static final long serialVersionUID = 1L;

    private final HashMap<JobID, byte[]> handovers = new HashMap<>();
    private final ShuffleMasterSnapshot local;

    DovetailSnapshot(Map<JobID, Handover> byJob, ShuffleMasterSnapshot local) {
        byJob.forEach((job, handover) -> handovers.put(job, handover.encode()));
        this.local = local;
    }

    Handover handover(JobID job) throws IOException {
        byte[] encoded = handovers.get(job);
        if (encoded == null) {
            throw new IOException("it is of another job");
        }
        return Handover.decode(encoded);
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
