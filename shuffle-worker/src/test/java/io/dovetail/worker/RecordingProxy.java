package io.dovetail.worker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Forwards connections to a worker of the test, and records the bytes of both directions. */
final class RecordingProxy implements AutoCloseable {
    private final ServerSocket server = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ByteArrayOutputStream recorded = new ByteArrayOutputStream();
    private volatile int target;

    RecordingProxy(Worker worker) throws IOException {
        this();
        forwardTo(worker);
    }

    /** Starts without a target, for a worker that must know the port before it starts. */
    RecordingProxy() throws IOException {
        threads.submit(() -> {
            while (true) {
                Socket near = server.accept();
                Socket far = new Socket(InetAddress.getLoopbackAddress(), target);
                threads.submit(() -> forward(near, far));
                threads.submit(() -> forward(far, near));
            }
        });
    }

    private Void forward(Socket from, Socket to) throws IOException {
        try (to) {
            byte[] bytes = new byte[1 << 16];
            for (int n = from.getInputStream().read(bytes);
                    n >= 0;
                    n = from.getInputStream().read(bytes)) {
                recorded.write(bytes, 0, n);
                to.getOutputStream().write(bytes, 0, n);
            }
        }
        return null;
    }

    void forwardTo(Worker worker) {
        target = worker.port();
    }

    int port() {
        return server.getLocalPort();
    }

    String recorded() {
        return recorded.toString(ISO_8859_1);
    }

    @Override
    public void close() throws IOException {
        server.close();
        threads.shutdown();
    }
}
