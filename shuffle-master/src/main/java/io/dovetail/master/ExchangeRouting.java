package io.dovetail.master;

import com.google.common.collect.Maps;
import java.util.Map;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.jobgraph.IntermediateDataSetID;
import org.apache.flink.runtime.shuffle.TaskInputsOutputsDescriptor;

/** Decides which exchanges go to the workers, and how much network memory they need on a TaskManager. */
public final class ExchangeRouting {
    /** The network buffers that an output is guaranteed. An input takes none. */
    public static final int MIN_WRITER_BUFFERS = 8;

    private ExchangeRouting() {}

    /** The other types are read while they are written, or outlive their job on a TaskManager. */
    public static boolean goesToWorkers(ResultPartitionType type) {
        return type == ResultPartitionType.BLOCKING;
    }

    static long outputsToWorkers(TaskInputsOutputsDescriptor task) {
        return task.getPartitionTypes().values().stream()
                .filter(ExchangeRouting::goesToWorkers)
                .count();
    }

    /** Returns the task without the exchanges that go to the workers. */
    static TaskInputsOutputsDescriptor localPart(TaskInputsOutputsDescriptor task) {
        Map<IntermediateDataSetID, ResultPartitionType> inputs =
                Maps.filterValues(task.getInputPartitionTypes(), type -> !goesToWorkers(type));
        Map<IntermediateDataSetID, ResultPartitionType> outputs =
                Maps.filterValues(task.getPartitionTypes(), type -> !goesToWorkers(type));
        return TaskInputsOutputsDescriptor.from(
                task.getInputGateNums(),
                Maps.filterKeys(task.getInputChannelNums(), inputs::containsKey),
                task.getPartitionReuseCount(),
                Maps.filterKeys(task.getSubpartitionNums(), outputs::containsKey),
                inputs,
                outputs);
    }
}
