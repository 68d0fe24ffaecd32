package io.dovetail.worker;

import static io.dovetail.api.history.JobState.FAILED;
import static io.dovetail.api.history.JobState.RUNNING;
import static io.dovetail.worker.TestKeys.ADMIN;
import static io.dovetail.worker.TestKeys.ADS;
import static io.dovetail.worker.TestKeys.ETL;
import static io.dovetail.worker.TestKeys.PEER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.api.Ids;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal.NewEpoch;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.api.wire.ClusterMessages.ReleaseResponse;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.HistoryMessages.SizesResponse;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.history.Jobs;
import io.dovetail.worker.http.Tokens;
import io.dovetail.worker.rest.CheckedClient;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** Tests an epoch of the tenant etl that also has the mark of the tenant ads, as one in 65,536 does. */
class SharedMarkTest {
    private static final NewEpoch CREATED = epochOfEtl(true);
    private static final long SHARED = CREATED.epoch();
    private static final String JOB = "/jobs/" + Jobs.jobId(0);
    private static final String RELEASE = JOB + "/release?force=true&run=" + Ids.format(SHARED);

    @TempDir
    Path directory;

    private final List<Worker> workers = new ArrayList<>();
    private final TestClient etl = TestKeys.clientFor(SHARED, ETL);
    private final TestClient ads = TestKeys.clientFor(SHARED, ADS);

    /** The epoch is positive, because {@link Jobs} also uses it as a time. */
    private static NewEpoch epochOfEtl(boolean fitsAds) {
        return Stream.generate(ETL.principal()::createEpoch)
                .filter(created -> created.epoch() > 0 && ADS.principal().hasMarkOn(created.epoch()) == fitsAds)
                .findFirst()
                .orElseThrow();
    }

    @AfterEach
    void stop() {
        etl.close();
        ads.close();
        workers.forEach(Worker::close);
    }

    @Test
    void aRecordThatNamesAnothersEpochNeitherShowsNorReleasesItsData() throws Exception {
        Worker holder = start("holder");
        Worker historyWorker = start("history", holder);
        write(etl, holder);
        putJob(ads, historyWorker, FAILED, 9);

        eventually(() -> assertThat(http(ADS, historyWorker, "GET", "/overview", 200)
                        .get("stored-bytes")
                        .asLong())
                .isPositive());
        for (Key caller : List.of(ADS, ADMIN)) {
            eventually(() -> assertThat(
                            http(caller, historyWorker, "POST", RELEASE, 200).get("unreachable"))
                    .isEmpty());
        }

        assertThat(holder.stats().partitions()).isOne();
        assertThat(http(ADS, historyWorker, "GET", JOB, 200).get("stored-bytes").asLong())
                .isZero();
    }

    @Test
    void theSizesOfReleasedPartitionsStayTheirOwners() throws Exception {
        Worker worker = start("a");
        write(etl, worker);
        etl.call(worker.port(), withoutOwner(SHARED), ReleaseResponse.class);
        GetSizes getSizes = new GetSizes(SHARED, RoaringBitmap.bitmapOf(0));

        // The worker knows the epoch, and with it the owner, until just after its files are gone.
        eventually(() -> assertThat(directory.resolve("a/epochs")).isEmptyDirectory());
        await().pollDelay(Duration.ZERO)
                .during(Duration.ofMillis(200))
                .atMost(Duration.ofSeconds(2))
                .until(() -> ads.call(worker.port(), getSizes, SizesResponse.class)
                        .sums()
                        .isEmpty());
        assertThat(etl.call(worker.port(), getSizes, SizesResponse.class).sums())
                .hasSize(1);
    }

    @Test
    void eachTenantHasItsOwnRecordOfTheRunWhoeverComesFirst() throws Exception {
        Worker first = start("history");
        putJob(ads, first, FAILED, 9);
        putJob(etl, first, RUNNING, 1);
        putJob(ads, first, RUNNING, 10);
        ads.call(first.port(), withoutOwner(SHARED), ReleaseResponse.class);
        first.close();
        Worker historyWorker = start("history");
        Worker other = start("other", historyWorker);

        assertThat(etl.call(historyWorker.port(), new GetJob(SHARED, Optional.empty()), JobResponse.class)
                        .job())
                .hasValueSatisfying(job -> assertThat(job.summary().tenant()).isEqualTo("etl"));
        for (Worker asked : List.of(historyWorker, other)) {
            eventually(() -> {
                assertThat(http(ETL, asked, "GET", JOB, 200).get("state").asText())
                        .isEqualTo("RUNNING");
                assertThat(http(ADS, asked, "GET", JOB, 200).get("state").asText())
                        .isEqualTo("EXPIRED");
                assertThat(http(ADMIN, asked, "GET", "/jobs/overview", 200).get("jobs"))
                        .hasSize(2);
                http(ETL, asked, "GET", JOB + "/snapshots/details/1", 200);
                http(ADS, asked, "GET", JOB + "/snapshots/details/1", 200);
            });
        }
    }

    @Test
    void adminNamesTheTenantWhoseRunItReleases() throws Exception {
        Worker worker = start("a");
        write(etl, worker);
        putJob(etl, worker, RUNNING, 1);
        putJob(ads, worker, FAILED, 9);

        assertThat(http(ADMIN, worker, "POST", RELEASE, 409).at("/errors/0").asText())
                .contains("ads, etl", "name one as tenant");
        assertThat(http(ADS, worker, "GET", JOB, 200).get("stored-bytes").asLong())
                .isZero();
        http(ADS, worker, "POST", RELEASE + "&tenant=etl", 404);
        http(ADMIN, worker, "POST", RELEASE + "&tenant=ads", 200);
        assertThat(worker.stats().partitions()).isOne();

        http(ADMIN, worker, "POST", RELEASE + "&tenant=etl", 200);
        assertThat(worker.stats().partitions()).isZero();
    }

    @Test
    void aReleaseFromAnOlderWorkerDeletesOnlyWhatNoOtherTenantCanHaveNamed() throws Exception {
        Worker worker = start("a");
        try (TestClient peer = TestKeys.clientFor(0, PEER);
                TestClient plain = TestKeys.clientFor(epochOfEtl(false).epoch(), ETL)) {
            write(etl, worker);
            write(plain, worker);

            assertThatThrownBy(() -> peer.call(worker.port(), withoutOwner(SHARED), ReleaseResponse.class))
                    .hasMessageContaining("through an upgraded worker");
            assertThat(peer.call(worker.port(), withoutOwner(plain.epoch), ReleaseResponse.class)
                            .bytes())
                    .isPositive();
        }
        assertThat(worker.stats().partitions()).isOne();
    }

    @Test
    void aDrainMovesARecordThoughTheTargetHasAnotherTenantsRecordOfThatRun() throws Exception {
        Worker successor = start("successor");
        Worker draining = start("draining", successor);
        putJob(ads, successor, FAILED, 9);
        putJob(etl, draining, RUNNING, 1);

        http(ADMIN, draining, "POST", "/drain", 202);

        eventually(() -> assertThat(draining.isDraining()).isFalse());
        assertThat(etl.call(successor.port(), new GetJob(SHARED, Optional.empty()), JobResponse.class)
                        .job())
                .isPresent();
    }

    /** Returns a release as version 0.1.0 sends it. */
    private static Release withoutOwner(long run) {
        return new Release(run, List.of(run), true, Release.Mode.FORCE, Optional.empty());
    }

    private Worker start(String name, Worker... peers) throws IOException {
        Worker worker = Worker.start(TestKeys.workerIn(directory.resolve(name), ETL, ADS, ADMIN, PEER)
                .with(c -> c.peers = Stream.of(peers)
                        .map(peer -> new WorkerAddress("127.0.0.1", peer.port()))
                        .toList()));
        workers.add(worker);
        return worker;
    }

    private static void write(TestClient tenant, Worker worker) throws Exception {
        Lease lease = new Lease(
                tenant.epoch,
                0,
                1,
                600_000,
                true,
                LivePartitions.all(),
                List.of(),
                JobWorkerList.UNCHANGED,
                1,
                new RoaringBitmap());
        EpochOrigin origin = new EpochOrigin(SHARED, SHARED, CREATED.nonce());
        tenant.call(worker.port(), new Heartbeat(List.of(lease), List.of(), List.of(origin)), HeartbeatResponse.class);
        tenant.write(worker.port(), 0, 1, TestClient.randomPieces(1, 1, 1, 100));
    }

    private static void putJob(TestClient tenant, Worker worker, JobState state, long version) throws Exception {
        JobRecord job = Jobs.of(SHARED, Jobs.jobId(0), state, Jobs.NIGHTLY, 0, version, new long[1]);
        tenant.call(worker.port(), new PutJob(job, OptionalLong.empty()), Done.class);
    }

    private static JsonNode http(Key key, Worker worker, String method, String target, int status) throws Exception {
        return CheckedClient.call(worker, method, target, status, "Authorization", "Bearer " + Tokens.bearer(key));
    }

    private static void eventually(ThrowingRunnable check) {
        await().pollDelay(Duration.ZERO).atMost(Duration.ofSeconds(30)).untilAsserted(check);
    }
}
