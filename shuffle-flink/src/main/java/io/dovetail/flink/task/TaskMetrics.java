package io.dovetail.flink.task;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import io.dovetail.api.client.BlockOutput;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.flink.metrics.MetricGroup;

/** A task's metrics under {@code Shuffle.Dovetail}, each summed over its outputs or inputs when a reporter asks. */
final class TaskMetrics {
    private TaskMetrics() {}

    static void registerOutputs(MetricGroup task, List<?> writers) {
        List<BlockOutput> outputs = only(DovetailResultPartition.class, writers).stream()
                .map(partition -> partition.output)
                .toList();
        if (!outputs.isEmpty()) {
            MetricGroup group = group(task, "Output");
            sum(group, "bytesSent", outputs, BlockOutput::bytesSent);
            sum(group, "waitTimeMs", outputs, BlockOutput::millisWaited);
            sum(group, "workerFailures", outputs, BlockOutput::workerFailures);
        }
    }

    static void registerInputs(MetricGroup task, List<?> all) {
        List<DovetailInputGate> gates = only(DovetailInputGate.class, all);
        if (!gates.isEmpty()) {
            MetricGroup group = group(task, "Input");
            sum(group, "bytesReceived", gates, gate -> gate.reader.bytesReceived());
            sum(group, "workerFailures", gates, gate -> gate.reader.workerFailures());
        }
    }

    private static <T> List<T> only(Class<T> type, List<?> all) {
        return ImmutableList.copyOf(Iterables.filter(all, type));
    }

    private static MetricGroup group(MetricGroup task, String side) {
        return task.addGroup("Shuffle").addGroup("Dovetail").addGroup(side);
    }

    private static <T> void sum(MetricGroup group, String name, List<T> parts, ToLongFunction<T> value) {
        group.gauge(name, () -> parts.stream().mapToLong(value).sum());
    }
}
