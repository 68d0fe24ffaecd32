package io.dovetail.worker;

import static io.dovetail.worker.TestKeys.ETL;
import static io.dovetail.worker.TestKeys.PEER;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.dovetail.api.Endpoint;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.ScramClient;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.Connection;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.api.wire.Capability;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.SessionMessages.Hello;
import io.dovetail.worker.TestClient.Piece;
import io.dovetail.worker.auth.Keys;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

@ExtendWith(NoLeaks.class)
class AuthenticationTest {
    private static final List<Piece> PIECES = TestClient.randomPieces(1, 1, 3, 1000);
    private static final Key NEXT_ETL = TestKeys.key("etl");

    @TempDir
    Path directory;

    private Worker start(String name, Key... keys) throws Exception {
        return Worker.start(TestKeys.workerIn(directory.resolve(name), keys));
    }

    private static Connection connect(ShuffleClient client, int port) throws Exception {
        CompletableFuture<Connection> ready = new CompletableFuture<>();
        client.loop().execute(() -> client.connect(TestClient.at(port), ready::complete, ready::completeExceptionally));
        return ready.get(1, MINUTES);
    }

    private static String connectErrorOf(Worker worker, Key key) {
        try (TestClient job = TestKeys.job(key)) {
            return catchThrowable(() -> connect(job.client, worker.port())).getMessage();
        }
    }

    @Test
    void theRightKeyGetsInAndNeverCrossesTheWire() throws Exception {
        try (Worker worker = start("a", ETL);
                RecordingProxy proxy = new RecordingProxy(worker);
                TestClient job = TestKeys.job(ETL)) {
            job.write(proxy.port(), 0, 1, PIECES);
            assertThat(job.read(proxy.port(), 0, 0, 0)).containsExactly(TestClient.slice(PIECES, 0, 0));

            String secret = ETL.secret().reveal();
            assertThat(proxy.recorded())
                    .contains("n=etl")
                    .doesNotContain(
                            secret,
                            new String(HexFormat.of().parseHex(secret), ISO_8859_1),
                            Base64.getEncoder().encodeToString(secret.getBytes(ISO_8859_1)));
        }
    }

    @Test
    void aWrongSecretFailsWritersAndReadersAndBlamesNoPartition() throws Exception {
        try (Worker worker = start("a", ETL);
                TestClient job = TestKeys.job(NEXT_ETL).withShortWait()) {
            assertThatThrownBy(() -> job.write(worker.port(), 0, 1, PIECES))
                    .hasCauseExactlyInstanceOf(IOException.class)
                    .hasMessageContainingAll("the key of etl from the test", "the secret is wrong");
            assertThatThrownBy(() -> job.read(worker.port(), 0, 0, 0))
                    .isExactlyInstanceOf(IOException.class)
                    .hasMessageContainingAll("the key of etl from the test", "the secret is wrong");
        }
    }

    @Test
    void anUnknownNameLooksLikeAWrongSecret() throws Exception {
        try (Worker knows = start("a", ETL);
                Worker knowsNot = start("b", PEER)) {
            assertThat(connectErrorOf(knows, NEXT_ETL)).isEqualTo(connectErrorOf(knowsNot, NEXT_ETL));
        }
    }

    @Test
    void theMonitorKeyOpensNothing() throws Exception {
        Key monitor = TestKeys.key("monitor");
        try (Worker worker = start("a", monitor)) {
            assertThat(connectErrorOf(worker, monitor)).contains("/metrics alone");
        }
    }

    @Test
    void aSideWithKeysRejectsASideWithout() throws Exception {
        try (Worker locked = start("a", ETL);
                Worker open = Worker.start(TestClient.workerIn(directory.resolve("b")));
                TestClient keyless = new TestClient(1, 0).withShortWait();
                TestClient job = TestKeys.job(ETL).withShortWait()) {
            assertThatThrownBy(() -> keyless.write(locked.port(), 0, 1, PIECES))
                    .hasCauseExactlyInstanceOf(IOException.class)
                    .hasMessageContaining("needs a key");
            assertThatThrownBy(() -> job.write(open.port(), 0, 1, PIECES))
                    .hasCauseExactlyInstanceOf(IOException.class)
                    .hasMessageContaining("runs without keys");
            assertThat(open.stats().bytesWritten()).isZero();
        }
    }

    @Test
    void aRequestInPlaceOfTheProofClosesTheConnection() throws Exception {
        try (Worker worker = start("a", ETL);
                Socket socket = new Socket(InetAddress.getLoopbackAddress(), worker.port())) {
            socket.setSoTimeout(60_000);
            ByteBuf hello = Protocol.encode(0, new Hello(new ScramClient(List.of(ETL), null).first(), Capability.ALL));
            socket.getOutputStream().write(new byte[] {'D', 'V', 'T', 'L', 0, 1});
            for (ByteBuf frame :
                    List.of(hello, Protocol.encode(1, new Locate(1, 0, new RoaringBitmap(), new RoaringBitmap())))) {
                socket.getOutputStream().write(ByteBufUtil.getBytes(frame));
                frame.release();
            }
            assertThat(socket.getInputStream().readAllBytes())
                    .asString(ISO_8859_1)
                    .contains("a Locate is out of place");
        }
    }

    @Test
    void aWriterSkipsWorkersThatLackTheNewKey() throws Exception {
        try (Worker behind = start("a", ETL);
                Worker alsoBehind = start("b", ETL);
                Worker ahead = start("c", ETL, NEXT_ETL);
                TestClient job = TestKeys.job(NEXT_ETL)) {
            List<Endpoint> all = List.of(
                    TestClient.at(behind.port()), TestClient.at(alsoBehind.port()), TestClient.at(ahead.port()));
            JobDescriptor descriptor = new JobDescriptor(job.epoch, 1, Codec.LZ4, 600_000, 30_000, all, List.of());
            try (PartitionWriter writer =
                    new PartitionWriter(job.client, descriptor, new PartitionSpec(0, 1, 1, new byte[0]), all)) {
                writer.start();
                job.send(writer, 0, PIECES);
                writer.commit(0, new long[1]).get(1, MINUTES);
            }
            assertThat(job.read(ahead.port(), 0, 0, 0)).containsExactly(TestClient.slice(PIECES, 0, 0));
        }
    }

    @Test
    void removingAKeyClosesItsConnectionsAndAWriteGoesOnWithTheOther() throws Exception {
        try (Worker worker = start("a", ETL);
                TestClient old = TestKeys.job(ETL);
                TestClient both = TestKeys.job(NEXT_ETL, ETL);
                PartitionWriter writer = both.writer(worker.port(), 0, 1)) {
            List<Connection> connections =
                    List.of(connect(old.client, worker.port()), connect(both.client, worker.port()));
            both.send(writer, 0, PIECES);

            TestKeys.write(directory.resolve("a"), NEXT_ETL);
            for (Connection connection : connections) {
                connection.closed().get(1, MINUTES);
            }

            assertThatThrownBy(() -> connect(old.client, worker.port())).hasMessageContaining("the secret is wrong");
            writer.commit(0, new long[1]).get(1, MINUTES);
            assertThat(both.read(worker.port(), 0, 0, 0)).containsExactly(TestClient.slice(PIECES, 0, 0));
        }
    }

    @Test
    void aWorkersProofIsRejectedThroughARelay() throws Exception {
        Keys keys = Keys.read(TestKeys.write(directory.resolve("asker"), PEER));
        try (Worker worker = start("a", PEER);
                RecordingProxy relay = new RecordingProxy(worker);
                TestClient base = new TestClient(1, 0)) {
            ShuffleClient peer = keys.clientAs(base.client, Principal.PEER);
            assertThat(connect(peer, worker.port()).closed()).isNotDone();
            assertThatThrownBy(() -> connect(peer, relay.port())).hasMessageContaining("made for another address");
        }
    }

    @Test
    void aWorkersProofHoldsAtAnAdvertisedAddress() throws Exception {
        Keys keys = Keys.read(TestKeys.write(directory.resolve("asker"), PEER));
        try (RecordingProxy translation = new RecordingProxy();
                Worker worker = Worker.start(TestKeys.workerIn(directory.resolve("a"), PEER)
                        .with(c -> c.advertise = Optional.of(new WorkerAddress("127.0.0.1", translation.port()))));
                TestClient base = new TestClient(1, 0)) {
            translation.forwardTo(worker);
            ShuffleClient peer = keys.clientAs(base.client, Principal.PEER);
            await().atMost(1, MINUTES).ignoreExceptions().until(() -> connect(peer, translation.port()) != null);
        }
    }
}
