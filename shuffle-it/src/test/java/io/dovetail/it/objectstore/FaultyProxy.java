package io.dovetail.it.objectstore;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.io.ByteStreams;
import com.google.common.primitives.Bytes;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ServerSocketFactory;
import javax.net.ssl.SSLServerSocket;

/** Passes HTTP requests to a server on loopback, counts them, and breaks those that a test chooses. */
final class FaultyProxy implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final Pattern LENGTH = Pattern.compile("(?im)^content-length: *(\\d+)");
    private static final String END_OF_HEAD = "\r\n\r\n";

    /** {@code head} is the request line and the headers. */
    record Request(String head) {
        boolean isRead() {
            return head.startsWith("GET") && !isListing();
        }

        boolean isListing() {
            return head.contains("list-type=2");
        }

        boolean isWrite() {
            return head.startsWith("PUT");
        }

        boolean isDelete() {
            return head.startsWith("POST");
        }
    }

    /** Turns the server's answer into the one that the client gets. A fault need not ask the server. */
    interface Fault {
        byte[] answer(Callable<byte[]> server) throws Exception;
    }

    static final Fault NONE = Callable::call;
    static final Fault THROTTLE = error(503, "SlowDown");
    static final Fault SERVER_ERROR = error(500, "InternalError");
    static final Fault DROP_ANSWER = server -> Arrays.copyOf(server.call(), 0);

    static final Fault CUT_SHORT = server -> {
        byte[] whole = server.call();
        return Arrays.copyOf(whole, (bodyStart(whole) + whole.length) / 2);
    };

    /** Changes another byte each time. */
    static Fault flipByte(Random random) {
        return server -> {
            byte[] whole = server.call();
            whole[random.nextInt(bodyStart(whole), whole.length)] ^= (byte) random.nextInt(1, 256);
            return whole;
        };
    }

    static Fault error(int status, String code) {
        return canned(status, "<Error><Code>" + code + "</Code><Message>From the proxy</Message></Error>");
    }

    static Fault canned(int status, String body) {
        String head = "HTTP/1.1 " + status + " X\r\nConnection: close\r\nContent-Length: " + body.length();
        return server -> (head + END_OF_HEAD + body).getBytes(ISO_8859_1);
    }

    final List<Request> requests = Collections.synchronizedList(new ArrayList<>());

    volatile Function<Request, Fault> faults = request -> NONE;

    private final int target;
    private final ServerSocket listener;
    private final ExecutorService threads = Executors.newCachedThreadPool();

    FaultyProxy(int target) throws IOException {
        this(target, ServerSocketFactory.getDefault());
    }

    FaultyProxy(int target, ServerSocketFactory sockets) throws IOException {
        this.target = target;
        this.listener = sockets.createServerSocket(0, 128, LOOPBACK);
        threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                threads.submit(() -> serve(client));
            }
        });
    }

    /** Answers only when the proxy is closed. */
    static byte[] hang(Callable<byte[]> server) throws InterruptedException {
        new CountDownLatch(1).await();
        throw new AssertionError();
    }

    String endpoint() {
        String scheme = listener instanceof SSLServerSocket ? "https" : "http";
        return scheme + "://" + LOOPBACK.getHostAddress() + ":" + port();
    }

    int port() {
        return listener.getLocalPort();
    }

    long count(Predicate<Request> kind) {
        return List.copyOf(requests).stream().filter(kind).count();
    }

    /** Serves one request. Its signature covers the Host header, so that stays as it is. */
    private Void serve(Socket client) throws Exception {
        try (client) {
            InputStream in = new BufferedInputStream(client.getInputStream());
            Request request = new Request(readHead(in));
            requests.add(request);
            if (request.head.contains("100-continue")) {
                client.getOutputStream().write(("HTTP/1.1 100 Continue" + END_OF_HEAD).getBytes(ISO_8859_1));
            }
            Matcher length = LENGTH.matcher(request.head);
            long bodyBytes = length.find() ? Long.parseLong(length.group(1)) : 0;
            InputStream body = ByteStreams.limit(in, bodyBytes);
            byte[] answer = faults.apply(request).answer(() -> forward(request, body));
            ByteStreams.exhaust(body);
            client.getOutputStream().write(answer);
        }
        return null;
    }

    private byte[] forward(Request request, InputStream body) throws IOException {
        try (Socket server = new Socket(LOOPBACK, target)) {
            String head = request.head.replaceAll("(?i)\r\n(connection|expect):[^\r]*", "") + "\r\nConnection: close";
            server.getOutputStream().write((head + END_OF_HEAD).getBytes(ISO_8859_1));
            body.transferTo(server.getOutputStream());
            return server.getInputStream().readAllBytes();
        }
    }

    private static String readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf(END_OF_HEAD, Math.max(0, head.length() - END_OF_HEAD.length())) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new EOFException();
            }
            head.append((char) next);
        }
        return head.substring(0, head.length() - END_OF_HEAD.length());
    }

    private static int bodyStart(byte[] answer) {
        return Bytes.indexOf(answer, END_OF_HEAD.getBytes(ISO_8859_1)) + END_OF_HEAD.length();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
    }
}
