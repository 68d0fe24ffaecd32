package io.dovetail.spark.task;

import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.Block;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.BlockOutput;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.spark.compat.SparkAdapter;
import io.dovetail.spark.rpc.DriverMessages.Placement;
import io.dovetail.spark.rpc.MapAttempt;
import io.dovetail.spark.rpc.MapLocations;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;

/**
 * Sends one map attempt's blocks to the workers, and counts them for Spark. The task need not wait for the driver's
 * placement until it has a block. For the task's thread.
 */
final class MapOutput implements ReducerBuffers.Sink, BlockOutput.Observer, AutoCloseable {
    private record Target(Placement placement, PartitionWriter writer) {}

    private final ShuffleExecutor executor;
    private final TaskContext task;
    private final ShuffleWriteMetricsReporter metrics;
    private final CompletableFuture<Target> target;

    /** Before compression, for the job's record. */
    private final long[] contentSizes;

    /** As stored, for Spark. */
    final long[] storedSizes;

    private @Nullable Sender sender;

    /** @param mergesEarly whether each reducer will have a task of its own */
    MapOutput(
            ShuffleExecutor executor,
            TaskContext task,
            ShuffleWriteMetricsReporter metrics,
            MapAttempt attempt,
            CompletableFuture<Placement> placing,
            int reducers,
            boolean mergesEarly) {
        this.executor = executor;
        this.task = task;
        this.metrics = metrics;
        this.contentSizes = new long[reducers];
        this.storedSizes = new long[reducers];
        // An open writer leaves a worker that fails, even while the task has nothing to send yet.
        this.target = placing.thenApply(placed -> {
            PartitionSpec spec = new PartitionSpec(placed.number(), attempt.shuffleId(), reducers, attempt.encode());
            PartitionWriter writer = new PartitionWriter(executor.clients.next(), placed.job(), spec, placed.planned());
            writer.reportDelaysAs("task " + attempt.mapIndex() + " in stage " + task.stageId());
            if (mergesEarly) {
                writer.expectOneConsumerPerSubpartition();
            }
            writer.start();
            return new Target(placed, writer);
        });
    }

    private Sender sender() throws IOException {
        if (sender == null) {
            sender = new Sender(TaskWaits.get(target, task));
        }
        return sender;
    }

    @Override
    public void spill(long expectedBytes, Blocks blocks) throws IOException {
        long start = System.nanoTime();
        Sender open = sender();
        open.output.expect(expectedBytes);
        blocks.forEach(open::send);
        open.output.flush();
        metrics.incWriteTime(System.nanoTime() - start);
    }

    @Override
    public void beforeSending(ByteBuf frame) {
        for (int at = 0; at < frame.writerIndex(); at += Block.length(frame, at)) {
            storedSizes[Block.subpartition(frame, at)] += Block.length(frame, at);
        }
        metrics.incBytesWritten(frame.writerIndex());
    }

    @Override
    public void whileWaiting() {
        task.killTaskIfInterrupted();
    }

    MapStatus commit(long rowChecksum) throws IOException {
        long start = System.nanoTime();
        Sender open = sender();
        open.output.commit(0, contentSizes);
        metrics.incWriteTime(System.nanoTime() - start);
        BlockManagerId location = MapLocations.of(
                open.target.writer.committedOn(), executor.env.blockManager().blockManagerId());
        return SparkAdapter.mapStatus(
                location, storedSizes, MapLocations.mapIdOf(open.target.placement.number()), rowChecksum);
    }

    /** Deletes the partition, even one that is committed or that the driver has yet to place. */
    void abort() {
        target.thenAccept(open -> open.writer.abort());
    }

    @Override
    public void close() {
        if (sender != null) {
            sender.output.close();
        }
    }

    private final class Sender {
        final Target target;
        final BlockOutput output;
        private final @Nullable BlockCipher cipher;
        private final BlockEncoder compressor;

        Sender(Target target) {
            this.target = target;
            JobDescriptor job = target.placement.job();
            int number = target.placement.number();
            cipher = BlockCipher.ifEnabled(executor.env.serializerManager(), job.epoch());
            compressor = new BlockEncoder(job.epoch(), number, job.codec());
            BlockEncoder encoder = cipher == null ? compressor : new BlockEncoder(job.epoch(), number, Codec.NONE);
            output = new BlockOutput(
                    target.writer, encoder, executor.codecThreads, cause -> new IOException(cause.getMessage(), cause));
            output.observe(MapOutput.this);
        }

        void send(int reducer, ByteBuffer content) throws IOException {
            contentSizes[reducer] += content.remaining() - Pieces.HEADER_BYTES;
            output.add(reducer, false, cipher == null ? content : cipher.encrypt(compressor, reducer, content));
        }
    }
}
