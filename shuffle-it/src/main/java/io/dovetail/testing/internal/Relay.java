package io.dovetail.testing.internal;

import com.google.common.net.InetAddresses;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Passes connections from one loopback port to another, as a link that can be cut. Safe for all threads. */
final class Relay implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddresses.forString("127.0.0.1");
    private static final int BUFFER_BYTES = 64 * 1024;

    private enum State {
        OPEN,
        SILENT,
        REFUSING
    }

    private final ServerSocket server;
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool(
            new ThreadFactoryBuilder().setDaemon(true).setNameFormat("relay-%d").build());
    private State state = State.OPEN;

    /** Connections wait until {@link #leadTo}, so that a worker can be told the address before it has a port. */
    Relay() {
        try {
            server = new ServerSocket(0, 0, LOOPBACK);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String address() {
        return LOOPBACK.getHostAddress() + ":" + port();
    }

    int port() {
        return server.getLocalPort();
    }

    void leadTo(int port) {
        threads.execute(() -> {
            try {
                while (true) {
                    Socket near = server.accept();
                    threads.execute(() -> serve(near, port));
                }
            } catch (IOException e) {
                if (!server.isClosed()) {
                    throw new UncheckedIOException(e);
                }
            }
        });
    }

    /**
     * Passes nothing on, and tells neither end. What was sent meanwhile arrives after {@link #restore}, as with TCP.
     */
    void silence() {
        change(State.SILENT);
    }

    /** Closes all connections, and each new one at once. */
    void refuse() {
        change(State.REFUSING);
        sockets.forEach(Relay::closeOrThrow);
    }

    void restore() {
        change(State.OPEN);
    }

    private synchronized void change(State next) {
        state = next;
        notifyAll();
    }

    /** Waits out a silence, and returns whether the link is open then. */
    private synchronized boolean awaitOpen() {
        try {
            while (state == State.SILENT) {
                wait();
            }
            return state == State.OPEN;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private void serve(Socket near, int port) {
        Socket far = new Socket();
        sockets.add(near);
        sockets.add(far);
        try (near;
                far) {
            if (awaitOpen()) {
                far.connect(new InetSocketAddress(LOOPBACK, port));
                near.setTcpNoDelay(true);
                far.setTcpNoDelay(true);
                threads.execute(() -> pass(far, near));
                pass(near, far);
            }
        } catch (IOException workerIsDown) {
            // The client sees its connection closed.
        } finally {
            sockets.remove(near);
            sockets.remove(far);
        }
    }

    private void pass(Socket from, Socket to) {
        byte[] bytes = new byte[BUFFER_BYTES];
        try {
            for (int count = from.getInputStream().read(bytes);
                    count >= 0 && awaitOpen();
                    count = from.getInputStream().read(bytes)) {
                to.getOutputStream().write(bytes, 0, count);
            }
        } catch (IOException connectionEnded) {
            // The other end is closed below.
        }
        awaitOpen();
        closeOrThrow(from);
        closeOrThrow(to);
    }

    private static void closeOrThrow(Closeable socket) {
        try {
            socket.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Its threads end with their sockets. */
    @Override
    public void close() {
        closeOrThrow(server);
        refuse();
    }
}
