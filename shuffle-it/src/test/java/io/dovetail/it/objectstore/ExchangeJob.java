package io.dovetail.it.objectstore;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Streams;
import com.google.common.primitives.Ints;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.block.Block;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ReadEvent;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.SubpartitionRange;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.net.Transport;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.ShuffleCoordinator;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.LostPartition;
import io.dovetail.master.core.model.PartitionLocation;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** A job without an engine: the real master, writers and readers, on data that each reader checks byte by byte. */
final class ExchangeJob implements AutoCloseable {
    private static final int TASKS_AT_ONCE = 4;
    private static final int FRAME_BYTES = 512 * 1024;

    /** Each block's content is a stretch of this. */
    private static final byte[] NOISE = new byte[1 << 20];

    static {
        new Random(0).nextBytes(NOISE);
    }

    /** Each spill has {@code blocksPerSlice} blocks for each subpartition, after one for all if it broadcasts. */
    record Shape(int producers, int subpartitions, int spills, int blocksPerSlice, int blockBytes, boolean broadcasts) {
        long bytes() {
            return (long) producers * spills * subpartitions * blocksPerSlice * blockBytes;
        }

        int blocksPerSpill() {
            return subpartitions * blocksPerSlice + (broadcasts ? 1 : 0);
        }

        int subpartitionOf(int block) {
            int inSpill = block % blocksPerSpill() - (broadcasts ? 1 : 0);
            return inSpill < 0 ? Block.BROADCAST : inSpill / blocksPerSlice;
        }

        /** Returns the first block at or after {@code from} that a reader of these subpartitions gets. */
        int nextFor(int from, int first, int last) {
            int spillStart = from - from % blocksPerSpill();
            int subpartition = subpartitionOf(from);
            if (subpartition > last) {
                return nextFor(spillStart + blocksPerSpill(), first, last);
            }
            return subpartition == Block.BROADCAST || subpartition >= first
                    ? from
                    : spillStart + (broadcasts ? 1 : 0) + first * blocksPerSlice;
        }
    }

    final ShuffleClient client;
    final JobCoordinator job;
    final List<PartitionLocation> partitions = Collections.synchronizedList(new ArrayList<>());
    final List<LostPartition> lost = new CopyOnWriteArrayList<>();

    private final Shape shape;
    private final ShuffleCoordinator master;

    ExchangeJob(int port, Shape shape, boolean backsUp) {
        this(port, shape, backsUp, Credentials.NONE, Principal.ANYONE);
    }

    ExchangeJob(int port, Shape shape, boolean backsUp, Credentials credentials, Principal principal) {
        this.shape = shape;
        client = new ShuffleClient(new SocketNetwork("test"), new MemoryBudget(16 << 20, TASKS_AT_ONCE), credentials);
        master = new ShuffleCoordinator(client, WorkerAddress.parseList("127.0.0.1:" + port));
        master.start();
        job = master.register(
                principal.createEpoch(), new JobSettings(1, Codec.NONE, 600_000, 30_000, backsUp), gone -> {
                    lost.addAll(gone);
                    return completedFuture(null);
                });
    }

    void produce() throws Exception {
        runTasks(shape.producers, producer -> {
            write(job.place(producer, () -> Ints.toByteArray(producer), shape.producers)
                    .get());
        });
    }

    /** Runs a consumer for each {@code width} subpartitions, in order and a few at a time, as a scheduler does. */
    void consume(int width) throws Exception {
        runTasks(shape.subpartitions / width, consumer -> read(consumer * width, (consumer + 1) * width - 1));
    }

    void finish() {
        job.releaseAll();
        job.end();
    }

    private interface Task {
        void run(int index) throws Exception;
    }

    private static void runTasks(int count, Task task) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(TASKS_AT_ONCE);
        try {
            List<Future<Void>> tasks = IntStream.range(0, count)
                    .mapToObj(index -> threads.<Void>submit(() -> {
                        task.run(index);
                        return null;
                    }))
                    .toList();
            for (Future<Void> each : tasks) {
                each.get(1, TimeUnit.MINUTES);
            }
        } finally {
            threads.shutdownNow();
        }
    }

    private ByteBuffer contentOf(int partition, int block) {
        return ByteBuffer.wrap(
                NOISE, Math.floorMod(partition * 7919 + block * 31, NOISE.length - shape.blockBytes), shape.blockBytes);
    }

    private void write(PartitionLocation at) throws Exception {
        BlockEncoder encoder = new BlockEncoder(at.job().epoch(), at.number(), Codec.NONE);
        PartitionSpec spec = new PartitionSpec(at.number(), 0, shape.subpartitions, at.name());
        try (PartitionWriter writer = new PartitionWriter(client, at.job(), spec, at.planned())) {
            writer.start();
            for (int block = 0, end = shape.spills * shape.blocksPerSpill(); block < end; ) {
                ByteBuf frame = Transport.BUFFERS.directBuffer(FRAME_BYTES);
                for (; block < end && frame.writableBytes() >= BlockEncoder.capacityFor(shape.blockBytes); block++) {
                    encoder.append(frame, shape.subpartitionOf(block), false, contentOf(at.number(), block));
                }
                writer.write(frame).get();
            }
            writer.commit(0, new long[shape.subpartitions]).get();
        }
        partitions.add(at);
    }

    private void read(int first, int last) throws Exception {
        List<PartitionLocation> inputs = List.copyOf(partitions);
        int[] next = new int[inputs.size()];
        byte[] content = new byte[Block.MAX_CONTENT_BYTES];
        Semaphore available = new Semaphore(0);
        try (PartitionReader reader = new PartitionReader(client, inputs.size(), available::release)) {
            reader.read(Streams.mapWithIndex(
                            inputs.stream(),
                            (at, channel) -> new SubpartitionRange(
                                    (int) channel, at.job(), at.number(), first, last, at.planned(), 0))
                    .toList());
            for (int ended = 0; ended < inputs.size(); ) {
                ReadEvent event = reader.poll();
                if (event instanceof ReadEvent.Blocks blocks) {
                    int at = 0;
                    for (int channel : blocks.channels()) {
                        int block = shape.nextFor(next[channel], first, last);
                        Block.decode(blocks.bytes(), at, content);
                        if (!contentOf(inputs.get(channel).number(), block)
                                .equals(ByteBuffer.wrap(content, 0, Block.contentLength(blocks.bytes(), at)))) {
                            throw new AssertionError("Channel " + channel + " got other bytes than its block " + block);
                        }
                        next[channel] = block + 1;
                        at += Block.length(blocks.bytes(), at);
                    }
                    reader.recycle(blocks);
                } else if (event instanceof ReadEvent.Ended end) {
                    ended += end.channels().length;
                } else {
                    available.acquire();
                }
            }
        }
        int blocks = shape.spills * shape.blocksPerSpill();
        assertThat(IntStream.of(next).allMatch(block -> shape.nextFor(block, first, last) >= blocks))
                .as("each channel is complete")
                .isTrue();
    }

    @Override
    public void close() {
        client.close();
    }
}
