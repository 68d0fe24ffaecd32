package io.dovetail.flink;

import io.dovetail.api.ClusterInfo;
import io.dovetail.master.ClusterInfoReader;
import io.dovetail.master.JobEvents;
import java.util.Objects;
import org.apache.flink.core.execution.JobExecutionStatusEvent;
import org.apache.flink.core.execution.JobStatusChangedListener;
import org.apache.flink.core.execution.JobStatusChangedListenerFactory;

/**
 * Tells Dovetail each job's name and how it ended. Optional: name this class in the cluster's {@code
 * execution.job-status-changed-listeners}.
 */
public final class DovetailJobListenerFactory implements JobStatusChangedListenerFactory {
    /** For Flink, which builds it by name. */
    public DovetailJobListenerFactory() {}

    @Override
    public JobStatusChangedListener createListener(Context context) {
        ClusterInfo cluster = ClusterInfoReader.of(context.getConfiguration(), System.getenv());
        return event -> {
            if (event instanceof JobExecutionStatusEvent status) {
                JobEvents.publish(
                        status.jobId(), cluster, Objects.requireNonNullElse(status.jobName(), ""), status.newStatus());
            }
        };
    }
}
