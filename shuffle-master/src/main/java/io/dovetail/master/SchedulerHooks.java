package io.dovetail.master;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;

/** Installs Dovetail's hooks in a job's scheduler before scheduling starts. For the JobMaster's main thread. */
final class SchedulerHooks {
    private final JobMasterAccess jobMaster;
    private final ExecutionGraph graph;
    final LostPartitionFailover lost;
    private boolean checkedRestarts;

    SchedulerHooks(
            JobMasterAccess jobMaster, ExecutionGraph graph, Duration workerWait, BooleanSupplier reachesWorkers) {
        this.jobMaster = jobMaster;
        this.graph = graph;
        this.lost = new LostPartitionFailover(graph);
        jobMaster.wrapFailoverStrategy(lost::wrap);
        // A method reference would load the class on Flink 1.20 too.
        jobMaster.wrapAdaptiveHandler(handler -> DeduplicatingFinishListener.wrap(handler));
        jobMaster.wrapSlots(slots -> new BlocklistSlotProvider(slots, graph, workerWait, reachesWorkers));
    }

    /** Checks the restart strategy at the first placement, since only that shows that the job uses Dovetail. */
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
            // The attempt has ended, and Flink itself releases a partition that is placed so late.
            return;
        }
        execution.getTerminalStateFuture().thenAccept(state -> {
            if (state != ExecutionState.FINISHED) {
                release.run();
            }
        });
    }
}
