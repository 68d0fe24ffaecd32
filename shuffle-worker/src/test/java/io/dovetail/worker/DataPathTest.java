package io.dovetail.worker;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.worker.TestClient.Piece;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** Tests the client against a worker that has the minimum of memory. */
@ExtendWith(NoLeaks.class)
class DataPathTest {
    private static final long CLIENT_MEMORY = 8 << 20;

    @TempDir
    Path directory;

    private final TestClient shuffler = new TestClient(1, CLIENT_MEMORY);
    private Worker worker;
    private int port;

    @BeforeEach
    void startWorker() throws IOException {
        worker = Worker.start(TestClient.workerIn(directory).with(c -> c.memoryBytes = 0));
        port = worker.port();
    }

    @AfterEach
    void nothingIsStillHeld() {
        try {
            await().atMost(1, TimeUnit.MINUTES).untilAsserted(() -> {
                assertThat(worker.stats().openStreams()).isZero();
                assertThat(worker.stats().bufferedBytes()).isZero();
                assertThat(shuffler.client.memory().freeBytes()).isEqualTo(CLIENT_MEMORY);
            });
        } finally {
            shuffler.close();
            worker.close();
        }
    }

    @Test
    void aThousandOpenReadersAllFinish() throws Exception {
        List<Piece> pieces = TestClient.randomPieces(1, 2, 4, 40_000);
        shuffler.write(port, 0, 2, pieces);

        List<TestClient.OpenRead> readers = Stream.generate(() -> shuffler.startReading(port, 1, 1, 0))
                .limit(1000)
                .toList();
        await().atMost(1, TimeUnit.MINUTES).until(() -> readers.stream().allMatch(each -> each.reader.isAvailable()));

        assertThat(worker.stats().openStreams()).isGreaterThan(950);
        byte[] expected = TestClient.slice(pieces, 1, 1);
        for (TestClient.OpenRead reader : Lists.reverse(readers)) {
            assertThat(reader.finish()).containsExactly(expected);
        }
    }

    @Test
    void streamsThatNobodyReadsDoNotStarveTheOneThatIsNeededFirst() throws Exception {
        List<Piece> pieces = TestClient.randomPieces(2, 1, 50, 60_000);
        shuffler.write(port, 0, 1, pieces);
        List<TestClient.OpenRead> unread = Stream.generate(() -> shuffler.startReading(port, 0, 0, 0))
                .limit(20)
                .toList();
        await().atMost(1, TimeUnit.MINUTES).until(() -> shuffler.client.memory().freeBytes() == 0);

        shuffler.write(port, 1, 1, pieces);

        assertThat(shuffler.read(port, 0, 0, 1)).containsExactly(TestClient.slice(pieces, 0, 0));
        unread.forEach(consumption -> consumption.reader.close());
    }

    @Test
    void aConsumerSendsOneRequestForAllItsPartitions() throws Exception {
        for (int partition = 0; partition < 40; partition++) {
            shuffler.write(port, partition, 1, TestClient.randomPieces(partition, 1, 1, 60_000));
        }

        TestClient.OpenRead consumption =
                shuffler.startReading(port, 0, 0, IntStream.range(0, 40).toArray());
        await().atMost(1, TimeUnit.MINUTES).until(consumption.reader::isAvailable);

        assertThat(worker.stats().openStreams()).isOne();
        assertThat(consumption.finish().get(39))
                .isEqualTo(TestClient.randomPieces(39, 1, 1, 60_000).get(0).content());
    }

    @Test
    void allOfAPartitionIsReadableOnceItsCommitIsAcknowledged() throws Exception {
        for (int partition = 0; partition < 20; partition++) {
            List<Piece> pieces = TestClient.randomPieces(partition, 3, 10, 30_000);
            try (TestClient leavesAtOnce = new TestClient(shuffler.epoch, CLIENT_MEMORY)) {
                leavesAtOnce.write(port, partition, 3, pieces);
            }

            assertThat(shuffler.read(port, 0, 2, partition)).containsExactly(TestClient.slice(pieces, 0, 2));
        }
    }

    @Test
    void memoryIsFlatOverTenThousandStreamsWhetherTheySucceedOrNot() throws Exception {
        List<Piece> pieces = TestClient.randomPieces(3, 1, 1, 100);
        shuffler.write(port, 0, 1, pieces);
        runStreams(1, 500, pieces);
        long before = liveHeap();

        runStreams(501, 2500, pieces);

        // An object kept for each stream would show: 10,000 of them take more than this.
        assertThat(liveHeap() - before).isLessThan(400_000);
        assertThat(worker.stats().partitions()).isOne();
    }

    /** Runs four streams a round: an aborted write, the abort, a complete read and an abandoned read. */
    private void runStreams(int firstPartition, int rounds, List<Piece> pieces) throws Exception {
        for (int partition = firstPartition; partition < firstPartition + rounds; partition++) {
            PartitionWriter writer = shuffler.writer(port, partition, 1);
            shuffler.send(writer, partition, pieces);
            TestClient.OpenRead givenUp = shuffler.startReading(port, 0, 0, 0);
            assertThat(shuffler.read(port, 0, 0, 0))
                    .containsExactly(pieces.get(0).content());
            givenUp.reader.close();
            writer.abort();
        }
        await().atMost(1, TimeUnit.MINUTES)
                .until(() -> worker.stats().partitions() == 1 && worker.stats().openStreams() == 0);
    }

    private static long liveHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    @Test
    void smallPartitionsShareFiles() throws Exception {
        for (int partition = 0; partition < 100; partition++) {
            shuffler.write(port, partition, 2, TestClient.randomPieces(partition, 2, 1, 100));
        }

        try (Stream<Path> files = Files.walk(directory)) {
            assertThat(files.filter(file -> file.toString().endsWith(".data"))).hasSize(1);
        }
    }

    @Test
    void openFilesAreBounded() throws Exception {
        List<Piece> pieces = TestClient.randomPieces(4, 1, 1, 100);
        // Partitions that are open at the same time cannot share files.
        List<PartitionWriter> writers = IntStream.range(0, 600)
                .mapToObj(i -> shuffler.writer(port, i, 1))
                .toList();
        await().atMost(1, TimeUnit.MINUTES).until(() -> worker.stats().partitions() == 600);
        for (int partition = 0; partition < 600; partition++) {
            shuffler.send(writers.get(partition), partition, pieces);
            writers.get(partition).commit(0, new long[1]).get(TestClient.TIMEOUT_SECONDS, SECONDS);
        }

        assertThat(shuffler.read(port, 0, 0, IntStream.range(0, 600).toArray()))
                .containsOnly(pieces.get(0).content());
        await().until(() -> worker.stats().openFiles() <= 512);
    }

    @Test
    void closingAClientFailsItsWritersAndFreesTheirFrames() throws Exception {
        TestClient closing = new TestClient(2, CLIENT_MEMORY);
        CompletableFuture<Void> commit;
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                closing) {
            PartitionWriter writer = closing.writer(silent.getLocalPort(), 0, 1);
            closing.send(writer, 0, TestClient.randomPieces(6, 1, 1, 100));
            commit = writer.commit(0, new long[1]);
            assertThat(closing.client.memory().freeBytes()).isLessThan(CLIENT_MEMORY);
        }

        assertThatThrownBy(() -> commit.get(TestClient.TIMEOUT_SECONDS, SECONDS))
                .hasMessageContaining("the client is closed");
        await().until(() -> closing.client.memory().freeBytes() == CLIENT_MEMORY);
    }

    @Test
    void aLateWriteCannotBringBackAReleasedPartition() throws Exception {
        Lease releaseAll = new Lease(
                shuffler.epoch,
                0,
                1,
                60_000,
                true,
                new LivePartitions(1, new RoaringBitmap(), false),
                List.of(),
                JobWorkerList.UNCHANGED,
                1,
                new RoaringBitmap());
        shuffler.call(port, new Heartbeat(List.of(releaseAll), List.of(), List.of()), HeartbeatResponse.class);

        assertThatThrownBy(() -> shuffler.write(port, 0, 1, TestClient.randomPieces(5, 1, 1, 100)))
                .hasMessageContaining("was released");
        assertThat(worker.stats().partitions()).isZero();
    }
}
