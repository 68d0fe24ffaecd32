package io.dovetail.worker;

import static io.dovetail.worker.TestKeys.ADMIN;
import static io.dovetail.worker.TestKeys.ADS;
import static io.dovetail.worker.TestKeys.ETL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.dovetail.api.Endpoint;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.CopyOrder;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LookupMessages.Locate;
import io.dovetail.api.wire.LookupMessages.LocateResponse;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.WriteMessages.Abort;
import io.dovetail.worker.TestClient.Piece;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.http.Tokens;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

@ExtendWith(NoLeaks.class)
class QuotaTest {
    private static final long MB = 1 << 20;

    @TempDir
    Path directory;

    private WorkerConfig worker(String name) throws Exception {
        return TestKeys.workerIn(directory.resolve(name), ETL, ADS, ADMIN);
    }

    private static List<Piece> kilobytes(int count) {
        return TestClient.randomPieces(count, 1, count / 50, 50_000);
    }

    private static void assertRefused(TestClient job, Worker worker, int partition, int kilobytes, String quota) {
        assertThatThrownBy(() -> job.write(worker.port(), partition, 1, kilobytes(kilobytes)))
                .hasCauseExactlyInstanceOf(IOException.class)
                .hasMessageContaining(quota);
    }

    @Test
    void aJobPastItsQuotaFailsAloneAndItsSpaceIsFreed() throws Exception {
        try (Worker worker = Worker.start(worker("a").with(c -> c.jobQuotaBytes = MB));
                TestClient runaway = TestKeys.job(ETL);
                TestClient other = TestKeys.job(ETL)) {
            runaway.write(worker.port(), 0, 1, kilobytes(400));
            assertRefused(runaway, worker, 1, 5000, "quota.job of 1 MB");
            other.write(worker.port(), 0, 1, kilobytes(1000));

            runaway.write(worker.port(), 2, 1, kilobytes(600));
            assertRefused(runaway, worker, 3, 100, "quota.job of 1 MB");
            runaway.call(worker.port(), new Abort(runaway.epoch, 0, ""), Done.class);
            runaway.write(worker.port(), 4, 1, kilobytes(400));
        }
    }

    @Test
    void aTenantsQuotaCountsOpenWritesAndHoldsAfterARestart() throws Exception {
        WorkerConfig config = worker("a").with(c -> c.tenantQuotaBytes = MB);
        try (TestClient first = TestKeys.job(ETL);
                TestClient second = TestKeys.job(ETL);
                TestClient neighbour = TestKeys.job(ADS)) {
            try (Worker worker = Worker.start(config);
                    PartitionWriter open = first.writer(worker.port(), 0, 1)) {
                first.send(open, 0, kilobytes(600));
                await().atMost(1, MINUTES).until(() -> worker.stats().storedBytes() > 600_000);
                assertRefused(second, worker, 0, 600, "tenant etl would store more");
                open.commit(0, new long[1]).get(1, MINUTES);
            }
            try (Worker worker = Worker.start(config)) {
                assertRefused(second, worker, 1, 600, "quota.tenant of 1 MB");
                second.write(worker.port(), 2, 1, kilobytes(400));
                neighbour.write(worker.port(), 0, 1, kilobytes(1000));
            }
        }
    }

    @Test
    void aSecondReplicaPastAQuotaFailsAlone() throws Exception {
        try (Worker unlimited = Worker.start(worker("a"));
                Worker limited = Worker.start(worker("b").with(c -> c.jobQuotaBytes = MB));
                TestClient job = TestKeys.job(ETL)) {
            List<Endpoint> both = List.of(TestClient.at(unlimited.port()), TestClient.at(limited.port()));
            JobDescriptor descriptor = new JobDescriptor(job.epoch, 2, Codec.LZ4, 600_000, 30_000, both, List.of());
            List<Piece> pieces = kilobytes(3000);
            try (PartitionWriter writer =
                    new PartitionWriter(job.client, descriptor, new PartitionSpec(0, 1, 1, new byte[0]), both)) {
                writer.start();
                job.send(writer, 0, pieces);
                writer.commit(0, new long[1]).get(1, MINUTES);
                assertThat(writer.workerFailures()).isPositive();
            }
            assertThat(job.read(unlimited.port(), 0, 0, 0)).containsExactly(TestClient.slice(pieces, 0, 0));
        }
    }

    @Test
    void aDrainPastAQuotaWaitsAndSaysWhy() throws Exception {
        try (Worker target = Worker.start(worker("b").with(c -> c.jobQuotaBytes = MB));
                Worker draining = startBeside(target);
                TestClient job = TestKeys.job(ETL)) {
            List<Piece> pieces = kilobytes(2000);
            job.write(draining.port(), 0, 1, pieces);

            drain(draining, "POST");
            await().atMost(1, MINUTES).until(() -> drain(draining, "GET").contains("quota.job of 1 MB"));
            assertThat(draining.isDraining()).isTrue();
            assertThat(job.read(draining.port(), 0, 0, 0)).containsExactly(TestClient.slice(pieces, 0, 0));
        }
    }

    @Test
    void oneTenantsQuotaDoesNotKeepAnothersDataFromMoving() throws Exception {
        try (Worker target = Worker.start(worker("b").with(c -> c.tenantQuotaBytes = MB));
                Worker draining = startBeside(target);
                TestClient stuck = TestKeys.job(ADS);
                TestClient other = TestKeys.job(ETL)) {

            // Small partitions go first, and those past the quota are more than move at once.
            for (int partition = 1; partition <= 18; partition++) {
                stuck.write(draining.port(), partition, 1, kilobytes(100));
            }
            other.write(draining.port(), 0, 1, kilobytes(500));

            drain(draining, "POST");

            await().atMost(1, MINUTES)
                    .until(() -> other.call(
                                    target.port(),
                                    new Locate(other.epoch, 0, new RoaringBitmap(), new RoaringBitmap()),
                                    LocateResponse.class)
                            .committed()
                            .contains(0));
            assertThat(draining.isDraining()).isTrue();
        }
    }

    @Test
    void anOpenWriteThatExceedsTheTargetsQuotaSendsNothingThere() throws Exception {
        try (Worker target = Worker.start(worker("b").with(c -> c.jobQuotaBytes = MB));
                Worker draining = startBeside(target);
                TestClient job = TestKeys.job(ETL)) {
            List<Endpoint> both = List.of(TestClient.at(draining.port()), TestClient.at(target.port()));
            JobDescriptor descriptor = new JobDescriptor(job.epoch, 1, Codec.LZ4, 600_000, 30_000, both, List.of());
            PartitionSpec spec = new PartitionSpec(0, 1, 1, new byte[0]);
            try (PartitionWriter writer = new PartitionWriter(job.client, descriptor, spec, both.subList(0, 1))) {
                writer.start();
                job.send(writer, 0, kilobytes(2000));

                drain(draining, "POST");

                await().atMost(1, MINUTES).until(() -> writer.workerFailures() > 0);
                assertThat(target.stats().bytesWritten()).isZero();
                writer.commit(0, new long[1]).get(1, MINUTES);
            }
        }
    }

    private Worker startBeside(Worker peer) throws Exception {
        return Worker.start(worker("a").with(c -> c.peers = List.of(new WorkerAddress("127.0.0.1", peer.port()))));
    }

    private static String drain(Worker worker, String method) throws IOException {
        URL url = URI.create("http://127.0.0.1:" + worker.httpPort() + "/drain").toURL();
        HttpURLConnection request = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
        request.setRequestMethod(method);
        request.setRequestProperty("Authorization", "Bearer " + Tokens.bearer(ADMIN));
        try (InputStream answer = request.getInputStream()) {
            return new String(answer.readAllBytes(), UTF_8);
        }
    }

    @Test
    void anOrderedReplicaPastAQuotaIsRefusedBeforeItTakesSpace() throws Exception {
        try (Worker source = Worker.start(worker("a"));
                Worker target = Worker.start(worker("b").with(c -> c.jobQuotaBytes = MB));
                TestClient job = TestKeys.job(ETL)) {
            job.write(source.port(), 0, 1, kilobytes(2000));
            job.write(source.port(), 1, 1, kilobytes(900));
            CopyOrder order = new CopyOrder(TestClient.at(target.port()), RoaringBitmap.bitmapOf(0, 1));
            Lease lease = new Lease(
                    job.epoch,
                    0,
                    1,
                    600_000,
                    true,
                    LivePartitions.all(),
                    List.of(order),
                    JobWorkerList.UNCHANGED,
                    1,
                    new RoaringBitmap());
            job.call(source.port(), new Heartbeat(List.of(lease), List.of(), List.of()), HeartbeatResponse.class);

            await().atMost(1, MINUTES)
                    .until(() -> job.call(
                                    target.port(),
                                    new Locate(job.epoch, 0, new RoaringBitmap(), new RoaringBitmap()),
                                    LocateResponse.class)
                            .committed()
                            .contains(1));
            assertThat(target.stats().bytesWritten()).isLessThan(1_000_000);
            assertThat(source.stats().partitions()).isEqualTo(2);
        }
    }
}
