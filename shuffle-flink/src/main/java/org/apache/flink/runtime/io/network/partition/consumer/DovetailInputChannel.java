package org.apache.flink.runtime.io.network.partition.consumer;

import java.util.Optional;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.SimpleCounter;
import org.apache.flink.runtime.event.TaskEvent;
import org.apache.flink.runtime.executiongraph.IndexRange;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.io.network.partition.ResultSubpartitionIndexSet;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.jspecify.annotations.NullMarked;

/**
 * Internal to Dovetail. Flink asks a gate's channels for their index and subpartitions, and only a class in this
 * package can extend {@link InputChannel}. The data itself comes through the gate.
 */
@NullMarked
public final class DovetailInputChannel extends InputChannel {
    private static final Counter UNUSED = new SimpleCounter();
    private static final ResultPartitionID SEE_DESCRIPTOR = new ResultPartitionID();

    private volatile ShuffleDescriptor partition;

    /** {@code gate} only supplies its index. */
    public DovetailInputChannel(
            SingleInputGate gate, int index, ShuffleDescriptor partition, IndexRange subpartitions) {
        super(gate, index, SEE_DESCRIPTOR, new ResultSubpartitionIndexSet(subpartitions), 0, 0, UNUSED, UNUSED);
        this.partition = partition;
    }

    public ShuffleDescriptor partition() {
        return partition;
    }

    public void resolve(ShuffleDescriptor known) {
        partition = known;
    }

    @Override
    public ResultPartitionID getPartitionId() {
        return partition.getResultPartitionID();
    }

    @Override
    public Optional<BufferAndAvailability> getNextBuffer() {
        throw new UnsupportedOperationException("A Dovetail channel is read through its gate");
    }

    @Override
    protected int peekNextBufferSubpartitionIdInternal() {
        throw new UnsupportedOperationException("A Dovetail channel is read through its gate");
    }

    @Override
    void sendTaskEvent(TaskEvent event) {
        throw new UnsupportedOperationException("The producer of a blocking exchange has ended");
    }

    @Override
    public void resumeConsumption() {}

    @Override
    public void acknowledgeAllRecordsProcessed() {}

    @Override
    void requestSubpartitions() {}

    @Override
    boolean isReleased() {
        return false;
    }

    @Override
    void releaseAllResources() {}

    @Override
    void announceBufferSize(int bytes) {}

    @Override
    int getBuffersInUseCount() {
        return 0;
    }
}
