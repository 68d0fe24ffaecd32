package io.dovetail.it.console;

import io.dovetail.api.Endpoint;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.block.Block;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.net.Transport;
import io.dovetail.api.wire.BucketMessages.BucketOrder;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.ClusterMessages.Cursor;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ClusterMessages.PollResponse;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.SessionMessages.Done;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** Does to workers what a job would do, without the time that Flink takes to start. */
final class Client implements AutoCloseable {
    private static final long LEASE_MILLIS = 600_000;

    private final ShuffleClient client;
    private final long epoch;

    Client() {
        client = new ShuffleClient(new SocketNetwork("test"), new MemoryBudget(8 << 20, 1));
        epoch = 7;
    }

    Client(Key key) {
        Credentials credentials = Credentials.of(List.of(key), "the test");
        client = new ShuffleClient(new SocketNetwork("test"), new MemoryBudget(8 << 20, 1), credentials);
        epoch = key.principal().newEpoch();
    }

    WorkerInfo poll(int port) {
        return call(port, new Poll(Cursor.START, false), PollResponse.class).info();
    }

    /** Names the workers on these data ports to each other, once, as a shuffle master does. */
    void introduce(int... ports) {
        List<KnownWorker> workers = new ArrayList<>();
        for (int port : ports) {
            workers.add(new KnownWorker(poll(port).id(), at(port), 0));
        }
        for (int port : ports) {
            call(port, new AnnouncePeers(workers), Done.class);
        }
    }

    /** Commits an uncompressed partition of 1 MiB. */
    void store(int port, int partition) {
        int bytes = 1 << 20;
        JobDescriptor job = new JobDescriptor(epoch, 1, Codec.NONE, LEASE_MILLIS, 30_000, List.of(at(port)), List.of());
        BlockEncoder encoder = new BlockEncoder(epoch, partition, Codec.NONE);
        PartitionSpec spec = new PartitionSpec(partition, 0, 1, new byte[0]);
        try (PartitionWriter writer = new PartitionWriter(client, job, spec, job.workers())) {
            writer.start();
            for (int written = 0; written < bytes; written += Block.MAX_CONTENT_BYTES) {
                ByteBuf frame = Transport.BUFFERS.directBuffer(BlockEncoder.capacityFor(Block.MAX_CONTENT_BYTES));
                encoder.append(frame, 0, false, ByteBuffer.allocate(Block.MAX_CONTENT_BYTES));
                writer.write(frame).join();
            }
            writer.commit(0, new long[] {bytes}).join();
        }
    }

    /** Has the worker upload what it stores and will store, as for {@code dovetail.backup}. */
    void orderBackup(int port) {
        RoaringBitmap none = new RoaringBitmap();
        Lease lease = new Lease(
                epoch, 0, 1, LEASE_MILLIS, true, LivePartitions.all(), List.of(), JobWorkerList.UNCHANGED, 1, none);
        BucketOrder order = new BucketOrder(epoch, 0, true, none, 0);
        call(port, new Heartbeat(List.of(lease), List.of(), List.of(), List.of(order)), HeartbeatResponse.class);
    }

    private <T extends Message> T call(int port, Message request, Class<T> answer) {
        return client.loop()
                .submit(() -> client.call(at(port), request, answer))
                .join();
    }

    private static Endpoint at(int port) {
        return Endpoint.of("127.0.0.1", port);
    }

    @Override
    public void close() {
        client.close();
    }
}
