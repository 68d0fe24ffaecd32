package io.dovetail.benchmark;

import com.google.common.base.Stopwatch;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** One end of a bare TCP connection that copies from memory to memory: what a link can do at best. */
final class PlainPeer implements AutoCloseable {
    private static final int PORT = 7000;

    private final SocketChannel socket;
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);

    private PlainPeer(SocketChannel socket) throws IOException {
        this.socket = socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    /** The far end, which prints a line once it listens. */
    public static void main(String[] none) throws IOException {
        try (ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(PORT))) {
            System.out.println("listening");
            while (true) {
                try (PlainPeer peer = new PlainPeer(server.accept())) {
                    peer.serve();
                } catch (EOFException e) {
                    System.out.println("the client has left");
                }
            }
        }
    }

    static PlainPeer connect(String address) throws IOException {
        return new PlainPeer(SocketChannel.open(new InetSocketAddress(address, PORT)));
    }

    private void serve() throws IOException {
        while (true) {
            receive(2 * Long.BYTES);
            long incoming = buffer.getLong(0);
            long outgoing = buffer.getLong(Long.BYTES);
            receive(incoming);
            send(outgoing);
        }
    }

    /** Sends bytes, then receives some, and returns the seconds. */
    double exchange(long outgoing, long incoming) throws IOException {
        Stopwatch monitored = Stopwatch.createStarted();
        buffer.clear().putLong(outgoing).putLong(incoming);
        send(2 * Long.BYTES);
        send(outgoing);
        receive(incoming);
        return Samples.seconds(monitored);
    }

    private void send(long bytes) throws IOException {
        for (long left = bytes; left > 0; ) {
            left -= socket.write(buffer.clear().limit((int) Math.min(left, buffer.capacity())));
        }
    }

    private void receive(long bytes) throws IOException {
        for (long left = bytes; left > 0; left -= buffer.position()) {
            buffer.clear().limit((int) Math.min(left, buffer.capacity()));
            while (buffer.hasRemaining()) {
                if (socket.read(buffer) < 0) {
                    throw new EOFException();
                }
            }
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
