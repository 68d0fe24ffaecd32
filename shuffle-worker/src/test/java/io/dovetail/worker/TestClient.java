package io.dovetail.worker;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Ints;
import io.dovetail.api.Endpoint;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Credentials;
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
import io.dovetail.api.wire.Message;
import io.dovetail.worker.config.WorkerConfig;
import io.netty.buffer.ByteBuf;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes and reads partitions on real sockets, as a TaskManager would. */
final class TestClient implements AutoCloseable {
    static final long TIMEOUT_SECONDS = 120;

    /** One block's content. */
    record Piece(int subpartition, byte[] content) {}

    final long epoch;
    final ShuffleClient client;
    private long waitMillis = 30_000;
    private boolean expectsOneConsumerEach;

    TestClient(long epoch, long memoryBytes) {
        this(epoch, memoryBytes, ClientTls.OFF);
    }

    TestClient(long epoch, long memoryBytes, ClientTls tls) {
        this(epoch, memoryBytes, tls, Credentials.NONE);
    }

    TestClient(long epoch, long memoryBytes, ClientTls tls, Credentials credentials) {
        this.epoch = epoch;
        this.client = new ShuffleClient(
                new SocketNetwork("dovetail-client", tls), new MemoryBudget(memoryBytes, 1), credentials);
    }

    static WorkerConfig workerIn(Path directory) {
        return WorkerConfig.onFreePorts(directory);
    }

    static Endpoint at(int port) {
        return Endpoint.of("127.0.0.1", port);
    }

    static List<Piece> randomPieces(long seed, int subpartitions, int spills, int bytes) {
        Random random = new Random(seed);
        List<Piece> pieces = new ArrayList<>();
        for (int i = 0; i < spills * subpartitions; i++) {
            byte[] content = new byte[bytes];
            random.nextBytes(content);
            pieces.add(new Piece(i % subpartitions, content));
        }
        return pieces;
    }

    /** Returns the bytes that a consumer of these subpartitions must get. */
    static byte[] slice(List<Piece> pieces, int first, int last) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (Piece piece : pieces) {
            if (piece.subpartition == Block.BROADCAST || (piece.subpartition >= first && piece.subpartition <= last)) {
                bytes.writeBytes(piece.content);
            }
        }
        return bytes.toByteArray();
    }

    /** Shortens the timeout, for a test whose tasks are meant to fail. */
    TestClient withShortWait() {
        waitMillis = 1_000;
        return this;
    }

    void expectOneConsumerPerSubpartition() {
        expectsOneConsumerEach = true;
    }

    JobDescriptor job(int port) {
        return new JobDescriptor(epoch, 1, Codec.LZ4, 600_000, waitMillis, List.of(at(port)), List.of());
    }

    <T extends Message> T call(int port, Message request, Class<T> answer) throws Exception {
        return CompletableFuture.supplyAsync(() -> client.call(at(port), request, answer), client.loop())
                .thenCompose(reply -> reply)
                .get(TIMEOUT_SECONDS, SECONDS);
    }

    PartitionWriter writer(int port, int partition, int subpartitions) {
        PartitionSpec spec = new PartitionSpec(partition, 1, subpartitions, Ints.toByteArray(partition));
        PartitionWriter writer = new PartitionWriter(client, job(port), spec, List.of(at(port)));
        if (expectsOneConsumerEach) {
            writer.expectOneConsumerPerSubpartition();
        }
        writer.start();
        return writer;
    }

    void send(PartitionWriter writer, int partition, List<Piece> pieces) throws Exception {
        BlockEncoder encoder = new BlockEncoder(epoch, partition, Codec.LZ4);
        for (int next = 0; next < pieces.size(); ) {
            ByteBuf frame = Transport.BUFFERS.directBuffer(256 * 1024);
            while (next < pieces.size()
                    && frame.writableBytes() >= BlockEncoder.capacityFor(pieces.get(next).content.length)) {
                Piece piece = pieces.get(next++);
                encoder.append(frame, piece.subpartition, false, ByteBuffer.wrap(piece.content));
            }
            writer.write(frame).get(TIMEOUT_SECONDS, SECONDS);
        }
    }

    void write(int port, int partition, int subpartitions, List<Piece> pieces) throws Exception {
        try (PartitionWriter writer = writer(port, partition, subpartitions)) {
            send(writer, partition, pieces);
            writer.commit(0, new long[subpartitions]).get(TIMEOUT_SECONDS, SECONDS);
        }
    }

    /** Channel i is {@code partitions[i]}. */
    OpenRead startReading(int port, int first, int last, int... partitions) {
        OpenRead consumption = new OpenRead(partitions.length);
        JobDescriptor job = job(port);
        consumption.reader.read(IntStream.range(0, partitions.length)
                .mapToObj(i -> new SubpartitionRange(i, job, partitions[i], first, last, List.of(at(port)), 0))
                .toList());
        return consumption;
    }

    List<byte[]> read(int port, int first, int last, int... partitions) throws Exception {
        return startReading(port, first, last, partitions).finish();
    }

    @Override
    public void close() {
        client.close();
    }

    final class OpenRead {
        private final Semaphore available = new Semaphore(0);
        private final List<ByteArrayOutputStream> channels;
        final PartitionReader reader;

        OpenRead(int count) {
            channels = Stream.generate(ByteArrayOutputStream::new).limit(count).toList();
            reader = new PartitionReader(client, count, available::release);
        }

        List<byte[]> finish() throws Exception {
            try (reader) {
                for (int ended = 0; ended < channels.size(); ) {
                    ReadEvent event = reader.poll();
                    if (event instanceof ReadEvent.Blocks blocks) {
                        unpack(blocks);
                    } else if (event instanceof ReadEvent.Ended end) {
                        ended += end.channels().length;
                    } else {
                        assertThat(available.tryAcquire(TIMEOUT_SECONDS, SECONDS))
                                .as("the reader makes progress")
                                .isTrue();
                    }
                }
            }
            return channels.stream().map(ByteArrayOutputStream::toByteArray).toList();
        }

        private void unpack(ReadEvent.Blocks blocks) throws IOException {
            int at = 0;
            for (int channel : blocks.channels()) {
                byte[] content = new byte[Block.contentLength(blocks.bytes(), at)];
                Block.decode(blocks.bytes(), at, content);
                channels.get(channel).writeBytes(content);
                at += Block.length(blocks.bytes(), at);
            }
            reader.recycle(blocks);
        }
    }
}
