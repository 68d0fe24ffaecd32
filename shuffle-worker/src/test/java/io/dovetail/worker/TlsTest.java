package io.dovetail.worker;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Closer;
import io.dovetail.api.Endpoint;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.api.tls.ClientTls;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.CopyOrder;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import io.dovetail.worker.TestClient.Piece;
import io.dovetail.worker.tls.Issued;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

/** Tests TLS on real sockets, with workers that have the minimum of memory. */
@ExtendWith(NoLeaks.class)
class TlsTest {
    private static final String HOST = "127.0.0.1";
    private static final String SERVICE = "dovetail.example";
    private static final Issued CA = Issued.authority("ca");

    private final Closer closer = Closer.create();

    @TempDir
    Path directory;

    @AfterEach
    void stop() throws IOException {
        closer.close();
    }

    @Test
    void slicesThatWouldGoByZeroCopyArriveWholeAndHoldNoMemoryAfterwards() throws Exception {
        Path files = filesOf(CA.worker(HOST));
        Worker worker = start(files);
        TestClient shuffler = client(Issued.trust(files));
        List<Piece> pieces = TestClient.randomPieces(1, 1, 60, 60_000);

        shuffler.write(worker.port(), 0, 1, pieces);
        List<TestClient.OpenRead> readers = Stream.generate(() -> shuffler.startReading(worker.port(), 0, 0, 0))
                .limit(4)
                .toList();
        assertThat(readers.get(3).finish()).containsExactly(TestClient.slice(pieces, 0, 0));
        readers.forEach(abandoned -> abandoned.reader.close());

        await().atMost(1, MINUTES).until(() -> worker.stats().bufferedBytes() == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"RSA", "EC", "secp384r1", "secp521r1", "Ed25519", "Ed448"})
    void theFirstConnectionSucceedsWithEveryKindOfKey(String algorithm) throws Exception {
        Path files = filesOf(CA.worker(algorithm, Instant.now(), HOST));
        int port = start(files).port();
        List<Piece> pieces = TestClient.randomPieces(1, 1, 20, 60_000);

        assertThat(problem(Issued.trust(files), HOST, port)).isEmpty();
        assertThat(problem(Issued.trust(files), SERVICE, port)).contains("not for '" + SERVICE);
        TestClient shuffler = client(Issued.trust(files));
        shuffler.write(port, 0, 1, pieces);
        assertThat(shuffler.read(port, 0, 0, 0)).containsExactly(TestClient.slice(pieces, 0, 0));
    }

    @Test
    void aWorkerCopiesToAnotherUnderTheNameThatTheMasterUsed() throws Exception {
        Path files = filesOf(CA.worker(HOST));
        Worker source = start(files);
        Worker target = start(filesOf(CA.worker(SERVICE)));
        TestClient shuffler = client(Issued.trust(files));
        shuffler.write(source.port(), 0, 1, TestClient.randomPieces(2, 1, 20, 60_000));

        Endpoint named = new Endpoint(SERVICE, HOST, target.port());
        CopyOrder order = new CopyOrder(named, RoaringBitmap.bitmapOf(0));
        Lease lease = new Lease(
                shuffler.epoch,
                0,
                1,
                600_000,
                true,
                LivePartitions.all(),
                List.of(order),
                JobWorkerList.UNCHANGED,
                1,
                new RoaringBitmap());
        shuffler.call(source.port(), new Heartbeat(List.of(lease), List.of(), List.of()), HeartbeatResponse.class);

        await().atMost(1, MINUTES)
                .until(() -> CompletableFuture.supplyAsync(
                                () -> shuffler.client.call(
                                        named,
                                        new Locate(shuffler.epoch, 0, new RoaringBitmap(), new RoaringBitmap()),
                                        LocateResponse.class),
                                shuffler.client.loop())
                        .thenCompose(answer -> answer)
                        .join()
                        .committed()
                        .contains(0));
    }

    @Test
    void theNameIsCheckedAndTheAddressDoesNotStandInForIt() throws Exception {
        Path files = filesOf(CA.worker("*.pods.example", SERVICE, HOST));
        int port = start(files).port();
        ClientTls tls = Issued.trust(files);

        for (String name : List.of(SERVICE, SERVICE + ".", "dovetail-0.pods.example", HOST)) {
            assertThat(problem(tls, name, port)).as(name).isEmpty();
        }
        assertThat(problem(tls, "other.example", port))
                .contains("is for '*.pods.example, dovetail.example, 127.0.0.1', not for 'other.example'")
                .contains("dovetail.workers", "--tls.cert");
    }

    @Test
    void anIntermediateAuthorityIsTakenFromTheWorkersFile() throws Exception {
        Issued intermediate = CA.intermediate("intermediate");
        Issued own = intermediate.worker(HOST);
        Path files = filesOf(own);
        Files.writeString(files.resolve("tls.crt"), own.pem() + intermediate.pem());

        assertThat(problem(Issued.trust(files), HOST, start(files).port())).isEmpty();
    }

    @Test
    void eachMismatchNamesTheSettingAndTheFix() throws Exception {
        Path files = filesOf(CA.worker(HOST));
        ClientTls tls = Issued.trust(files);
        Worker plain = stoppedAtEnd(Worker.start(TestClient.workerIn(newDirectory())));
        Issued expired = CA.worker("EC", Instant.parse("2020-01-01T00:00:00Z"), HOST);
        Issued early = CA.worker("EC", Instant.now().plusSeconds(86_400), HOST);

        assertThat(problem(ClientTls.OFF, HOST, start(files).port())).contains("only TLS", "dovetail.tls.ca");
        assertThat(problem(tls, HOST, plain.port())).contains("does not speak TLS", "dovetail.tls.ca", "--tls.cert");
        assertThat(problem(tls, Issued.authority("unknown").worker(HOST)))
                .contains("issued by 'CN=unknown', is not trusted by dovetail.tls.ca");
        assertThat(problem(tls, Issued.authority("ca").worker(HOST))).contains("is not trusted by dovetail.tls.ca");
        assertThat(problem(tls, expired)).contains("expired at 2020-01-03T00:00:00Z; renew the worker's --tls.cert");
        assertThat(problem(tls, early)).contains("is not valid before", "clocks");
        assertThat(problem(Issued.trust(expired.writeTo(newDirectory(), expired)), expired))
                .as("a certificate that is trusted by itself")
                .contains("expired at");
    }

    @Test
    void aWriterThatTrustsNoWorkerSaysSo() throws Exception {
        Path files = filesOf(Issued.authority("unknown").worker(HOST));
        int port = start(files).port();

        assertThatThrownBy(() -> client(Issued.trust(files))
                        .withShortWait()
                        .write(port, 0, 1, TestClient.randomPieces(1, 1, 1, 100)))
                .cause()
                .isExactlyInstanceOf(IOException.class)
                .hasMessageContainingAll("No Dovetail worker took", "is not trusted by dovetail.tls.ca");
    }

    @Test
    void theHttpPortServesHttpsAndTellsAPlainClientSo() throws Exception {
        Path files = filesOf(CA.worker(HOST));
        String place = HOST + ":" + start(files).httpPort() + "/health";
        HttpClient client = HttpClient.newBuilder()
                .sslContext(Issued.trust(files).context())
                .build();

        assertThat(get(client, "https://" + place).statusCode()).isEqualTo(200);
        HttpResponse<String> plain = get(client, "http://" + place);
        assertThat(plain.statusCode()).isEqualTo(400);
        assertThat(plain.body()).contains("https://", "--tls.ca");
    }

    @Test
    void bothSidesFollowASecretWhoseLinkIsSwappedAndOpenConnectionsGoOn() throws Exception {
        Path mount = newDirectory();
        swap(mount, filesOf(CA.worker(HOST)));
        for (String name : List.of("tls.crt", "tls.key", "ca.crt")) {
            Files.createSymbolicLink(mount.resolve(name), Path.of("..data", name));
        }
        int port = start(mount).port();
        ClientTls following = Issued.trust(mount);
        TestClient connected = client(following);
        List<Piece> pieces = TestClient.randomPieces(3, 1, 1, 100);
        connected.write(port, 0, 1, pieces);

        Issued nextCa = Issued.authority("next");
        swap(mount, nextCa.worker(HOST, SERVICE).writeTo(newDirectory(), nextCa));

        await().atMost(1, MINUTES).until(() -> problem(following, SERVICE, port), String::isEmpty);
        assertThat(connected.read(port, 0, 0, 0)).containsExactly(TestClient.slice(pieces, 0, 0));
    }

    @Test
    void aWorkerDoesNotStartWithAMismatchedPair() throws Exception {
        Path files = filesOf(CA.worker(HOST));
        Files.writeString(files.resolve("tls.key"), CA.pkcs8());

        assertThatThrownBy(() -> start(files)).hasMessageContainingAll("--tls.key", "is not the key");
    }

    /** Swaps the link as the kubelet does when it updates a volume. */
    private static void swap(Path mount, Path version) throws IOException {
        Files.move(Files.createSymbolicLink(mount.resolve("..tmp"), version), mount.resolve("..data"), ATOMIC_MOVE);
    }

    private static HttpResponse<String> get(HttpClient client, String url) throws Exception {
        return client.send(HttpRequest.newBuilder(URI.create(url)).build(), HttpResponse.BodyHandlers.ofString());
    }

    private String problem(ClientTls tls, Issued shown) throws Exception {
        return problem(tls, HOST, start(filesOf(shown)).port());
    }

    /** Returns why a new connection fails, or an empty string if it succeeds. */
    private static String problem(ClientTls tls, String name, int port) throws Exception {
        try (TestClient shuffler = new TestClient(1, 0, tls)) {
            CompletableFuture<String> problem = new CompletableFuture<>();
            shuffler.client
                    .loop()
                    .execute(() -> shuffler.client.connect(
                            new Endpoint(name, HOST, port),
                            ready -> problem.complete(""),
                            failure -> problem.complete(failure.toString())));
            return problem.get(1, MINUTES);
        }
    }

    private Path newDirectory() throws IOException {
        return Files.createTempDirectory(directory, "");
    }

    private Path filesOf(Issued worker) throws IOException {
        return worker.writeTo(newDirectory(), CA);
    }

    private Worker start(Path files) throws IOException {
        return stoppedAtEnd(Worker.start(
                Issued.use(files, TestClient.workerIn(newDirectory()).with(c -> c.memoryBytes = 0))));
    }

    private Worker stoppedAtEnd(Worker worker) {
        closer.register(worker::close);
        return worker;
    }

    private TestClient client(ClientTls tls) {
        TestClient shuffler = new TestClient(1, 8 << 20, tls);
        closer.register(shuffler::close);
        return shuffler;
    }
}
