package io.dovetail.flink.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.io.network.partition.PartitionProducerStateProvider.ResponseHandle;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.jobmanager.PartitionProducerDisposedException;
import org.apache.flink.types.Either;
import org.junit.jupiter.api.Test;

class ProducerStatesTest {
    private static boolean hasEnded(Either<ExecutionState, Throwable> answer) {
        ResponseHandle response = mock(ResponseHandle.class);
        when(response.getProducerExecutionState()).thenReturn(answer);
        return ProducerStates.hasEnded(response);
    }

    @Test
    void aProducerHasEndedWhenTheJobManagerSaysSoOrHasForgottenIt() {
        assertThat(Stream.of(ExecutionState.values()).filter(state -> hasEnded(Either.Left(state))))
                .containsExactlyInAnyOrder(ExecutionState.FINISHED, ExecutionState.CANCELED, ExecutionState.FAILED);
        assertThat(hasEnded(Either.Right(new PartitionProducerDisposedException(new ResultPartitionID()))))
                .isTrue();
        assertThat(hasEnded(Either.Right(new CompletionException(new TimeoutException()))))
                .isFalse();
    }
}
