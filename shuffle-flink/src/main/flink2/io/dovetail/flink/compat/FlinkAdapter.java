package io.dovetail.flink.compat;

import io.dovetail.master.DovetailShuffleMaster;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.deployment.InputGateDeploymentDescriptor;
import org.apache.flink.runtime.executiongraph.IndexRange;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleMaster;
import org.apache.flink.runtime.shuffle.ShuffleMasterContext;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshot;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshotContext;
import org.jspecify.annotations.Nullable;

/** The calls that are specific to Flink 2.0 and later. */
public final class FlinkAdapter {
    public static final String LINE = "2";

    private FlinkAdapter() {}

    /** The gate's descriptors may include partitions that this task must not read, as when a skewed join is split. */
    public static List<ChannelSpec> channelsOf(InputGateDeploymentDescriptor gate) {
        ShuffleDescriptor[] partitions = gate.getShuffleDescriptors();
        List<ChannelSpec> channels = new ArrayList<>(gate.getNumConsumedShuffleDescriptors());
        for (IndexRange consumed : gate.getConsumedShuffleDescriptorRanges()) {
            for (int i = consumed.getStartIndex(); i <= consumed.getEndIndex(); i++) {
                channels.add(new ChannelSpec(partitions[i], gate.getConsumedSubpartitionRange(i)));
            }
        }
        return channels;
    }

    /** How often Flink's own shuffle counts a closing event as received: once for a whole range. */
    public static int closingEventsCounted(int subpartitions) {
        return 1;
    }

    public static ShuffleMaster<ShuffleDescriptor> newMaster(ShuffleMasterContext masterContext) {
        return new DovetailShuffleMaster(masterContext) {
            @Override
            public void snapshotState(
                    CompletableFuture<ShuffleMasterSnapshot> result,
                    ShuffleMasterSnapshotContext context,
                    JobID jobId) {
                CompletableFuture<ShuffleMasterSnapshot> local = new CompletableFuture<>();
                snapshotLocal(local, flink -> flink.snapshotState(local, context, jobId));
                snapshotJobs(Set.of(jobId), local, result);
            }

            @Override
            public void restoreState(List<ShuffleMasterSnapshot> snapshots, JobID jobId) {
                List<ShuffleMasterSnapshot> local = restoreJob(jobId, snapshots);
                ifLocalRecovers(flink -> flink.restoreState(local, jobId));
            }

            /** Dovetail has no state of the cluster as a whole. */
            @Override
            public void snapshotState(CompletableFuture<ShuffleMasterSnapshot> result) {
                snapshotLocal(result, flink -> flink.snapshotState(result));
            }

            /** A first start passes null, which Flink's own master rejects in hybrid mode. */
            @Override
            public void restoreState(@Nullable ShuffleMasterSnapshot snapshot) {
                if (snapshot != null) {
                    ifLocalRecovers(flink -> flink.restoreState(snapshot));
                }
            }
        };
    }
}
