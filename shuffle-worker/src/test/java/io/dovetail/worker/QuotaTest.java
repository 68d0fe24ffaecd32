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
import io.dovetail.api.block.Block;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.testkit.Logs;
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
import io.dovetail.worker.rest.CheckedClient;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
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
    void quotasDifferByTenantFollowTheFileAndShowInTheLogAndTheMetrics() throws Exception {
        Path file = Files.writeString(directory.resolve("quotas"), "tenants:\n  etl: {tenant: 3 MB}\n");
        WorkerConfig config = worker("a").with(c -> {
            c.tenantQuotaBytes = MB;
            c.quotaFile = Optional.of(file);
        });
        try (Worker worker = Worker.start(config);
                TestClient etl = TestKeys.job(ETL);
                TestClient ads = TestKeys.job(ADS)) {
            assertThat(metrics(worker))
                    .containsEntry("dovetail_tenant_refusals_total{reason=\"quota\",tenant=\"ads\"}", 0L);
            etl.write(worker.port(), 0, 1, kilobytes(2000));
            String log = Logs.during(() -> {
                assertRefused(
                        ads,
                        worker,
                        0,
                        2000,
                        "quota.tenant of 1 MB; shuffle less data, add workers, or raise --quota.tenant");
                assertRefused(ads, worker, 1, 2000, "quota.tenant of 1 MB");
            });
            assertThat(log).containsOnlyOnce("A quota refused partition").contains("/0 of ads: the jobs of tenant ads");

            Files.writeString(file, "tenant: none\ntenants:\n  etl: {tenant: 1 MB}\n");
            await().atMost(1, MINUTES)
                    .until(() -> metrics(worker).get("dovetail_tenant_quota_bytes{tenant=\"etl\"}") == MB);
            Files.writeString(file, "tenants:\n  etl: {tenant: lots}\n");
            assertThat(Logs.during(() -> await().atMost(1, MINUTES)
                            .until(() -> metrics(worker).get("dovetail_quota_file_stale") == 1)))
                    .contains(file + ", line 2: 'lots' is not a size", "The quotas read before stay in force");

            ads.write(worker.port(), 2, 1, kilobytes(3000));
            assertRefused(etl, worker, 1, 50, "raise it in the worker's --quota.file");
            assertThat(etl.read(worker.port(), 0, 0, 0)).containsExactly(TestClient.slice(kilobytes(2000), 0, 0));
            long etlBytes = 40 * (50_000 + Block.HEADER_BYTES);
            await().atMost(1, MINUTES)
                    .untilAsserted(() -> assertThat(metrics(worker))
                            .containsEntry("dovetail_tenant_stored_bytes{tenant=\"etl\"}", etlBytes)
                            .containsEntry("dovetail_tenant_stored_bytes{tenant=\"ads\"}", etlBytes * 3 / 2)
                            .containsEntry("dovetail_tenant_quota_used_bytes{tenant=\"etl\"}", etlBytes)
                            .containsEntry("dovetail_tenant_read_bytes_total{tenant=\"etl\"}", etlBytes)
                            .containsEntry("dovetail_tenant_read_bytes_total{tenant=\"ads\"}", 0L)
                            .containsEntry("dovetail_tenant_jobs{tenant=\"etl\"}", 1L)
                            .containsEntry("dovetail_tenant_refusals_total{reason=\"quota\",tenant=\"ads\"}", 2L)
                            .containsEntry("dovetail_tenant_refusals_total{reason=\"quota\",tenant=\"etl\"}", 1L)
                            .containsEntry("dovetail_tenant_refusals_total{reason=\"space\",tenant=\"etl\"}", 0L)
                            .containsEntry("dovetail_commit_duration_seconds_count", 2L)
                            .containsEntry("dovetail_first_read_duration_seconds_bucket{le=\"60.0\"}", 1L)
                            .doesNotContainKey("dovetail_tenant_quota_bytes{tenant=\"ads\"}"));
        }
    }

    @Test
    void aTenantAboveALoweredQuotaStillReceivesADrainsData() throws Exception {
        try (TestClient job = TestKeys.job(ETL)) {
            try (Worker before = Worker.start(worker("b"))) {
                job.write(before.port(), 0, 1, kilobytes(2000));
            }
            try (Worker target = Worker.start(worker("b").with(c -> c.tenantQuotaBytes = MB));
                    Worker draining = startBeside(target)) {
                job.write(draining.port(), 1, 1, kilobytes(500));

                drain(draining, "POST");

                await().atMost(1, MINUTES).until(() -> !draining.isDraining());
                assertThat(target.stats().partitions()).isEqualTo(2);
            }
        }
    }

    private static Map<String, Long> metrics(Worker worker) throws Exception {
        return CheckedClient.send(worker, "GET", "/metrics", "Authorization", "Bearer " + Tokens.bearer(ADMIN))
                .body()
                .lines()
                .filter(line -> line.startsWith("dovetail_"))
                .collect(Collectors.toMap(line -> line.substring(0, line.lastIndexOf(' ')), line ->
                        (long) Double.parseDouble(line.substring(line.lastIndexOf(' ')))));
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
