package io.dovetail.flink.task;

import io.dovetail.api.client.PartitionReader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.io.network.partition.PartitionProducerStateProvider;
import org.apache.flink.runtime.io.network.partition.PartitionProducerStateProvider.ResponseHandle;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.types.Either;
import org.apache.flink.util.ExceptionUtils;

/** Asks the JobManager about the producers of a hybrid input, which may run while the input is read. */
record ProducerStates(PartitionProducerStateProvider jobManager, GateChannels channels)
        implements PartitionReader.Producers {
    @Override
    public CompletableFuture<Boolean> hasEnded(int channel) {
        ResultPartitionID partition = channels.get(channel).getPartitionId();
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        jobManager.requestPartitionProducerState(
                partition.getPartitionId().getIntermediateDataSetID(),
                partition,
                response -> ended.complete(hasEnded(response)));
        return ended;
    }

    /** Any error but a timeout means that the JobManager no longer knows the attempt. */
    static boolean hasEnded(ResponseHandle response) {
        Either<ExecutionState, Throwable> state = response.getProducerExecutionState();
        return state.isLeft()
                ? state.left().isTerminal()
                : ExceptionUtils.findThrowable(state.right(), TimeoutException.class)
                        .isEmpty();
    }
}
