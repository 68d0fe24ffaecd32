package io.dovetail.conformance;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.runtime.metrics.groups.TaskIOMetricGroup;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/**
 * Emits its subtask's share of a load. It ignores the source before it, whose splits go to whichever subtask asks
 * first, so that every run of a job produces the same partitions.
 */
final class Producer extends AbstractStreamOperator<Item>
        implements OneInputStreamOperator<Long, Item>, BoundedOneInput {
    static final int ITEMS_PER_WATERMARK = 1000;

    /** The counters that each task reports to the scheduler, by job and task name. Flink keeps no copy of the sizes. */
    static final Map<JobID, Map<String, TaskIOMetricGroup>> COUNTERS = new ConcurrentHashMap<>();

    private final Load load;
    private final Hook hook;

    Producer(Load load, Hook hook) {
        this.load = load;
        this.hook = hook;
    }

    @Override
    public void processElement(StreamRecord<Long> ignored) {}

    @Override
    public void processWatermark(Watermark ignored) {}

    @Override
    public void endInput() throws Exception {
        TaskInfo task = getRuntimeContext().getTaskInfo();
        var environment = getContainingTask().getEnvironment();
        COUNTERS.computeIfAbsent(environment.getJobID(), job -> new ConcurrentHashMap<>())
                .put(
                        task.getTaskName() + task.getIndexOfThisSubtask(),
                        environment.getMetricGroup().getIOMetricGroup());
        for (int sequence = 0; sequence < load.itemsEach(); sequence++) {
            hook.beforeItem(task, sequence);
            output.collect(new StreamRecord<>(Item.of(task.getIndexOfThisSubtask(), sequence, load.payloadBytes())));
            if ((sequence + 1) % ITEMS_PER_WATERMARK == 0) {
                output.emitWatermark(new Watermark(sequence));
            }
        }
    }
}
