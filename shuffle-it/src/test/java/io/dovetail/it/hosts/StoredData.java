package io.dovetail.it.hosts;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.ClusterInfo;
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
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.net.Transport;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.testing.Launcher.Run;
import io.netty.buffer.ByteBuf;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.Semaphore;

/** Stores partitions and job records on launched workers, as a job would, and reads them back. */
public final class StoredData implements AutoCloseable {
    static final long EPOCH = 7;

    private static final int BLOCKS = 4;

    private final ShuffleClient client = new ShuffleClient(new SocketNetwork("test"), new MemoryBudget(8 << 20, 1));

    void write(Run worker, int partition) {
        BlockEncoder encoder = new BlockEncoder(EPOCH, partition, Codec.NONE);
        PartitionSpec spec = new PartitionSpec(partition, 0, 1, new byte[0]);
        byte[] content = contentOf(partition);
        try (PartitionWriter writer = new PartitionWriter(client, job(worker, 30_000), spec, List.of(at(worker)))) {
            writer.start();
            for (int from = 0; from < content.length; from += Block.MAX_CONTENT_BYTES) {
                ByteBuf frame = Transport.BUFFERS.directBuffer(BlockEncoder.capacityFor(Block.MAX_CONTENT_BYTES));
                encoder.append(frame, 0, false, ByteBuffer.wrap(content, from, Block.MAX_CONTENT_BYTES));
                writer.write(frame).join();
            }
            writer.commit(0, new long[] {content.length}).join();
        }
    }

    /** Reads a partition, waiting for it for at most that long, and compares it with what was written. */
    void verify(Run worker, int partition, long waitMillis) throws IOException, InterruptedException {
        Semaphore available = new Semaphore(0);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (PartitionReader reader = new PartitionReader(client, 1, available::release)) {
            reader.read(List.of(
                    new SubpartitionRange(0, job(worker, waitMillis), partition, 0, 0, List.of(at(worker)), 0)));
            for (ReadEvent event = reader.poll(); !(event instanceof ReadEvent.Ended); event = reader.poll()) {
                if (event instanceof ReadEvent.Blocks blocks) {
                    for (int i = 0, at = 0; i < blocks.channels().length; i++, at += Block.length(blocks.bytes(), at)) {
                        byte[] content = new byte[Block.contentLength(blocks.bytes(), at)];
                        Block.decode(blocks.bytes(), at, content);
                        bytes.writeBytes(content);
                    }
                    reader.recycle(blocks);
                } else {
                    assertThat(available.tryAcquire(60, SECONDS)).isTrue();
                }
            }
        }
        assertThat(bytes.toByteArray()).isEqualTo(contentOf(partition));
    }

    void verify(Run worker, int partition) throws IOException, InterruptedException {
        verify(worker, partition, 30_000);
    }

    /** Stores the record of a finished job with that name. */
    public void record(Run worker, long run, String name) {
        long now = System.currentTimeMillis();
        JobSummary summary = new JobSummary(
                run,
                Ids.format(run).repeat(2),
                name,
                JobState.FINISHED,
                ClusterInfo.of("kubernetes.cluster-id", "test"),
                now - 1_000,
                now,
                0,
                1,
                60_000,
                List.of(run),
                new JobSummary.Totals(0, 0, 0, 0),
                "");
        JobRecord job = new JobRecord(summary, List.of(), List.of(), JobRecord.Snapshots.NONE);
        call(worker, new PutJob(job, OptionalLong.empty()), Done.class);
    }

    /** Opens a partition that already has that many bytes, as one does that moves from another worker. */
    void open(Run worker, int partition, long knownBytes) {
        PartitionSpec spec = new PartitionSpec(partition, 0, 1, new byte[0]);
        call(worker, new Open(EPOCH, 600_000, spec, knownBytes, 0, Open.NO_MERGE_GROUP), Done.class);
    }

    /** Returns what a JobManager places partitions by. */
    WorkerStatus status(Run worker) {
        return call(worker, new Heartbeat(List.of(), List.of(), List.of()), HeartbeatResponse.class)
                .status();
    }

    private static byte[] contentOf(int partition) {
        byte[] content = new byte[BLOCKS * Block.MAX_CONTENT_BYTES];
        new Random(partition).nextBytes(content);
        return content;
    }

    private static JobDescriptor job(Run worker, long waitMillis) {
        return new JobDescriptor(EPOCH, 1, Codec.NONE, 600_000, waitMillis, List.of(at(worker)), List.of());
    }

    private <T extends Message> T call(Run worker, Message request, Class<T> answer) {
        return client.loop()
                .submit(() -> client.call(at(worker), request, answer))
                .join();
    }

    private static Endpoint at(Run worker) {
        return Endpoint.of("127.0.0.1", worker.port());
    }

    @Override
    public void close() {
        client.close();
    }
}
