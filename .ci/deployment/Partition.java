import io.dovetail.api.Endpoint;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Secret;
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
import io.dovetail.api.tls.PemFile;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Semaphore;
import org.roaringbitmap.RoaringBitmap;

/**
 * Stores a partition on one worker as a task would, or reads it back and compares it.
 *
 * <p>Usage: write|read|lease-and-read NUMBER KIBIBYTES NAME ADDRESS PORT KEYS-FILE CA-FILE
 */
final class Partition {
    private static final int BLOCK_BYTES = 1024;
    private static final long LEASE_MILLIS = 3_600_000;
    private static final long WAIT_MILLIS = 3_000;

    public static void main(String[] args) throws Exception {
        int number = Integer.parseInt(args[1]);
        int blocks = Integer.parseInt(args[2]);
        List<Endpoint> workers = List.of(new Endpoint(args[3], args[4], Integer.parseInt(args[5])));
        String[] line = Files.readAllLines(Path.of(args[6])).get(0).split("=", 2);
        Key key = new Key(line[0], Secret.of(line[1]));
        SocketNetwork network = new SocketNetwork("check", ClientTls.trusting(new PemFile("CA", Path.of(args[7]))));
        long epoch = key.principal().epochOf(number);
        JobDescriptor job = new JobDescriptor(epoch, 1, Codec.NONE, LEASE_MILLIS, WAIT_MILLIS, workers, List.of());
        try (ShuffleClient client =
                new ShuffleClient(network, new MemoryBudget(0, 1), Credentials.boundToAddress(List.of(key), "keys"))) {
            if (args[0].equals("write")) {
                write(client, job, blocks);
            } else {
                if (args[0].equals("lease-and-read")) {
                    lease(client, job);
                }
                read(client, job, blocks);
            }
        }
    }

    private static byte[] content(int block) {
        byte[] bytes = new byte[BLOCK_BYTES];
        new Random(block).nextBytes(bytes);
        return bytes;
    }

    private static void write(ShuffleClient client, JobDescriptor job, int blocks) {
        BlockEncoder encoder = new BlockEncoder(job.epoch(), 0, job.codec());
        PartitionSpec spec = new PartitionSpec(0, 0, 1, new byte[0]);
        try (PartitionWriter writer = new PartitionWriter(client, job, spec, job.workers())) {
            writer.start();
            for (int block = 0; block < blocks; block++) {
                ByteBuf frame = Transport.BUFFERS.directBuffer(BlockEncoder.capacityFor(BLOCK_BYTES));
                encoder.append(frame, 0, false, ByteBuffer.wrap(content(block)));
                writer.write(frame).join();
            }
            writer.commit(0, new long[] {(long) blocks * BLOCK_BYTES}).join();
        }
    }

    /** A worker looks for an epoch in the bucket only once a shuffle master has leased it. */
    private static void lease(ShuffleClient client, JobDescriptor job) {
        Lease lease = new Lease(
                job.epoch(),
                0,
                1,
                LEASE_MILLIS,
                true,
                LivePartitions.all(),
                List.of(),
                JobWorkerList.UNCHANGED,
                1,
                new RoaringBitmap());
        Heartbeat heartbeat = new Heartbeat(List.of(lease), List.of(), List.of());
        client.loop()
                .submit(() -> client.call(job.workers().get(0), heartbeat, HeartbeatResponse.class))
                .join();
    }

    private static void read(ShuffleClient client, JobDescriptor job, int expected) throws Exception {
        Semaphore available = new Semaphore(0);
        byte[] received = new byte[BLOCK_BYTES];
        int count = 0;
        try (PartitionReader reader = new PartitionReader(client, 1, available::release)) {
            reader.read(List.of(new SubpartitionRange(0, job, 0, 0, 0, job.workers(), 0)));
            while (count < expected) {
                ReadEvent event = reader.poll();
                if (event == null) {
                    available.acquire();
                    continue;
                }
                if (!(event instanceof ReadEvent.Blocks blocks)) {
                    throw new AssertionError("After " + count + " blocks came " + event);
                }
                for (int i = 0, at = 0; i < blocks.channels().length; i++, at += Block.length(blocks.bytes(), at)) {
                    Block.decode(blocks.bytes(), at, received);
                    if (!Arrays.equals(received, content(count++))) {
                        throw new AssertionError("Block " + count + " differs.");
                    }
                }
                reader.recycle(blocks);
            }
        }
    }
}
