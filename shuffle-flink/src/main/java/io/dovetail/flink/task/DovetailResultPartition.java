package io.dovetail.flink.task;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.block.Block;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.CodecThreads;
import io.dovetail.api.client.BlockOutput;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Transport;
import io.dovetail.master.DovetailShuffleDescriptor;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.runtime.checkpoint.CheckpointException;
import org.apache.flink.runtime.deployment.ResultPartitionDeploymentDescriptor;
import org.apache.flink.runtime.event.AbstractEvent;
import org.apache.flink.runtime.io.network.api.EndOfData;
import org.apache.flink.runtime.io.network.api.StopMode;
import org.apache.flink.runtime.io.network.api.serialization.EventSerializer;
import org.apache.flink.runtime.io.network.buffer.Buffer;
import org.apache.flink.runtime.io.network.buffer.BufferPool;
import org.apache.flink.runtime.io.network.partition.BufferAvailabilityListener;
import org.apache.flink.runtime.io.network.partition.ResultPartition;
import org.apache.flink.runtime.io.network.partition.ResultPartitionManager;
import org.apache.flink.runtime.io.network.partition.ResultSubpartitionView;
import org.apache.flink.util.function.SupplierWithException;
import org.jspecify.annotations.Nullable;

/**
 * A task's blocking or hybrid output. It groups records by subpartition in network memory, and spills them to the workers as
 * compressed blocks whenever that memory is full. {@link #finish} commits the partition.
 *
 * <p>{@link #fail} may come from any thread, also during a write or after the commit. It wakes the writer and deletes
 * the partition. Only {@link #close}, on the task's thread, frees the memory.
 */
final class DovetailResultPartition extends ResultPartition {
    final BlockOutput output;
    private final PartitionWriter writer;

    private final int segmentBytes;

    /** Each subpartition has a lane in the buffers, and broadcast records take the lane after the last. */
    private final int broadcastLane;

    private @Nullable SubpartitionBuffers buffer;
    private boolean holdsBroadcast;
    private EndOfPartitionMark endMark = EndOfPartitionMark.NO_END_OF_DATA;

    DovetailResultPartition(
            String taskName,
            int index,
            ResultPartitionDeploymentDescriptor deployment,
            ShuffleClient client,
            CodecThreads codecThreads,
            int segmentBytes,
            SupplierWithException<BufferPool, IOException> memory) {
        // Flink never tells a TaskManager to release a remote partition, so a shared manager would keep this for ever.
        super(
                taskName,
                index,
                deployment.getShuffleDescriptor().getResultPartitionID(),
                deployment.getPartitionType(),
                deployment.getNumberOfSubpartitions(),
                deployment.getMaxParallelism(),
                new ResultPartitionManager(),
                null,
                memory);
        DovetailShuffleDescriptor descriptor = (DovetailShuffleDescriptor) deployment.getShuffleDescriptor();
        JobDescriptor job = descriptor.job();
        this.writer = new PartitionWriter(client, job, descriptor.spec(numSubpartitions), descriptor.planned());
        writer.reportDelaysAs(taskName);
        BlockEncoder encoder = new BlockEncoder(job.epoch(), descriptor.number(), job.codec());
        this.output = new BlockOutput(writer, encoder, codecThreads, new TaskFailures(client, job::workers)::ofOutput);
        this.segmentBytes = segmentBytes;
        this.broadcastLane = numSubpartitions;
        isNumberOfPartitionConsumerUndefined(deployment.isNumberOfPartitionConsumerUndefined());
        if (ConsumerLayout.hasOneConsumerPerSubpartition(deployment)) {
            writer.expectOneConsumerPerSubpartition();
        }
    }

    @Override
    protected void setupInternal() throws IOException {
        buffer = new SubpartitionBuffers(bufferPool, segmentBytes, numSubpartitions + 1);
        writer.start();
    }

    @Override
    public void emitRecord(ByteBuffer record, int subpartition) throws IOException {
        emit(Objects.checkIndex(subpartition, numSubpartitions), record);
    }

    @Override
    public void broadcastRecord(ByteBuffer record) throws IOException {
        emit(broadcastLane, record);
    }

    private void emit(int lane, ByteBuffer record) throws IOException {
        checkInProduceState();
        SubpartitionBuffers records = requireNonNull(buffer, "the partition is not open");
        if (holdsBroadcast != (lane == broadcastLane)) {
            // Lanes are sent one after another, which keeps the order only among records of one kind.
            spill();
            holdsBroadcast = !holdsBroadcast;
        }
        if (!records.tryAppend(lane, record)) {
            spill();
            if (!records.tryAppend(lane, record)) {
                sendUnbuffered(lane, record);
            }
        }
    }

    private void spill() throws IOException {
        SubpartitionBuffers records = requireNonNull(buffer, "the partition is not open");
        if (records.isEmpty()) {
            return;
        }
        ByteBuf block = Transport.BUFFERS.directBuffer(Block.MAX_CONTENT_BYTES);
        try {
            output.expect(records.usedBytes() * 3L / 2);
            records.drain(block.nioBuffer(0, Block.MAX_CONTENT_BYTES), (lane, content) -> send(lane, false, content));
        } finally {
            block.release();
        }
        output.flush();
    }

    private void sendUnbuffered(int lane, ByteBuffer record) throws IOException {
        output.expect(record.remaining());
        while (record.hasRemaining()) {
            int length = Math.min(record.remaining(), Block.MAX_CONTENT_BYTES);
            send(lane, false, record.slice(record.position(), length));
            record.position(record.position() + length);
        }
        output.flush();
    }

    private void send(int lane, boolean event, ByteBuffer content) throws IOException {
        count(lane, content.remaining());
        output.add(lane == broadcastLane ? Block.BROADCAST : lane, event, content);
    }

    /** Counts as Flink's own shuffle does: before compression, and a broadcast once for each subpartition. */
    private void count(int lane, long bytes) {
        int receivers = lane == broadcastLane ? numSubpartitions : 1;
        if (lane == broadcastLane) {
            resultPartitionBytes.incAll(bytes);
        } else {
            resultPartitionBytes.inc(lane, bytes);
        }
        numBytesOut.inc(bytes * receivers);
        numBuffersOut.inc(receivers);
    }

    @Override
    public void broadcastEvent(AbstractEvent event, boolean isPriorityEvent) throws IOException {
        checkInProduceState();
        if (event instanceof EndOfData end) {
            notifyEndOfData(end.getStopMode());
            return;
        }
        ByteBuffer bytes = EventSerializer.toSerializedEvent(event);
        if (Buffer.DataType.getDataType(event, false).isBlockingUpstream()) {
            throw new IOException(
                    event + " pauses its channel, which no blocking exchange can do; use a pipelined one.");
        }
        if (bytes.remaining() > Block.MAX_CONTENT_BYTES) {
            throw new IOException("An event of " + bytes.remaining() + " bytes is past Dovetail's limit of 64 KB.");
        }
        spill();
        output.expect(0);
        send(broadcastLane, true, bytes);
        output.flush();
    }

    @Override
    public void notifyEndOfData(StopMode mode) {
        if (endMark == EndOfPartitionMark.NO_END_OF_DATA) {
            endMark = EndOfPartitionMark.of(mode);
            count(broadcastLane, EndOfPartitionMark.END_OF_DATA_BYTES);
        }
    }

    @Override
    public void finish() throws IOException {
        checkInProduceState();
        spill();
        count(broadcastLane, EndOfPartitionMark.END_OF_PARTITION_BYTES);
        output.commit(endMark.mark, resultPartitionBytes.createSnapshot().getSubpartitionBytes());
        super.finish();
    }

    @Override
    public void fail(@Nullable Throwable cause) {
        // Flink's own route to release() passes through the manager, which knows only partitions that were set up.
        release(cause);
        super.fail(cause);
    }

    @Override
    protected void releaseInternal() {
        writer.abort();
    }

    @Override
    public void close() {
        writer.close();
        output.close();
        if (buffer != null) {
            buffer.close();
            buffer = null;
        }
        super.close();
    }

    /** A write waits inside {@link #emitRecord}, as with Flink's own blocking shuffle. */
    @Override
    public CompletableFuture<?> getAvailableFuture() {
        return AVAILABLE;
    }

    @Override
    public void setMaxOverdraftBuffersPerGate(int buffers) {}

    @Override
    public void flushAll() {}

    @Override
    public void flush(int subpartition) {}

    @Override
    public void alignedBarrierTimeout(long checkpointId) {}

    @Override
    public void abortCheckpoint(long checkpointId, CheckpointException cause) {}

    @Override
    public int getNumberOfQueuedBuffers() {
        return 0;
    }

    @Override
    public int getNumberOfQueuedBuffers(int subpartition) {
        return 0;
    }

    @Override
    public long getSizeOfQueuedBuffersUnsafe() {
        return 0;
    }

    /** Overrides a method of Flink 2.3, whose own version needs a pool that counts by subpartition. */
    @SuppressWarnings({"MissingOverride", "EffectivelyPrivate"})
    public int getBuffersCountUnsafe(int subpartition) {
        return 0;
    }

    @Override
    protected ResultSubpartitionView createSubpartitionView(int index, BufferAvailabilityListener listener) {
        throw new UnsupportedOperationException("A Dovetail partition is read from the workers");
    }
}
