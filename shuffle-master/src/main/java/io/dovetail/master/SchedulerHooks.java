package io.dovetail.master;

import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;

/** What Dovetail adds to one job's scheduler. Made before scheduling starts, and for the main thread. */
final class SchedulerHooks {
    private final JobMasterAccess jobMaster;
    private final ExecutionGraph graph;
    private final LostPartitionFailover lost;
    private boolean checkedRestarts;

    SchedulerHooks(
            JobMasterAccess jobMaster,
            ExecutionGraph graph,
            Duration workerWait,
            BooleanSupplier masterReachesWorkers) {
        this.jobMaster = jobMaster;
        this.graph = graph;
        this.lost = new LostPartitionFailover(graph);
        jobMaster.wrapFailoverStrategy(lost::wrap);
        // A method reference would load the class on Flink 1.20 too.
        jobMaster.wrapAdaptiveHandler(handler -> DeduplicatingFinishListener.wrap(handler));
        jobMaster.wrapSlots(slots -> new BlocklistSlotProvider(slots, graph, workerWait, masterReachesWorkers));
    }

    /** Only a placement shows that the job uses Dovetail. */
    void onPlacement() {
        if (!checkedRestarts) {
            checkedRestarts = true;
            jobMaster.wrapRestartStrategy(strategy -> NoRestartsHint.wrap(strategy, graph.getJobID()));
        }
    }

    /** Flink releases nothing of an attempt that its TaskManager reports as failed or cancelled. */
    void releaseUnlessFinished(ExecutionAttemptID attempt, Runnable release) {
        Execution execution = graph.getRegisteredExecutions().get(attempt);
        if (execution == null) {
            // It has ended, and Flink releases what is placed so late.
            return;
        }
        execution.getTerminalStateFuture().thenAccept(state -> {
            if (state != ExecutionState.FINISHED) {
                release.run();
            }
        });
    }

    /** Returns those that are a loss. */
    List<ResultPartitionID> onLost(List<ResultPartitionID> partitions) {
        return lost.add(partitions);
    }
}
