package io.dovetail.worker.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.tls.ServerTls;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HttpServerTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final int LARGE_BYTES = 32 << 20;
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(LOOPBACK, 0);

    private final AtomicBoolean serving = new AtomicBoolean(true);
    private final CompletableFuture<Thread> slowEntered = new CompletableFuture<>();
    private final CompletableFuture<Response> slowAnswer = new CompletableFuture<>();
    private HttpServer server;

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.start(
                ANY_PORT,
                List.of(
                        Route.health(() -> serving.get() ? "" : "it is stopping"),
                        Route.get(
                                        "/jobs/{id}",
                                        request -> Response.json(
                                                200,
                                                List.of(
                                                        request.pathParameter("id"),
                                                        request.queryParameter("q")
                                                                .orElse("none"))))
                                .taking("q"),
                        Route.post("/length", request -> Response.json(200, request.body().length)),
                        Route.get("/slow", request -> {
                            slowEntered.complete(Thread.currentThread());
                            return slowAnswer.join();
                        }),
                        Route.get("/large", request -> Response.of(200, "text/plain", new byte[LARGE_BYTES])),
                        Route.get("/broken", request -> {
                            throw new IOException("a private detail");
                        })),
                Keys.NONE,
                ServerTls.OFF);
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @Test
    void healthFollowsTheWorker() throws IOException {
        assertThat(get("/health")).startsWith("HTTP/1.1 200").endsWith("{\"status\":\"serving\"}");
        assertThat(send("HEAD /health HTTP/1.1\r\n\r\n"))
                .startsWith("HTTP/1.1 200")
                .endsWith("\r\n\r\n");
        serving.set(false);
        assertThat(get("/health")).startsWith("HTTP/1.1 200");
        assertThat(get("/health?ready"))
                .startsWith("HTTP/1.1 503")
                .endsWith("{\"errors\":[\"The worker is not ready: it is stopping.\"]}");
    }

    @Test
    void decodesParametersAndKeepsThemText() throws IOException {
        assertThat(get("/jobs/a%2Fb+%22?q=x%20y")).endsWith("[\"a/b+\\\"\",\"x y\"]");
        assertThat(get("/jobs/7/")).endsWith("[\"7\",\"none\"]");
    }

    @Test
    void explainsWhatItCannotAnswer() throws IOException {
        assertThat(get("/nothing")).startsWith("HTTP/1.1 404").endsWith("{\"errors\":[\"Not found: /nothing\"]}");
        assertThat(get("/length")).startsWith("HTTP/1.1 405").contains("allow: POST");
        assertThat(get("/jobs/%zz")).startsWith("HTTP/1.1 400");
        assertThat(send("not http at all\r\n\r\n")).startsWith("HTTP/1.1 400");
        assertThat(get("/broken")).startsWith("HTTP/1.1 500").doesNotContain("private");
    }

    @Test
    void anUnknownExpectationIsIgnored() throws IOException {
        assertThat(send("POST /length HTTP/1.1\r\nexpect: foo\r\ncontent-length: 1\r\n\r\nx"))
                .startsWith("HTTP/1.1 200");
    }

    @Test
    void oversizedHeadersAreNamedBeforeAnOversizedBody() throws IOException {
        String padding = "x".repeat(HttpConnectionHandler.MAX_HEADER_BYTES);
        assertThat(send("POST /length HTTP/1.1\r\ncontent-length: 9000\r\nb: c\r\na: " + padding + "\r\n\r\n"))
                .startsWith("HTTP/1.1 431");
    }

    @Test
    void refusesWhatIsOverALimit() throws IOException {
        int most = HttpConnectionHandler.MAX_BODY_BYTES;
        assertThat(post(most)).endsWith("\r\n" + most);
        assertThat(post(most + 1)).startsWith("HTTP/1.1 413").contains(most + " bytes");
        assertThat(post(100 * most)).startsWith("HTTP/1.1 413");
        String chunk = Integer.toHexString(most) + "\r\n" + "x".repeat(most) + "\r\n";
        assertThat(send("POST /length HTTP/1.1\r\ntransfer-encoding: chunked\r\n\r\n" + chunk + chunk))
                .startsWith("HTTP/1.1 413");
        assertThat(get("/" + "x".repeat(HttpConnectionHandler.MAX_LINE_BYTES))).startsWith("HTTP/1.1 414");
        assertThat(send("GET / HTTP/1.1\r\na: " + "x".repeat(HttpConnectionHandler.MAX_HEADER_BYTES) + "\r\n\r\n"))
                .startsWith("HTTP/1.1 431");
    }

    @Test
    void aSlowHandlerDelaysNoOtherRequestAndAnswersAHalfClosedClient() throws IOException {
        try (Socket slow = new Socket(LOOPBACK, server.port())) {
            slow.getOutputStream().write("GET /slow HTTP/1.1\r\n\r\n".getBytes(UTF_8));
            slow.shutdownOutput();
            slowEntered.join();
            assertThat(get("/health")).startsWith("HTTP/1.1 200");
            slowAnswer.complete(Response.json(200, "late"));
            assertThat(new String(slow.getInputStream().readAllBytes(), UTF_8)).endsWith("\"late\"");
        }
    }

    @Test
    void anAnswerThatComesAfterTheStopIsNoError() throws Exception {
        PrintStream original = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        try (Socket slow = new Socket(LOOPBACK, server.port())) {
            slow.getOutputStream().write("GET /slow HTTP/1.1\r\n\r\n".getBytes(UTF_8));
            Thread handler = slowEntered.join();
            server.close();
            System.setErr(new PrintStream(log, true, UTF_8));
            slowAnswer.complete(Response.json(200, "late"));
            handler.join();
        } finally {
            System.setErr(original);
        }
        assertThat(log.toString(UTF_8)).doesNotContain("dovetail-http-handler");
    }

    @Test
    void closesAConnectionThatNeverFinishesItsRequest() throws IOException {
        try (HttpServer impatient =
                        HttpServer.start(ANY_PORT, List.of(), Keys.NONE, ServerTls.OFF, Duration.ofMillis(200));
                Socket idle = new Socket(LOOPBACK, impatient.port())) {
            idle.getOutputStream().write("GET /hea".getBytes(UTF_8));
            idle.setSoTimeout(10_000);
            assertThat(idle.getInputStream().read()).isEqualTo(-1);
        }
    }

    @Test
    void boundsOpenConnectionsAndFreesFinishedOnes() throws IOException {
        List<Socket> idle = new ArrayList<>();
        try {
            for (int i = 0; i <= HttpServer.MAX_CONNECTIONS; i++) {
                idle.add(new Socket(LOOPBACK, server.port()));
            }
            Socket oldest = idle.get(0);
            oldest.setSoTimeout(10_000);
            assertThat(oldest.getInputStream().read()).isEqualTo(-1);
            assertThat(get("/health")).as("among clients that stall").startsWith("HTTP/1.1 200");
        } finally {
            for (Socket socket : idle) {
                socket.close();
            }
        }
        await().ignoreExceptions().until(() -> get("/health").startsWith("HTTP/1.1 200"));
        for (int i = 0; i <= HttpServer.MAX_CONNECTIONS; i++) {
            assertThat(get("/health")).startsWith("HTTP/1.1 200");
        }
    }

    @Test
    void aLargeUnreadAnswerIsDroppedForTheNext() throws IOException {
        try (Socket deaf = new Socket()) {
            deaf.setReceiveBufferSize(4096);
            deaf.connect(new InetSocketAddress(LOOPBACK, server.port()));
            deaf.getOutputStream().write("GET /large HTTP/1.1\r\n\r\n".getBytes(UTF_8));
            assertThat(deaf.getInputStream().readNBytes(12)).asString(UTF_8).isEqualTo("HTTP/1.1 200");

            assertThat(get("/large").length()).isGreaterThan(LARGE_BYTES);

            assertThat(deaf.getInputStream().readAllBytes().length).isLessThan(LARGE_BYTES);
        }
    }

    @Test
    void aPortIsInUseUntilTheServerCloses() throws IOException {
        InetSocketAddress taken = new InetSocketAddress(LOOPBACK, server.port());
        assertThatThrownBy(() -> HttpServer.start(taken, List.of(), Keys.NONE, ServerTls.OFF))
                .isInstanceOf(BindException.class);
        server.close();
        try (HttpServer next = HttpServer.start(taken, List.of(), Keys.NONE, ServerTls.OFF)) {
            assertThat(next.port()).isEqualTo(taken.getPort());
        }
    }

    private String get(String target) throws IOException {
        return send("GET " + target + " HTTP/1.1\r\n\r\n");
    }

    private String post(int bytes) throws IOException {
        return send("POST /length HTTP/1.1\r\ncontent-length: " + bytes + "\r\n\r\n" + "x".repeat(bytes));
    }

    private String send(String request) throws IOException {
        try (Socket socket = new Socket(LOOPBACK, server.port())) {
            socket.setSoTimeout(10_000);
            socket.getOutputStream().write(request.getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }
}
