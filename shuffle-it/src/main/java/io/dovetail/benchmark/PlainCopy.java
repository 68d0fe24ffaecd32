package io.dovetail.benchmark;

import com.google.common.base.Verify;
import com.google.common.io.Closer;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;

/** The least that any worker must do: socket to file, and file to socket, with no protocol and no checksum. */
final class PlainCopy {
    private static final int BUFFER_BYTES = 1 << 20;

    private interface End {
        void use(SocketChannel socket, int stream) throws IOException;
    }

    private PlainCopy() {}

    /** Sends each list of frames to its own file, all at once, and returns the seconds. The frames are not consumed. */
    static double write(List<List<ByteBuf>> streams, Path folder) throws Exception {
        return connect(
                streams.size(),
                (socket, stream) -> send(streams.get(stream), socket),
                (socket, stream) -> store(socket, folder.resolve("" + stream)));
    }

    static double read(int streams, Path folder) throws Exception {
        return connect(
                streams,
                (socket, stream) -> serve(folder.resolve("" + stream), socket),
                (socket, stream) -> drain(socket, Files.size(folder.resolve("" + stream))));
    }

    private static double connect(int streams, End sender, End receiver) throws Exception {
        try (Closer closer = Closer.create()) {
            ServerSocketChannel server = closer.register(ServerSocketChannel.open());
            server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            List<SocketChannel> ends = new ArrayList<>();
            for (int stream = 0; stream < streams; stream++) {
                ends.add(closer.register(SocketChannel.open(server.getLocalAddress())));
                ends.add(closer.register(server.accept()));
            }
            return Tasks.run(ends.size(), ends.size(), end -> {
                (end % 2 == 0 ? sender : receiver).use(ends.get(end), end / 2);
                ends.get(end).shutdownOutput();
            });
        }
    }

    private static void send(List<ByteBuf> frames, SocketChannel socket) throws IOException {
        for (ByteBuf frame : frames) {
            writeFully(frame.nioBuffer(), socket);
        }
    }

    private static void store(SocketChannel socket, Path path) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocateDirect(BUFFER_BYTES);
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            while (socket.read(buffer.clear()) >= 0) {
                writeFully(buffer.flip(), file);
            }
        }
    }

    private static void serve(Path path, SocketChannel socket) throws IOException {
        try (FileChannel file = FileChannel.open(path)) {
            long size = file.size();
            for (long at = 0; at < size; ) {
                at += file.transferTo(at, size - at, socket);
            }
        }
    }

    private static void drain(SocketChannel socket, long expected) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocateDirect(BUFFER_BYTES);
        long received = 0;
        while (socket.read(buffer.clear()) >= 0) {
            received += buffer.position();
        }
        Verify.verify(received == expected, "The plain copy lost bytes");
    }

    private static void writeFully(ByteBuffer bytes, WritableByteChannel target) throws IOException {
        while (bytes.hasRemaining()) {
            target.write(bytes);
        }
    }
}
