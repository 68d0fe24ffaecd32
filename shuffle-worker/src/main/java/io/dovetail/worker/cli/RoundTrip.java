package io.dovetail.worker.cli;

import static io.dovetail.worker.cli.ConnectivityCheck.await;

import io.dovetail.api.Endpoint;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.Block;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ReadEvent;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.SubpartitionRange;
import io.dovetail.api.net.Transport;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.WriteMessages.Abort;
import io.netty.buffer.ByteBuf;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;

/** Writes and reads back one random partition in a new epoch, with the classes that tasks use. Its methods block. */
final class RoundTrip implements AutoCloseable {
    static final int BYTES = 16 * Block.MAX_CONTENT_BYTES;

    /** The lease frees the data if this process is killed before it deletes the partition. */
    private static final long LEASE_MILLIS = 60_000;

    private static final long WAIT_MILLIS = 3_000;
    private static final int PARTITION = 0;

    private final ShuffleClient client;
    private final Endpoint worker;
    private final JobDescriptor job;
    private final byte[] content = new byte[BYTES];
    private volatile CompletableFuture<Void> available = new CompletableFuture<>();

    /** The job has no fallback workers, so no other worker can hide a failure of this one. */
    RoundTrip(ShuffleClient client, Endpoint worker, long epoch) {
        this.client = client;
        this.worker = worker;
        this.job = new JobDescriptor(epoch, 1, Codec.NONE, LEASE_MILLIS, WAIT_MILLIS, List.of(worker), List.of());
        ThreadLocalRandom.current().nextBytes(content);
    }

    void write() {
        BlockEncoder encoder = new BlockEncoder(job.epoch(), PARTITION, job.codec());
        PartitionSpec spec = new PartitionSpec(PARTITION, 0, 1, new byte[0]);
        try (PartitionWriter writer = new PartitionWriter(client, job, spec, job.workers())) {
            writer.start();
            for (int at = 0; at < BYTES; at += Block.MAX_CONTENT_BYTES) {
                ByteBuf frame = Transport.BUFFERS.directBuffer(BlockEncoder.capacityFor(Block.MAX_CONTENT_BYTES));
                encoder.append(frame, 0, false, ByteBuffer.wrap(content, at, Block.MAX_CONTENT_BYTES));
                await(writer.write(frame));
            }
            await(writer.commit(0, new long[] {BYTES}));
        }
    }

    void read() throws IOException {
        ByteArrayOutputStream received = new ByteArrayOutputStream(BYTES);
        try (PartitionReader reader = new PartitionReader(client, 1, () -> available.complete(null))) {
            reader.read(List.of(new SubpartitionRange(0, job, PARTITION, 0, 0, job.workers(), 0)));
            while (next(reader) instanceof ReadEvent.Blocks blocks) {
                try {
                    unpack(blocks, received);
                } finally {
                    reader.recycle(blocks);
                }
            }
        }
        if (!Arrays.equals(received.toByteArray(), content)) {
            throw new IOException("it sent other bytes than were written");
        }
    }

    private ReadEvent next(PartitionReader reader) throws IOException {
        while (true) {
            available = new CompletableFuture<>();
            ReadEvent event = reader.poll();
            if (event != null) {
                return event;
            }
            await(available);
        }
    }

    private static void unpack(ReadEvent.Blocks blocks, ByteArrayOutputStream out) throws IOException {
        byte[] block = new byte[Block.MAX_CONTENT_BYTES];
        for (int i = 0, at = 0; i < blocks.channels().length; i++, at += Block.length(blocks.bytes(), at)) {
            Block.decode(blocks.bytes(), at, block);
            out.write(block, 0, Block.contentLength(blocks.bytes(), at));
        }
    }

    /** Deletes the partition. */
    @Override
    public void close() {
        await(client.loop().submit(() -> client.call(worker, new Abort(job.epoch(), PARTITION, ""), Done.class)));
    }
}
