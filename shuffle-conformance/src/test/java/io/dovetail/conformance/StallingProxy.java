package io.dovetail.conformance;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Stands before a worker, and stops passing a connection's bytes in one direction once it has carried a megabyte. */
final class StallingProxy implements AutoCloseable {
    enum Direction {
        TO_WORKER,
        FROM_WORKER
    }

    private static final long STALL_AFTER_BYTES = 1 << 20;

    private final ServerSocket server = new ServerSocket(0, 50, InetAddress.getByName("127.0.0.1"));
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Queue<Socket> sockets = new ConcurrentLinkedQueue<>();
    private final CountDownLatch resumed = new CountDownLatch(1);
    private volatile boolean stalled;

    StallingProxy(int workerPort, Direction stalling) throws IOException {
        threads.submit(() -> {
            while (true) {
                Socket client = server.accept();
                sockets.add(client);
                Socket worker = new Socket(server.getInetAddress(), workerPort);
                sockets.add(worker);
                threads.submit(() -> pass(client, worker, stalling == Direction.TO_WORKER));
                threads.submit(() -> pass(worker, client, stalling == Direction.FROM_WORKER));
            }
        });
    }

    String address() {
        return "127.0.0.1:" + server.getLocalPort();
    }

    boolean hasStalled() {
        return stalled;
    }

    void resume() {
        resumed.countDown();
    }

    private long pass(Socket from, Socket to, boolean stalls) throws IOException, InterruptedException {
        long passed = 0;
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[64 << 10];
            for (int length; (length = from.getInputStream().read(buffer)) >= 0; passed += length) {
                if (stalls && passed > STALL_AFTER_BYTES) {
                    stalled = true;
                    resumed.await();
                }
                to.getOutputStream().write(buffer, 0, length);
            }
        }
        return passed;
    }

    @Override
    public void close() throws IOException {
        server.close();
        threads.shutdownNow();
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
