package io.dovetail.flink.task;

import io.dovetail.api.block.Block;
import io.dovetail.api.block.CodecThreads;
import io.dovetail.api.client.PartitionLostException;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.ReadEvent;
import io.dovetail.flink.compat.FlinkAdapter;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.runtime.event.AbstractEvent;
import org.apache.flink.runtime.io.network.api.EndOfPartitionEvent;
import org.apache.flink.runtime.io.network.api.serialization.EventSerializer;
import org.apache.flink.runtime.io.network.buffer.Buffer;
import org.apache.flink.runtime.io.network.buffer.NetworkBuffer;
import org.apache.flink.runtime.io.network.partition.consumer.BufferOrEvent;
import org.apache.flink.runtime.io.network.partition.consumer.InputChannel;
import org.jspecify.annotations.Nullable;

/**
 * Turns a reader's {@link ReadEvent}s into Flink's buffers and events, one at a time, and recycles each after its last
 * block. The buffers are on the heap, so they stay valid even if the gate is closed.
 * The gate synchronizes on this object for every call.
 */
final class BlockDecoder {
    private final PartitionReader reader;
    private final GateChannels channels;
    private final TaskFailures failures;

    private final BlockDecompressor decompressor;

    private @Nullable ReadEvent current;
    private int index;
    private int offset;
    private boolean sentEndOfData;

    BlockDecoder(PartitionReader reader, GateChannels channels, CodecThreads threads, TaskFailures failures) {
        this.decompressor = new BlockDecompressor(threads);
        this.reader = reader;
        this.failures = failures;
        this.channels = channels;
    }

    @Nullable
    BufferOrEvent next() throws IOException {
        if (current == null) {
            current = poll();
            index = 0;
            offset = 0;
        }
        if (current instanceof ReadEvent.Blocks blocks) {
            return nextBlock(blocks);
        }
        return current instanceof ReadEvent.Ended ended ? nextEnd(ended) : null;
    }

    private @Nullable ReadEvent poll() throws IOException {
        try {
            return reader.poll();
        } catch (PartitionLostException e) {
            throw TaskFailures.lost(channels.get(e.channel()).getPartitionId(), e);
        } catch (IOException e) {
            throw failures.ofInput(e);
        }
    }

    private BufferOrEvent nextBlock(ReadEvent.Blocks blocks) throws IOException {
        InputChannel channel = channels.get(blocks.channels()[index]);
        ByteBuf bytes = blocks.bytes();
        int length = Block.contentLength(bytes, offset);
        boolean isEvent = Block.isEvent(bytes, offset);
        MemorySegment memory;
        try {
            memory = decompressor.next(bytes);
        } catch (IOException e) {
            throw TaskFailures.lost(channel.getPartitionId(), e);
        }
        offset += Block.length(bytes, offset);
        if (++index == blocks.channels().length) {
            discard();
        }
        if (isEvent) {
            ByteBuffer serialized = ByteBuffer.wrap(Arrays.copyOf(memory.getArray(), length));
            AbstractEvent event = EventSerializer.fromSerializedEvent(serialized, BlockDecoder.class.getClassLoader());
            decompressor.recycler.recycle(memory);
            return eventOn(channel, event, length);
        }
        Buffer buffer = new NetworkBuffer(memory, decompressor.recycler, Buffer.DataType.DATA_BUFFER, length);
        return new BufferOrEvent(buffer, channel.getChannelInfo(), true, false);
    }

    private BufferOrEvent nextEnd(ReadEvent.Ended ended) throws IOException {
        InputChannel channel = channels.get(ended.channels()[index]);
        EndOfPartitionMark endMark = EndOfPartitionMark.ofMark(ended.endMark());
        int events = FlinkAdapter.closingEventsCounted(
                channel.getConsumedSubpartitionIndexSet().size());
        if (endMark != EndOfPartitionMark.NO_END_OF_DATA && !sentEndOfData) {
            sentEndOfData = true;
            return eventOn(channel, endMark.endOfData(), events * EndOfPartitionMark.END_OF_DATA_BYTES);
        }
        sentEndOfData = false;
        if (++index == ended.channels().length) {
            current = null;
        }
        return eventOn(channel, EndOfPartitionEvent.INSTANCE, events * EndOfPartitionMark.END_OF_PARTITION_BYTES);
    }

    private static BufferOrEvent eventOn(InputChannel channel, AbstractEvent event, int bytes) {
        return new BufferOrEvent(event, false, channel.getChannelInfo(), true, bytes, false);
    }

    boolean hasMore() {
        return current != null || reader.isAvailable();
    }

    /** Returns the current event's memory to the reader. */
    void discard() {
        if (current instanceof ReadEvent.Blocks blocks) {
            decompressor.endFrame();
            reader.recycle(blocks);
        }
        current = null;
    }
}
