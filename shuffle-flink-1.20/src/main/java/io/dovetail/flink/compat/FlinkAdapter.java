package io.dovetail.flink.compat;

import static java.util.Objects.requireNonNull;

import io.dovetail.master.DovetailShuffleMaster;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.deployment.InputGateDeploymentDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleMaster;
import org.apache.flink.runtime.shuffle.ShuffleMasterContext;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshot;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshotContext;

/** The calls that are specific to Flink 1.20. */
public final class FlinkAdapter {
    public static final String LINE = "1.20";

    private FlinkAdapter() {}

    public static List<ChannelSpec> channelsOf(InputGateDeploymentDescriptor gate) {
        return Arrays.stream(gate.getShuffleDescriptors())
                .map(partition -> new ChannelSpec(partition, gate.getConsumedSubpartitionIndexRange()))
                .toList();
    }

    /** How often Flink's own shuffle counts a closing event as received: once for each subpartition. */
    public static int closingEventsCounted(int subpartitions) {
        return subpartitions;
    }

    public static ShuffleMaster<ShuffleDescriptor> newMaster(ShuffleMasterContext context) {
        return new Master(context);
    }

    /** Flink 1.20 does not say which job a snapshot is for. */
    private static final class Master extends DovetailShuffleMaster {
        /** Recovery announces its job and restores its state within one task of that job's main thread. */
        private static final ThreadLocal<JobID> RECOVERING = new ThreadLocal<>();

        Master(ShuffleMasterContext context) {
            super(context);
        }

        @Override
        public void snapshotState(
                CompletableFuture<ShuffleMasterSnapshot> result, ShuffleMasterSnapshotContext context) {
            CompletableFuture<ShuffleMasterSnapshot> local = new CompletableFuture<>();
            snapshotLocal(local, flink -> flink.snapshotState(local, context));
            snapshotJobs(registeredJobs(), local, result);
        }

        @Override
        public void notifyPartitionRecoveryStarted(JobID jobId) {
            RECOVERING.set(jobId);
        }

        @Override
        public void restoreState(List<ShuffleMasterSnapshot> snapshots) {
            JobID jobId = requireNonNull(RECOVERING.get(), "restoreState came without notifyPartitionRecoveryStarted");
            RECOVERING.remove();
            List<ShuffleMasterSnapshot> local = restoreJob(jobId, snapshots);
            ifLocalRecovers(flink -> flink.restoreState(local));
        }
    }
}
