package io.dovetail.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.primitives.Bytes;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.api.wire.WriteMessages.Open;
import io.dovetail.api.wire.WriteMessages.Stored;
import io.dovetail.worker.TestClient.Piece;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.store.FileAccess;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

@ExtendWith(NoLeaks.class)
class VersionsAndGarbageTest {
    private static final byte[] GREETING_1 = {'D', 'V', 'T', 'L', 0, 1};
    private static final byte[] GREETING_7 = {'D', 'V', 'T', 'L', 0, 7};

    @TempDir
    Path directory;

    /** Returns all that the worker sends before it closes the connection. */
    private static byte[] exchange(Worker worker, byte[] bytes) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), worker.port())) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream().write(bytes);
            return socket.getInputStream().readAllBytes();
        }
    }

    @Test
    void garbageClosesItsOwnConnectionAlone() throws Exception {
        try (Worker worker = Worker.start(TestClient.workerIn(directory));
                TestClient shuffler = new TestClient(1, 0)) {
            List<Piece> pieces = TestClient.randomPieces(1, 1, 20, 60_000);
            shuffler.write(worker.port(), 0, 1, pieces);
            TestClient.OpenRead underWay = shuffler.startReading(worker.port(), 0, 0, 0);
            await().atMost(1, TimeUnit.MINUTES).until(underWay.reader::isAvailable);

            assertThat(exchange(worker, "GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8)))
                    .isEqualTo(GREETING_1);
            byte[] tooLong = HexFormat.of().parseHex("00000000" + "00000000" + "01ffffff");
            assertThat(exchange(worker, Bytes.concat(GREETING_1, tooLong)))
                    .asString(UTF_8)
                    .contains("past the limit");
            assertThat(exchange(worker, Bytes.concat(GREETING_1, new byte[12])))
                    .asString(UTF_8)
                    .contains("bad checksum");

            assertThat(underWay.finish()).containsExactly(TestClient.slice(pieces, 0, 0));
            assertThat(worker.stats().bytesRead())
                    .as("nothing was sent twice")
                    .isEqualTo(worker.stats().storedBytes());
        }
    }

    @Test
    void aWorkerSendsItsVersionToAClientOfAnotherAndDisconnects() throws Exception {
        try (Worker worker = Worker.start(TestClient.workerIn(directory))) {
            assertThat(exchange(worker, GREETING_7)).isEqualTo(GREETING_1);
        }
    }

    @Test
    void aClientNamesBothVersions() throws Exception {
        try (ServerSocket newer = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                TestClient shuffler = new TestClient(1, 0)) {
            CompletableFuture<Throwable> failure = new CompletableFuture<>();
            shuffler.client
                    .loop()
                    .execute(() -> shuffler.client.connect(
                            TestClient.at(newer.getLocalPort()),
                            connection -> failure.complete(null),
                            failure::complete));
            try (Socket socket = newer.accept()) {
                socket.getOutputStream().write(GREETING_7);

                assertThat(failure.get(1, TimeUnit.MINUTES)).hasMessageContainingAll("version 7", "version 1");
            }
        }
    }

    @Test
    void aDataDirectoryOfAnotherFormatIsRefusedAndLeftUnchanged() throws Exception {
        Path marker = Files.writeString(directory.resolve("dovetail.properties"), "format=7\n");

        assertThatThrownBy(() -> Worker.start(TestClient.workerIn(directory)))
                .isInstanceOf(StartupException.class)
                .hasMessageContainingAll("version 7", "version 1");
        assertThat(marker).hasContent("format=7");
    }

    @Test
    void aReadErrorAtStartDeletesAndOverwritesNothing() throws Exception {
        List<Piece> pieces = TestClient.randomPieces(1, 1, 3, 100);
        FileAccess failingJournal = (file, options) -> {
            if (file.endsWith("journal")) {
                throw new IOException("Input/output error");
            }
            return FileChannel.open(file, options);
        };
        try (TestClient shuffler = new TestClient(1, 0)) {
            try (Worker worker = Worker.start(TestClient.workerIn(directory))) {
                shuffler.write(worker.port(), 0, 1, pieces);
            }
            try (Worker worker =
                    Worker.start(TestClient.workerIn(directory).with(c -> c.fileAccess = failingJournal))) {
                Open open = new Open(shuffler.epoch, 60_000, new PartitionSpec(1, 1, 1, new byte[0]), 0, 0);
                assertThatThrownBy(() -> shuffler.call(worker.port(), open, Stored.class))
                        .hasMessageContaining("directory cannot be read");
            }

            try (Worker worker = Worker.start(TestClient.workerIn(directory))) {
                assertThat(shuffler.read(worker.port(), 0, 0, 0)).containsExactly(TestClient.slice(pieces, 0, 0));
            }
        }
    }
}
