package io.dovetail.sim.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Ints;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Principal;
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
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Real writers and readers of small partitions, on one client of a rig. */
public final class Tasks {
    public static final List<WorkerAddress> WORKERS = List.of(new WorkerAddress(Rig.WORKER.ip(), Rig.WORKER.port()));
    public static final int SUBPARTITIONS = 8;

    private static final long LEASE_MILLIS = 600_000;
    public static final long WAIT_MILLIS = 1_000;

    public final ShuffleClient client;

    private final Rig rig;
    private final long epoch;

    public Tasks(Rig rig, long epoch) {
        this(rig, Principal.ADMIN.name(), epoch);
    }

    public Tasks(Rig rig, String name, long epoch) {
        this.client = rig.newClient(name);
        this.rig = rig;
        this.epoch = epoch;
    }

    public static JobDescriptor job(long epoch) {
        return new JobDescriptor(epoch, 1, Codec.LZ4, LEASE_MILLIS, WAIT_MILLIS, List.of(Rig.WORKER), WORKERS);
    }

    public static byte[] nameOf(int partition) {
        return Ints.toByteArray(partition);
    }

    /** Writes two spills with a broadcast between them, in the codec that the partition's number picks. */
    public CompletableFuture<Void> startWriting(int partition) {
        PartitionSpec spec = new PartitionSpec(partition, 1, SUBPARTITIONS, nameOf(partition));
        PartitionWriter writer = new PartitionWriter(client, job(epoch), spec, List.of(Rig.WORKER));
        Codec codec = List.of(Codec.LZ4, Codec.ZSTD, Codec.NONE).get(Math.min(2, partition));
        BlockEncoder encoder = new BlockEncoder(epoch, partition, codec);
        ByteBuf frame = Transport.BUFFERS.directBuffer(BlockEncoder.capacityFor(4096));
        encoder.append(frame, 0, false, UTF_8.encode("row ".repeat(codec == Codec.NONE ? 1 : 150)));
        encoder.append(frame, 1, false, UTF_8.encode("one"));
        encoder.append(frame, Block.BROADCAST, true, UTF_8.encode("all"));
        encoder.append(frame, 0, false, UTF_8.encode("end"));
        writer.start();
        return writer.write(frame).thenCompose(written -> writer.commit(1, new long[SUBPARTITIONS]));
    }

    public void write(int partition) {
        CompletableFuture<Void> committed = startWriting(partition);
        rig.await("a commit", committed::isDone);
        committed.join();
    }

    /** Reads subpartition 0. Completes with the text of all blocks, or with nothing after a declared failure. */
    public CompletableFuture<Optional<String>> startReading(int... partitions) {
        return new Reading(partitions).result;
    }

    public Optional<String> read(int... partitions) {
        CompletableFuture<Optional<String>> result = startReading(partitions);
        rig.await("a reader to end", result::isDone);
        return result.join();
    }

    /** Checks that the worker can still store a partition and read it back. */
    public static void checkWorkerServes(Rig rig, byte[] input) {
        // An input cannot name an epoch that depends on all of its bytes.
        Tasks tasks = new Tasks(rig, Hashing.sha256().hashBytes(input).asLong());
        tasks.write(2);
        Checks.check(tasks.readsBackPartition2(), "The worker no longer serves");
    }

    public boolean readsBackPartition2() {
        return read(2).equals(Optional.of("row allend"));
    }

    private final class Reading {
        final CompletableFuture<Optional<String>> result = new CompletableFuture<>();

        private final int[] partitions;
        private final int[] nextBlocks;
        private final Set<Integer> ended = new HashSet<>();
        private final StringBuilder text = new StringBuilder();
        private final PartitionReader reader;

        Reading(int[] partitions) {
            this.partitions = partitions;
            this.nextBlocks = new int[partitions.length];
            this.reader = new PartitionReader(
                    client, partitions.length, () -> client.loop().execute(this::poll));
            reader.read(IntStream.range(0, partitions.length)
                    .mapToObj(i -> new SubpartitionRange(i, job(epoch), partitions[i], 0, 0, List.of(Rig.WORKER), 0))
                    .toList());
        }

        private void poll() {
            try {
                for (ReadEvent next = reader.poll(); next != null; next = reader.poll()) {
                    if (next instanceof ReadEvent.Blocks blocks) {
                        unpack(blocks);
                    } else if (next instanceof ReadEvent.Ended end) {
                        Arrays.stream(end.channels())
                                .forEach(channel -> Checks.check(ended.add(channel), "A channel ended twice"));
                    }
                }
                if (ended.size() == partitions.length) {
                    finish(Optional.of(text.toString()));
                }
            } catch (IOException e) {
                if (e.getCause() instanceof RuntimeException) {
                    throw new AssertionError(e);
                }
                finish(Optional.empty());
            }
        }

        private void finish(Optional<String> outcome) {
            reader.close();
            result.complete(outcome);
        }

        private void unpack(ReadEvent.Blocks blocks) throws IOException {
            ByteBuf bytes = blocks.bytes();
            try {
                int at = 0;
                for (int channel : blocks.channels()) {
                    Checks.check(
                            Block.isValid(bytes, at, epoch)
                                    && Block.partition(bytes, at) == partitions[channel]
                                    && Block.subpartition(bytes, at) <= 0
                                    && !ended.contains(channel),
                            "A channel got a block that is not its own");
                    Checks.check(Block.number(bytes, at) >= nextBlocks[channel], "A block came twice or late");
                    nextBlocks[channel] = Math.max(Block.number(bytes, at), Block.number(bytes, at) + 1);
                    byte[] content = new byte[Block.contentLength(bytes, at)];
                    Block.decode(bytes, at, content);
                    text.append(new String(content, UTF_8));
                    at += Block.length(bytes, at);
                }
            } finally {
                reader.recycle(blocks);
            }
        }
    }
}
