package io.dovetail.spark.task;

import static com.google.common.base.Preconditions.checkState;

import io.dovetail.api.Failures;
import io.dovetail.api.block.Block;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.PartitionLostException;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.ReadEvent;
import io.dovetail.spark.compat.ScalaTypes;
import io.dovetail.spark.rpc.DriverMessages.ReadFailed;
import io.dovetail.spark.rpc.DriverMessages.Verdict;
import io.dovetail.spark.rpc.MapLocations;
import io.netty.buffer.ByteBuf;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.FetchFailedException;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.storage.BlockManagerId;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import scala.Option;

/**
 * Fetches a reducer's blocks from the workers, and returns them as {@link Pieces}. One thread at a time reads.
 *
 * <p>Spark may end the task while another thread still reads, as with Python workers. So a lock keeps {@link #close}
 * from freeing a frame that is being decoded, and no wait for the workers holds it.
 */
final class PieceReader {
    private final ShuffleExecutor executor;
    private final ReduceInput input;
    private final TaskContext task;
    private final ShuffleReadMetricsReporter metrics;
    private final Semaphore available = new Semaphore(0);
    private final PartitionReader reader;
    private final @Nullable BlockCipher cipher;
    private final LargePieces large;
    private final byte[] content = new byte[Block.MAX_CONTENT_BYTES];
    private ReadEvent.@Nullable Blocks frame;
    private int index;
    private int offset;
    private int unfinishedMaps;
    private long unreportedWaitNanos;
    private boolean isClosed;

    /** A deserializer or an operator may catch a failure, and must not get the rest of the data then. */
    private @Nullable Throwable failure;

    /** A valid block of this channel cannot be decoded. */
    private static final class UndecodableException extends IOException {
        private static final long serialVersionUID = 1L;
        final int channel;

        UndecodableException(int channel, IOException cause) {
            super("a block cannot be decoded: " + cause.getMessage(), cause);
            this.channel = channel;
        }
    }

    PieceReader(
            ShuffleExecutor executor,
            JobDescriptor job,
            ReduceInput input,
            TaskContext task,
            ShuffleReadMetricsReporter metrics) {
        this.executor = executor;
        this.input = input;
        this.task = task;
        this.metrics = metrics;
        this.cipher = BlockCipher.ifEnabled(executor.env.serializerManager(), job.epoch());
        this.large = new LargePieces(task.taskMemoryManager(), executor.env);
        this.unfinishedMaps = input.onWorkers().size();
        this.reader = new PartitionReader(executor.clients.next(), unfinishedMaps, available::release);
        reader.reportDelaysAs("task " + task.partitionId() + " in stage " + task.stageId());
        reader.read(input.ranges(job));
    }

    /** Returns null after the last piece. A stream is valid until the next call. May throw Spark's fetch failure. */
    @Nullable
    InputStream next() {
        if (failure == null) {
            try {
                return awaitPiece();
            } catch (IOException | RuntimeException | Error e) {
                failure = e;
            }
        }
        throw ScalaTypes.<RuntimeException>throwUnchecked(failure);
    }

    private @Nullable InputStream awaitPiece() throws IOException {
        while (true) {
            InputStream piece;
            try {
                piece = poll();
            } catch (IOException e) {
                failure = explain(e);
                throw ScalaTypes.<RuntimeException>throwUnchecked(failure);
            }
            if (piece != null || unfinishedMaps == 0) {
                return piece;
            }
            long start = System.nanoTime();
            TaskWaits.acquire(available, task);
            onWaited(System.nanoTime() - start);
        }
    }

    /** Spark counts in milliseconds, and most waits are shorter. */
    private void onWaited(long nanos) {
        unreportedWaitNanos += nanos;
        metrics.incFetchWaitTime(unreportedWaitNanos / 1_000_000);
        unreportedWaitNanos %= 1_000_000;
    }

    private synchronized @Nullable InputStream poll() throws IOException {
        if (isClosed) {
            throw new CancellationException("The task has ended");
        }
        large.freeFinished();
        while (unfinishedMaps > 0) {
            if (frame != null) {
                InputStream piece = nextBlock(frame);
                if (piece != null) {
                    return piece;
                }
                continue;
            }
            ReadEvent event = reader.poll();
            if (event instanceof ReadEvent.Blocks blocks) {
                frame = blocks;
                index = 0;
                offset = 0;
                metrics.incRemoteBytesRead(blocks.bytes().writerIndex());
            } else if (event instanceof ReadEvent.Ended ended) {
                unfinishedMaps -= ended.channels().length;
            } else {
                return null;
            }
        }
        // A deserializer would take a record that is cut off for the end of the data.
        checkState(large.isEmpty(), "A map output of shuffle %s ends within a record", input.shuffleId());
        reader.close();
        return null;
    }

    /** Returns the piece that the block ends, if any. */
    private @Nullable InputStream nextBlock(ReadEvent.Blocks blocks) throws IOException {
        int channel = blocks.channels()[index];
        int reducer = Block.subpartition(blocks.bytes(), offset);
        int length = decode(blocks.bytes(), channel) - Pieces.HEADER_BYTES;
        offset += Block.length(blocks.bytes(), offset);
        if (++index == blocks.channels().length) {
            recycleFrame();
        }
        boolean ends = content[0] == Pieces.ENDS;
        if (ends && !large.isGathering(channel, reducer)) {
            return new ByteArrayInputStream(content, Pieces.HEADER_BYTES, length);
        }
        large.add(channel, reducer, content, Pieces.HEADER_BYTES, length);
        return ends ? large.finish(channel, reducer) : null;
    }

    private int decode(ByteBuf blocks, int channel) throws UndecodableException {
        try {
            Block.decode(blocks, offset, content);
            int length = Block.contentLength(blocks, offset);
            return cipher == null ? length : cipher.decrypt(content, length);
        } catch (IOException e) {
            throw new UndecodableException(channel, e);
        }
    }

    private void recycleFrame() {
        if (frame != null) {
            reader.recycle(frame);
            frame = null;
        }
    }

    /**
     * Only a fetch failure makes Spark run maps again, and it is right only if the driver has given them up. Anything
     * else may be this executor's fault, for which Spark retries the task.
     */
    private Throwable explain(IOException cause) throws IOException {
        int channel = cause instanceof PartitionLostException lost ? lost.channel() : -1;
        channel = cause instanceof UndecodableException undecodable ? undecodable.channel : channel;
        RoaringBitmap partitions = new RoaringBitmap();
        input.onWorkers().forEach(map -> partitions.add(map.partition()));
        int unreadable =
                channel < 0 ? ReadFailed.NONE : input.onWorkers().get(channel).partition();
        String message = Failures.describe(cause);
        Verdict verdict = TaskWaits.get(
                executor.driver.report(new ReadFailed(input.shuffleId(), partitions, unreadable, message)), task);
        if (verdict == Verdict.NOT_LOST) {
            return new IOException(message, cause);
        }
        // Given the location of a status, Spark would drop every map output on the workers.
        BlockManagerId location =
                verdict == Verdict.DROPPED ? null : MapLocations.ofLost(input.shuffleId(), Option.empty());
        int mapIndex = channel < 0 ? -1 : input.onWorkers().get(channel).index();
        long mapId = channel < 0 ? -1 : MapLocations.mapIdOf(unreadable);
        return new FetchFailedException(
                location, input.shuffleId(), mapId, mapIndex, input.startReducer(), message, cause);
    }

    synchronized void close() throws IOException {
        isClosed = true;
        recycleFrame();
        reader.close();
        available.release();
        large.close();
    }
}
