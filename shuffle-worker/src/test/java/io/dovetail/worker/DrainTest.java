package io.dovetail.worker;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Key;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.ClusterMessages.Cursor;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ClusterMessages.PollResponse;
import io.dovetail.api.wire.ClusterMessages.UnregisterWorker;
import io.dovetail.api.wire.DrainMessages.LeaseState;
import io.dovetail.api.wire.DrainMessages.ListReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.api.wire.DrainMessages.TransferLease;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.TestClient.Piece;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.history.Jobs;
import io.dovetail.worker.rest.CheckedClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.roaringbitmap.RoaringBitmap;

/** Tests the drain routes on real sockets and directories. The simulation covers the races. */
class DrainTest {
    private static final List<Piece> PIECES = TestClient.randomPieces(1, 2, 20, 60_000);

    @TempDir
    Path directory;

    private final List<Worker> workers = new ArrayList<>();
    private final TestClient shuffler = new TestClient(7, 0);

    @AfterEach
    void stop() {
        shuffler.close();
        workers.forEach(Worker::close);
    }

    @Test
    void dataAndHistoryMoveAndTheDrainedWorkerStaysOutUntilItIsCancelled() throws Exception {
        Worker successor = start("successor");
        Worker draining = start("draining", successor);
        shuffler.write(draining.port(), 0, 2, PIECES);
        long age = Duration.ofMinutes(20).toMillis();
        shuffler.call(draining.port(), new PutJob(Jobs.of(1, JobState.FINISHED), OptionalLong.of(age)), Done.class);
        shuffler.call(draining.port(), new PutJob(Jobs.of(2, JobState.RUNNING), OptionalLong.empty()), Done.class);
        assertThat(CheckedClient.get(draining, "/drain").get("state").asText()).isEqualTo("serving");
        CheckedClient.get(draining, "/health?ready");

        CheckedClient.call(draining, "POST", "/drain", 202);
        draining.drained().get(TestClient.TIMEOUT_SECONDS, SECONDS);
        assertThat(CheckedClient.get(draining, "/drain").get("bytes-moved").asLong())
                .isEqualTo(successor.stats().storedBytes());
        draining.stop();

        assertThat(shuffler.read(successor.port(), 0, 1, 0)).containsExactly(TestClient.slice(PIECES, 0, 1));
        assertThat(directory.resolve("draining/epochs")).isEmptyDirectory();
        PollResponse kept = shuffler.call(successor.port(), new Poll(Cursor.START, true), PollResponse.class);
        assertThat(kept.jobs())
                .extracting(storedJob -> storedJob.summary().state())
                .containsExactlyInAnyOrder(JobState.FINISHED, JobState.RUNNING);
        assertThat(kept.jobs())
                .filteredOn(storedJob -> storedJob.summary().state().hasEnded())
                .extracting(StoredJob::receivedAt)
                .allMatch(time -> time <= kept.info().time() - age);

        Worker again = start("draining");
        CheckedClient.get(again, "/health");
        assertThat(errorOf(again, "GET", "/health?ready", 503)).contains("it is drained");
        assertThat(CheckedClient.call(again, "POST", "/drain", 200).get("state").asText())
                .isEqualTo("drained");
        assertThat(CheckedClient.send(again, "GET", "/metrics").body()).contains("dovetail_drained 1");
        assertThat(again.drained()).isNotDone();

        CheckedClient.call(again, "DELETE", "/drain", 200);
        CheckedClient.get(again, "/health?ready");
        shuffler.write(again.port(), 1, 2, PIECES);
        assertThat(directory.resolve("draining/drain")).doesNotExist();
    }

    @Test
    void aDrainWithoutPeersReportsWhyItWaitsAndResumesAfterARestart() throws Exception {
        Worker alone = start("alone");
        shuffler.write(alone.port(), 0, 2, PIECES);

        CheckedClient.call(alone, "POST", "/drain?deadline=0s", 202);

        eventually(() -> {
            JsonNode drain = CheckedClient.get(alone, "/drain");
            assertThat(drain.get("obstacle").asText()).contains("knows of none", "--peers");
            assertThat(drain.get("sole-copies").asInt()).isOne();
            assertThat(drain.get("overdue").asBoolean()).isTrue();
        });
        assertThat(CheckedClient.get(alone, "/workers")
                        .at("/workers/0/obstacle")
                        .asText())
                .contains("it is draining", "1 partitions", "knows of none");
        assertThat(CheckedClient.send(alone, "GET", "/metrics").body())
                .contains("dovetail_draining 1", "dovetail_drain_blocked 1", "dovetail_accepting 0");
        assertThat(errorOf(alone, "GET", "/health?ready", 503)).isEqualTo("The worker is not ready: it is draining.");
        assertThat(shuffler.read(alone.port(), 0, 1, 0)).containsExactly(TestClient.slice(PIECES, 0, 1));
        alone.stop();
        assertThat(alone.isDraining()).isTrue();

        Worker successor = start("successor");
        Worker again = start("alone", successor);
        eventually(
                () -> assertThat(CheckedClient.get(again, "/drain").get("state").asText())
                        .isEqualTo("drained"));
        assertThat(CheckedClient.get(again, "/drain").has("deadline")).isTrue();
        assertThat(shuffler.read(successor.port(), 0, 1, 0)).containsExactly(TestClient.slice(PIECES, 0, 1));
    }

    @Test
    void jobRecordsAloneBlockTheDrainOfTheLastWorker() throws Exception {
        Worker alone = start("alone");
        shuffler.call(alone.port(), new PutJob(Jobs.of(1, JobState.FINISHED), OptionalLong.empty()), Done.class);

        CheckedClient.call(alone, "POST", "/drain", 202);

        eventually(() -> assertThat(
                        CheckedClient.get(alone, "/drain").get("obstacle").asText())
                .contains("records of 1 jobs"));
        PutJob fromAnother = new PutJob(Jobs.of(2, JobState.FINISHED), OptionalLong.of(0));
        assertThatThrownBy(() -> shuffler.call(alone.port(), fromAnother, Done.class))
                .hasMessageContaining("leaving");
    }

    @Test
    void aWorkerThatOnlyUnregistersIsShownAsDrained() throws Exception {
        Worker successor = start("successor");
        Worker gone = start("gone");
        long id = shuffler.call(gone.port(), new Poll(Cursor.START, true), PollResponse.class)
                .info()
                .id();
        gone.close();
        shuffler.call(
                successor.port(),
                new AnnouncePeers(List.of(new KnownWorker(id, TestClient.at(gone.port()), 0))),
                Done.class);
        assertThat(CheckedClient.get(successor, "/overview").get("workers-down").asInt())
                .isOne();

        shuffler.call(successor.port(), new UnregisterWorker(id), Done.class);

        JsonNode overview = CheckedClient.get(successor, "/overview");
        assertThat(overview.get("workers-drained").asInt()).isOne();
        assertThat(overview.get("workers").asInt())
                .as("those that have not exited")
                .isOne();
        assertThat(overview.get("workers-unreachable").asInt()).isZero();
        assertThat(shuffler.call(successor.port(), new Poll(Cursor.START, true), PollResponse.class)
                        .peers())
                .as("what a worker without states is told")
                .isEmpty();
    }

    @Test
    void drainedDataKeepsItsTenant() throws Exception {
        Key[] keys = {TestKeys.ETL, TestKeys.ADS, TestKeys.ADMIN, TestKeys.PEER};
        Path path = directory.resolve("draining");
        try (Worker successor = Worker.start(TestKeys.workerIn(directory.resolve("successor"), keys));
                TestClient owner = TestKeys.job(TestKeys.ETL);
                TestClient other = TestKeys.clientFor(owner.epoch, TestKeys.ADS)) {
            WorkerConfig config = TestKeys.workerIn(path, keys)
                    .with(c -> c.peers = List.of(new WorkerAddress("127.0.0.1", successor.port())));
            try (Worker draining = Worker.start(config)) {
                owner.write(draining.port(), 0, 2, PIECES);
                owner.call(
                        draining.port(),
                        new PutJob(Jobs.of(owner.epoch, JobState.FINISHED), OptionalLong.empty()),
                        Done.class);
                assertThat(CheckedClient.send(draining, "POST", "/drain").statusCode())
                        .isEqualTo(401);
            }
            Files.writeString(path.resolve("drain"), "format=1\nstate=draining\nstart=0\n");

            try (Worker draining = Worker.start(config)) {
                await().atMost(Duration.ofMinutes(1)).until(() -> !draining.isDraining());
            }

            ListReplicas request = new ListReplicas(List.of(owner.epoch));
            LeaseState takeover = new LeaseState(9, 1_000, 0, 1, LivePartitions.all(), JobWorkerList.UNCHANGED);
            assertThatThrownBy(() -> other.call(successor.port(), new TransferLease(owner.epoch, takeover), Done.class))
                    .hasMessageContaining("does not belong to ads");
            assertThat(other.call(successor.port(), request, ReplicaList.class).replicas())
                    .isEmpty();
            assertThat(other.call(successor.port(), new Poll(Cursor.START, true), PollResponse.class)
                            .jobs())
                    .isEmpty();
            assertThat(owner.call(successor.port(), new Poll(Cursor.START, true), PollResponse.class)
                            .jobs())
                    .hasSize(1);
            assertThat(owner.read(successor.port(), 0, 1, 0)).containsExactly(TestClient.slice(PIECES, 0, 1));
        }
    }

    @Test
    void aMastersFinalHeartbeatDoesNotShortenTheLeaseOfDataInTransit() throws Exception {
        int successor = start("successor").port();
        long hour = Duration.ofHours(1).toMillis();
        LeaseState leaseState = new LeaseState(0, hour, hour, 1, LivePartitions.all(), JobWorkerList.UNCHANGED);
        Lease finalLease = new Lease(
                shuffler.epoch,
                0,
                1,
                hour,
                false,
                LivePartitions.all(),
                List.of(),
                JobWorkerList.UNCHANGED,
                1,
                new RoaringBitmap());

        shuffler.call(successor, new TransferLease(shuffler.epoch, leaseState), Done.class);
        shuffler.call(successor, new Heartbeat(List.of(finalLease), List.of(), List.of()), HeartbeatResponse.class);
        shuffler.write(successor, 0, 2, PIECES);

        assertThat(shuffler.call(successor, new ListReplicas(List.of(shuffler.epoch)), ReplicaList.class)
                        .replicas())
                .singleElement()
                .matches(epochReplicas -> epochReplicas.lease().millisLeft() > hour / 2, "has most of its lease left");
    }

    @Test
    void aBadDeadlineStartsNothing() throws Exception {
        Worker worker = start("a");

        for (String deadline : List.of("soon", "-5s", "", "1798761600")) {
            assertThat(errorOf(worker, "POST", "/drain?deadline=" + deadline, 400))
                    .contains("deadline");
        }

        CheckedClient.get(worker, "/health?ready");
    }

    @Test
    void aDamagedRecordOfADrainStopsTheStart() throws Exception {
        Files.writeString(
                Files.createDirectories(directory.resolve("a")).resolve("drain"), "format=2\nstate=drained\n");

        assertThatThrownBy(() -> start("a")).hasMessageContainingAll("drain is damaged", "delete it");
    }

    private Worker start(String name, Worker... peers) throws StartupException {
        Worker worker = Worker.start(TestClient.workerIn(directory.resolve(name))
                .with(c -> c.peers = Arrays.stream(peers)
                        .map(peer -> new WorkerAddress("127.0.0.1", peer.port()))
                        .toList()));
        workers.add(worker);
        return worker;
    }

    private static String errorOf(Worker worker, String method, String target, int status) throws Exception {
        return CheckedClient.call(worker, method, target, status)
                .at("/errors/0")
                .asText();
    }

    private static void eventually(ThrowingRunnable check) {
        await().pollDelay(Duration.ZERO).atMost(Duration.ofMinutes(1)).untilAsserted(check);
    }
}
