package io.dovetail.master;

import com.google.common.collect.Maps;
import java.util.function.UnaryOperator;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.shuffle.TaskInputsOutputsDescriptor;

/** Decides which exchanges may go to the workers, and how much network memory they need on a TaskManager. */
public final class ExchangeRouting {
    /** The network buffers that an output is guaranteed. An input takes none. */
    public static final int MIN_WRITER_BUFFERS = 8;

    private ExchangeRouting() {}

    /** A job's settings and a fallback can still keep such an exchange on the TaskManagers. */
    public static boolean mayGoToWorkers(ResultPartitionType type) {
        return type == ResultPartitionType.BLOCKING || type == ResultPartitionType.HYBRID_FULL;
    }

    /** Explains a type that may not go to the workers, as the end of a sentence. */
    static String whyLocal(ResultPartitionType type) {
        return switch (type) {
            case HYBRID_SELECTIVE ->
                "Flink reads a selective hybrid exchange only once."
                        + " Set execution.batch-shuffle-mode to ALL_EXCHANGES_HYBRID_FULL or ALL_EXCHANGES_BLOCKING.";
            case BLOCKING_PERSISTENT -> "Flink keeps a cached data set on the TaskManager that made it.";
            default ->
                "a pipelined exchange is never stored."
                        + " Set execution.batch-shuffle-mode to ALL_EXCHANGES_BLOCKING for the most protection.";
        };
    }

    static long outputsToWorkers(TaskInputsOutputsDescriptor task) {
        return task.getPartitionTypes().values().stream()
                .filter(ExchangeRouting::mayGoToWorkers)
                .count();
    }

    /** Returns the task with blocking exchanges for its full hybrid ones, whose need Flink cannot compute. */
    static TaskInputsOutputsDescriptor asBlocking(TaskInputsOutputsDescriptor task) {
        UnaryOperator<ResultPartitionType> convert = type -> mayGoToWorkers(type) ? ResultPartitionType.BLOCKING : type;
        return TaskInputsOutputsDescriptor.from(
                task.getInputGateNums(),
                task.getInputChannelNums(),
                task.getPartitionReuseCount(),
                task.getSubpartitionNums(),
                Maps.transformValues(task.getInputPartitionTypes(), convert::apply),
                Maps.transformValues(task.getPartitionTypes(), convert::apply));
    }
}
