package io.dovetail.master;

import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.Execution;
import org.apache.flink.runtime.executiongraph.ExecutionGraph;
import org.apache.flink.runtime.executiongraph.ExecutionVertex;
import org.apache.flink.runtime.executiongraph.IntermediateResult;
import org.apache.flink.runtime.executiongraph.IntermediateResultPartition;
import org.apache.flink.runtime.executiongraph.failover.FailoverStrategy;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.scheduler.strategy.ConsumerVertexGroup;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;

/**
 * Makes one failover rerun the producers of all lost partitions. Flink recomputes only the lost inputs of the tasks
 * that it restarts, so each consumer of a forward or rescale edge, and each other result, would otherwise cause a
 * failover of its own. For the JobMaster's main thread.
 */
final class LostPartitionFailover {
    private static final Set<ExecutionState> ABORTED =
            Set.of(ExecutionState.FAILED, ExecutionState.CANCELING, ExecutionState.CANCELED);

    private final ExecutionGraph graph;
    private final Set<ResultPartitionID> lost = new LinkedHashSet<>();

    LostPartitionFailover(ExecutionGraph graph) {
        this.graph = graph;
    }

    /** Returns the partitions that count as lost, which those of a failed, cancelled or replaced attempt do not. */
    List<ResultPartitionID> add(List<ResultPartitionID> partitions) {
        List<ResultPartitionID> losses =
                partitions.stream().filter(id -> producerOf(id).isPresent()).toList();
        lost.addAll(losses);
        return losses;
    }

    FailoverStrategy wrap(FailoverStrategy delegate) {
        return (failed, cause) -> {
            Set<ExecutionVertexID> tasks = new HashSet<>(delegate.getTasksNeedingRestart(failed, cause));
            // An entry outlives this call, because speculative execution asks without restarting anything.
            lost.removeIf(id -> producerOf(id).isEmpty());
            Set<ConsumerVertexGroup> finishedGroups = new HashSet<>();
            for (ResultPartitionID id : lost) {
                ExecutionVertexID producer = id.getProducerId().getExecutionVertexId();
                if (!tasks.contains(producer) && isFinished(id) && isNeeded(id, finishedGroups)) {
                    tasks.addAll(delegate.getTasksNeedingRestart(producer, null));
                }
            }
            return tasks;
        };
    }

    /** Empty once the attempt has failed, was cancelled, or has been replaced. */
    private Optional<Execution> producerOf(ResultPartitionID id) {
        return task(id.getProducerId().getExecutionVertexId()).getCurrentExecutions().stream()
                .filter(attempt -> attempt.getAttemptId().equals(id.getProducerId()))
                .filter(attempt -> !ABORTED.contains(attempt.getState()))
                .findAny();
    }

    private boolean isFinished(ResultPartitionID id) {
        return producerOf(id).filter(Execution::isFinished).isPresent();
    }

    /** {@code finishedGroups} avoids checking the same consumers for each partition of a result. */
    private boolean isNeeded(ResultPartitionID id, Set<ConsumerVertexGroup> finishedGroups) {
        IntermediateResultPartition partition = graph.getResultPartitionOrThrow(id.getPartitionId());
        if (hasFutureConsumers(partition.getIntermediateResult())) {
            return true;
        }
        for (ConsumerVertexGroup consumers : partition.getConsumerVertexGroups()) {
            if (!finishedGroups.contains(consumers)) {
                for (ExecutionVertexID consumer : consumers) {
                    if (task(consumer).getExecutionState() != ExecutionState.FINISHED) {
                        return true;
                    }
                }
                finishedGroups.add(consumers);
            }
        }
        return false;
    }

    private boolean hasFutureConsumers(IntermediateResult result) {
        return (JobMasterAccess.PLANS_AT_RUN_TIME && !result.areAllConsumerVerticesCreated())
                || result.getConsumerVertices().stream()
                        .anyMatch(vertex -> !graph.getJobVertex(vertex).isInitialized());
    }

    private ExecutionVertex task(ExecutionVertexID id) {
        return graph.getJobVertex(id.getJobVertexId()).getTaskVertices()[id.getSubtaskIndex()];
    }
}
