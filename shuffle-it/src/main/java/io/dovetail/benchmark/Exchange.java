package io.dovetail.benchmark;

import com.google.common.base.Verify;
import com.google.common.primitives.Ints;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.Block;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ReadEvent;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.SubpartitionRange;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.net.Transport;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.api.wire.Protocol;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;

/** One all-to-all exchange of uncompressed table data with a worker, through the client alone. */
final class Exchange {
    private static final int FRAME_BYTES = Protocol.MAX_BLOCKS_BYTES;
    private static final int MEMORY_BYTES = 24 << 20;
    private static final long WAIT_MILLIS = 60_000;

    private interface FrameSink {
        void accept(ByteBuf frame) throws InterruptedException, ExecutionException;
    }

    private final ShuffleClient client;
    private final JobDescriptor job;
    private final int consumers;
    private final int sliceBytes;
    private final byte[] content;

    /** Each producer writes {@code sliceBytes} for each consumer. */
    Exchange(ShuffleClient client, int port, int consumers, int sliceBytes) {
        this(client, Endpoint.of("127.0.0.1", port), consumers, sliceBytes);
    }

    Exchange(ShuffleClient client, Endpoint worker, int consumers, int sliceBytes) {
        this(
                client,
                new JobDescriptor(
                        Ids.random(),
                        1,
                        Codec.NONE,
                        Duration.ofDays(1).toMillis(),
                        WAIT_MILLIS,
                        List.of(worker),
                        List.of()),
                consumers,
                sliceBytes);
    }

    Exchange(ShuffleClient client, JobDescriptor job, int consumers, int sliceBytes) {
        this.client = client;
        this.job = job;
        this.consumers = consumers;
        this.sliceBytes = sliceBytes;
        this.content = new byte[Math.min(sliceBytes, Block.MAX_CONTENT_BYTES)];
        TableData.fill(content, 0, 0);
    }

    /** With about the memory that a TaskManager's client has. */
    static ShuffleClient newClient(int slots) {
        return newClient(slots, ClientTls.OFF);
    }

    static ShuffleClient newClient(int slots, ClientTls tls) {
        return new ShuffleClient(new SocketNetwork("benchmark", tls), new MemoryBudget(MEMORY_BYTES, slots));
    }

    PartitionSpec spec(int producer, long result) {
        return new PartitionSpec(producer, result, consumers, Ints.toByteArray(producer));
    }

    /** Returns the committed writer, whose {@code abort} deletes the partition. */
    PartitionWriter write(PartitionSpec spec) throws InterruptedException, ExecutionException {
        PartitionWriter writer = open(spec);
        encode(spec.number(), frame -> writer.write(frame).get());
        return commit(writer);
    }

    /** Takes over frames that {@link #encode(int)} made. */
    PartitionWriter write(PartitionSpec spec, List<ByteBuf> frames) throws InterruptedException, ExecutionException {
        PartitionWriter writer = open(spec);
        for (ByteBuf frame : frames) {
            writer.write(frame).get();
        }
        return commit(writer);
    }

    List<ByteBuf> encode(int producer) throws InterruptedException, ExecutionException {
        List<ByteBuf> frames = new ArrayList<>();
        encode(producer, frames::add);
        return frames;
    }

    private void encode(int producer, FrameSink sink) throws InterruptedException, ExecutionException {
        BlockEncoder encoder = new BlockEncoder(job.epoch(), producer, Codec.NONE);
        int room = BlockEncoder.capacityFor(content.length);
        int frameBytes = (int) Math.min(FRAME_BYTES, room + (long) consumers * (sliceBytes + Block.HEADER_BYTES));
        ByteBuf frame = Transport.BUFFERS.directBuffer(frameBytes);
        for (int consumer = 0; consumer < consumers; consumer++) {
            for (int left = sliceBytes; left > 0; left -= content.length) {
                if (frame.writableBytes() < room) {
                    sink.accept(frame);
                    frame = Transport.BUFFERS.directBuffer(frameBytes);
                }
                encoder.append(frame, consumer, false, ByteBuffer.wrap(content, 0, Math.min(left, content.length)));
            }
        }
        sink.accept(frame);
    }

    private PartitionWriter open(PartitionSpec spec) {
        PartitionWriter writer = new PartitionWriter(client, job, spec, job.workers());
        writer.expectOneConsumerPerSubpartition();
        writer.start();
        return writer;
    }

    private PartitionWriter commit(PartitionWriter writer) throws InterruptedException, ExecutionException {
        long[] sizes = new long[consumers];
        Arrays.fill(sizes, sliceBytes);
        writer.commit(0, sizes).get();
        return writer;
    }

    /** Reads one consumer's slice of a run of producers. The client checks each block's checksum and order. */
    void read(int consumer, int firstProducer, int producers) throws IOException, InterruptedException {
        Semaphore available = new Semaphore(0);
        long[] received = new long[producers];
        try (PartitionReader reader = new PartitionReader(client, producers, available::release)) {
            reader.read(IntStream.range(0, producers)
                    .mapToObj(channel -> new SubpartitionRange(
                            channel, job, firstProducer + channel, consumer, consumer, job.workers(), 0))
                    .toList());
            for (int open = producers; open > 0; ) {
                ReadEvent delivery = reader.poll();
                if (delivery instanceof ReadEvent.Blocks blocks) {
                    count(blocks, consumer, firstProducer, received);
                    reader.recycle(blocks);
                } else if (delivery instanceof ReadEvent.Ended ended) {
                    open -= ended.channels().length;
                } else {
                    available.acquire();
                }
            }
        }
        Verify.verify(Arrays.stream(received).allMatch(bytes -> bytes == sliceBytes), "A slice has the wrong length");
    }

    private static void count(ReadEvent.Blocks blocks, int consumer, int firstProducer, long[] received) {
        ByteBuf bytes = blocks.bytes();
        int at = bytes.readerIndex();
        for (int channel : blocks.channels()) {
            Verify.verify(
                    Block.subpartition(bytes, at) == consumer && Block.partition(bytes, at) == firstProducer + channel,
                    "A block came on the wrong channel");
            received[channel] += Block.contentLength(bytes, at);
            at += Block.length(bytes, at);
        }
    }
}
