package io.dovetail.conformance;

import static org.apache.flink.util.Preconditions.checkState;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.accumulators.ListAccumulator;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.operators.TwoInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;

/** Checks and tallies the items of one or two inputs, passes them on, and reports through an accumulator. */
final class Consumer extends AbstractStreamOperator<Item>
        implements OneInputStreamOperator<Item, Item>, TwoInputStreamOperator<Item, Item, Item> {

    /**
     * What one subtask saw.
     *
     * @param reordered items that came after a later one of the same producer
     * @param late items that came after a watermark which covered them
     */
    record Report(int subtask, Tally tally, long reordered, long late, List<Long> watermarks) implements Serializable {}

    private final String name;
    private final Hook hook;
    private final Map<Integer, Integer> lastSequences = new HashMap<>();
    private final List<Long> watermarks = new ArrayList<>();
    private transient ListState<long[]> saved;
    private Tally tally = Tally.NOTHING;
    private long reordered;
    private long late;

    Consumer(String name, Hook hook) {
        this.name = name;
        this.hook = hook;
    }

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        saved = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("tally", long[].class));
        for (long[] part : saved.get()) {
            tally = tally.plus(new Tally(part[0], part[1], part[2]));
        }
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        saved.update(List.of(new long[] {tally.items(), tally.payloadBytes(), tally.fingerprint()}));
    }

    @Override
    public void processElement(StreamRecord<Item> element) throws Exception {
        hook.beforeItem(getRuntimeContext().getTaskInfo(), tally.items());
        Item item = element.getValue();
        checkState(item.isIntact(), "Item %s of producer %s is damaged", item.sequence, item.producer);
        tally = tally.plus(item.producer, item.sequence, item.payload.length);
        Integer last = lastSequences.put(item.producer, item.sequence);
        if (last != null && last >= item.sequence) {
            reordered++;
        }
        if (!watermarks.isEmpty() && item.sequence <= watermarks.get(watermarks.size() - 1)) {
            late++;
        }
        output.collect(element);
    }

    @Override
    public void processElement1(StreamRecord<Item> element) throws Exception {
        processElement(element);
    }

    @Override
    public void processElement2(StreamRecord<Item> element) throws Exception {
        processElement(element);
    }

    @Override
    public void processWatermark(Watermark watermark) throws Exception {
        watermarks.add(watermark.getTimestamp());
        super.processWatermark(watermark);
    }

    @Override
    public void finish() {
        var reports = new ListAccumulator<Report>();
        int subtask = getRuntimeContext().getTaskInfo().getIndexOfThisSubtask();
        reports.add(new Report(subtask, tally, reordered, late, watermarks));
        getRuntimeContext().addAccumulator(name, reports);
    }
}
