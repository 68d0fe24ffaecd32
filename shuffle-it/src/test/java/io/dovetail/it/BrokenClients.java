package io.dovetail.it;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.ReadMessages.Mode;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.Hello;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.api.wire.WriteMessages.Reserve;
import io.dovetail.testing.WorkerProcess;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.roaringbitmap.RoaringBitmap;

/** Clients that misuse one worker of the test in every way that holds memory. Their sockets stay open until the end. */
final class BrokenClients implements AutoCloseable {
    private static final long EPOCH = 0xBAD;
    private static final int TIMEOUT_MILLIS = 60_000;
    private static final int MAX_STREAMS = 16_384;
    private static final int BATCH = 100;
    private static final int WELCOME = 2;
    private static final int READ = 32;
    private static final int HEARTBEAT = 48;
    private static final byte[] GREETING = {'D', 'V', 'T', 'L', 0, Protocol.VERSION};

    private final WorkerProcess worker;
    private final Random random = new Random(1);
    private final Deque<Socket> sockets = new ArrayDeque<>();
    private int nextPartition = 1;

    /** Stores a partition that is larger than a socket's buffers, for readers to ask for. */
    BrokenClients(WorkerProcess worker) throws Exception {
        this.worker = worker;
        List<Endpoint> at = List.of(Endpoint.of("127.0.0.1", worker.port()));
        JobDescriptor job = new JobDescriptor(EPOCH, 1, Codec.NONE, 600_000, 30_000, at, List.of());
        try (ShuffleClient client = new ShuffleClient(new SocketNetwork("bait"), new MemoryBudget(0, 1));
                PartitionWriter writer = new PartitionWriter(client, job, spec(0), at)) {
            writer.start();
            BlockEncoder encoder = new BlockEncoder(EPOCH, 0, Codec.NONE);
            for (int i = 0; i < 32; i++) {
                ByteBuf frame = Unpooled.buffer(Protocol.MAX_BLOCKS_BYTES);
                // Blocks of two subpartitions in turn are too small to be sent from the file, so a read takes memory.
                for (int block = 0; block < 64; block++) {
                    encoder.append(frame, block % 2, false, ByteBuffer.allocate(block % 2 == 0 ? 15_000 : 1));
                }
                writer.write(frame).get(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
            }
            writer.commit(0, new long[2]).get(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private static PartitionSpec spec(int partition) {
        return new PartitionSpec(partition, 1, 2, new byte[0]);
    }

    /** Asks for over 300 MB, were all of it granted. */
    void sendWave() throws IOException {
        Read read = new Read(EPOCH, Mode.FAST, List.of(new Selection(RoaringBitmap.bitmapOf(0), 0, 0)), Map.of());
        for (int i = 0; i < 12; i++) {
            byte[] noise = new byte[1 + random.nextInt(100)];
            random.nextBytes(noise);
            send(connect(worker.port()), noise);
            sendAsClient(noise);
            sendAsClient(sealed(i % 2 == 0 ? HEARTBEAT : READ, noise));
            sendAsClient(header(HEARTBEAT, Protocol.MAX_MESSAGE_BYTES + 1));
            // Takes credit for writing, and never uses it.
            sendAsClient(
                    frames(1, stream -> new Open(EPOCH, 600_000, spec(nextPartition++), 0, 0)),
                    Bytes.concat(Collections.nCopies(8, frames(1, stream -> new Reserve(Protocol.MAX_BLOCKS_BYTES)))
                            .toArray(byte[][]::new)));
            // Asks for blocks, and never reads them.
            sendAsClient(frames(4, stream -> read), frames(4, stream -> new Credit(Integer.MAX_VALUE)));
        }
        sendAsClient(frames(MAX_STREAMS + 1, stream -> read));
        sendAsClient(frames(100_000, stream -> new Locate(EPOCH, 0, new RoaringBitmap(), new RoaringBitmap())));
        for (int i = 0; i < 24; i++) {
            sendAsClient(header(HEARTBEAT, Protocol.MAX_MESSAGE_BYTES), new byte[100_000]);
        }
        for (int i = 0; i < 300; i++) {
            send(connect(worker.httpPort()), ("GET /health HTTP/1.1\r\na: " + "a".repeat(8_000)).getBytes(UTF_8));
        }
    }

    /** Opens connections that authenticate and then say nothing, until one is refused or there are {@code most}. */
    void fillConnections(int most) throws IOException {
        boolean areWelcome = true;
        for (int opened = 0; opened < most && areWelcome; opened += BATCH) {
            List<Socket> batch = new ArrayList<>();
            while (batch.size() < BATCH) {
                batch.add(greet());
            }
            for (Socket socket : batch) {
                areWelcome &= isWelcome(socket);
            }
        }
    }

    /** Opens connections that never say a word. */
    void addUnauthenticated(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            connect(worker.port());
        }
    }

    void closeNewest(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            sockets.removeLast().close();
        }
    }

    private Socket connect(int port) throws IOException {
        Socket socket = new Socket(Proxy.NO_PROXY);
        sockets.add(socket);
        socket.setReceiveBufferSize(4096);
        socket.setSoTimeout(TIMEOUT_MILLIS);
        socket.connect(new InetSocketAddress("127.0.0.1", port), TIMEOUT_MILLIS);
        return socket;
    }

    private Socket greet() throws IOException {
        Socket socket = connect(worker.port());
        send(socket, Bytes.concat(GREETING, ByteBufUtil.getBytes(Protocol.encode(0, new Hello("", Capability.ALL)))));
        return socket;
    }

    private static boolean isWelcome(Socket socket) throws IOException {
        byte[] answer = socket.getInputStream().readNBytes(GREETING.length + Protocol.HEADER_BYTES);
        return answer.length > GREETING.length + 8 && answer[GREETING.length + 8] == WELCOME;
    }

    private void sendAsClient(byte[]... parts) throws IOException {
        send(greet(), Bytes.concat(parts));
    }

    private static void send(Socket socket, byte[] bytes) throws IOException {
        try {
            socket.getOutputStream().write(bytes);
        } catch (SocketException hungUp) {
            socket.close();
        }
    }

    /** One message on each of the streams 1 to {@code count}. */
    private static byte[] frames(int count, IntFunction<Message> message) {
        ByteBuf all = Unpooled.buffer();
        IntStream.rangeClosed(1, count).forEach(id -> all.writeBytes(Protocol.encode(id, message.apply(id))));
        return ByteBufUtil.getBytes(all);
    }

    private static byte[] header(int type, int length) {
        return ByteBufUtil.getBytes(
                Unpooled.buffer().writeInt(0).writeInt(1).writeByte(type).writeMedium(length));
    }

    private static byte[] sealed(int type, byte[] body) {
        ByteBuf frame = Unpooled.wrappedBuffer(Bytes.concat(header(type, body.length), body));
        return frame.setInt(0, Encoders.checksum(frame, 4, frame.writerIndex() - 4))
                .array();
    }

    @Override
    public void close() throws IOException {
        closeNewest(sockets.size());
    }
}
