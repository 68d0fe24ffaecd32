package io.dovetail.worker.rest;

import static io.dovetail.api.history.JobState.FAILED;
import static io.dovetail.api.history.JobState.FINISHED;
import static io.dovetail.api.history.JobState.RUNNING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Credentials;
import io.dovetail.api.auth.Key;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.block.BlockEncoder;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.PartitionWriter;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.net.Transport;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.ClusterMessages.Cursor;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ClusterMessages.PollResponse;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.api.wire.ClusterMessages.ReleaseResponse;
import io.dovetail.api.wire.ClusterMessages.UnregisterWorker;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.GetSizes;
import io.dovetail.api.wire.HistoryMessages.GetSnapshot;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.HistoryMessages.SizesResponse;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.ReadMessages;
import io.dovetail.api.wire.ReadMessages.Read;
import io.dovetail.api.wire.ReadMessages.Selection;
import io.dovetail.api.wire.SessionMessages.ChangeId;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.StateMessages.DrainProgress;
import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.history.Jobs;
import io.dovetail.worker.http.Tokens;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

/** Two tenants, whose jobs have the same id as in Flink's application mode. */
class TenantsTest {
    private static final Key ETL = new Key("etl", Secret.random());
    private static final Key ADS = new Key("ads", Secret.random());
    private static final Key ADMIN = new Key("admin", Secret.random());
    private static final Key PEER = new Key("peer", Secret.random());
    private static final String JOB = "/jobs/" + Jobs.jobId(0);

    @TempDir
    Path directory;

    private final List<Worker> workers = new ArrayList<>();
    private final ShuffleClient client = new ShuffleClient(new SocketNetwork("test"), new MemoryBudget(0, 1));
    private final long etlRun = epochOf(ETL, ADS);
    private final long adsRun = epochOf(ADS, ETL);

    /** One epoch in 65,536 has the other's mark too. {@link Jobs} uses it as a time, which cannot be negative. */
    private static long epochOf(Key owner, Key other) {
        Principal principal = owner.principal();
        return Stream.generate(principal::newEpoch)
                .filter(epoch -> epoch > 0 && !other.principal().hasMarkOn(epoch))
                .findFirst()
                .orElseThrow();
    }

    @BeforeEach
    void start() throws IOException {
        writeKeys(ETL, ADS, ADMIN, PEER);
    }

    @AfterEach
    void stop() {
        client.close();
        workers.forEach(Worker::close);
    }

    private void writeKeys(Key... keys) throws IOException {
        Files.write(
                directory.resolve("keys"),
                Arrays.stream(keys)
                        .map(key -> key.principal() + "=" + key.secret().reveal())
                        .toList());
    }

    private Worker start(String name, Worker... peers) throws IOException {
        Worker worker =
                Worker.start(WorkerConfig.onFreePorts(directory.resolve(name)).with(config -> {
                    config.keys = Optional.of(directory.resolve("keys"));
                    config.peers = Arrays.stream(peers)
                            .map(peer -> new WorkerAddress("127.0.0.1", peer.port()))
                            .toList();
                }));
        workers.add(worker);
        return worker;
    }

    private static Endpoint at(Worker worker) {
        return Endpoint.of("127.0.0.1", worker.port());
    }

    private ShuffleClient as(Key key) {
        return client.withCredentials(Credentials.of(List.of(key), "the test"));
    }

    private <T extends Message> T ask(Key key, Worker worker, Message message, Class<T> type) throws Exception {
        return CompletableFuture.completedFuture(as(key))
                .thenComposeAsync(asker -> asker.call(at(worker), message, type), client.loop())
                .get(1, TimeUnit.MINUTES);
    }

    private static JsonNode http(Key key, Worker worker, String method, String target, int status) throws Exception {
        return CheckedClient.call(worker, method, target, status, "Authorization", "Bearer " + Tokens.bearer(key));
    }

    private static List<String> jobsOf(Key key, Worker worker) throws Exception {
        return http(key, worker, "GET", "/jobs/overview", 200)
                .get("jobs")
                .valueStream()
                .map(job -> job.get("tenant").asText() + " " + job.get("state").asText())
                .toList();
    }

    private static JobRecord job(long run, JobState state, long version) {
        return Jobs.of(run, Jobs.jobId(0), state, Jobs.NIGHTLY, 0, version, new long[1]);
    }

    private void runJob(Key key, Worker worker, long run) throws Exception {
        JobDescriptor job =
                new JobDescriptor(run, 1, Codec.NONE, Jobs.LEASE_MILLIS, 30_000, List.of(at(worker)), List.of());
        try (PartitionWriter writer =
                new PartitionWriter(as(key), job, new PartitionSpec(0, 0, 1, new byte[0]), job.workers())) {
            writer.start();
            ByteBuf frame = Transport.BUFFERS.directBuffer(BlockEncoder.capacityFor(100));
            new BlockEncoder(run, 0, Codec.NONE).append(frame, 0, false, ByteBuffer.allocate(100));
            writer.write(frame).get(1, TimeUnit.MINUTES);
            writer.commit(0, new long[] {100}).get(1, TimeUnit.MINUTES);
        }
        ask(key, worker, new PutJob(job(run, RUNNING, 1), OptionalLong.empty()), Done.class);
    }

    private static void eventually(ThrowingRunnable check) {
        await().pollDelay(Duration.ZERO).atMost(Duration.ofMinutes(1)).untilAsserted(check);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void throughAnyWorkerATenantSeesAndReleasesOnlyItsOwnJobs(boolean hasPeerKey) throws Exception {
        if (!hasPeerKey) {
            writeKeys(ETL, ADS, ADMIN);
        }
        Worker holder = start("holder");
        Worker other = start("other", holder);
        runJob(ETL, holder, etlRun);
        runJob(ADS, holder, adsRun);
        String etlsRun = "run=" + Ids.format(etlRun);

        for (Worker asked : List.of(holder, other)) {
            eventually(() -> {
                assertThat(jobsOf(ADMIN, asked)).containsExactlyInAnyOrder("etl RUNNING", "ads RUNNING");
                assertThat(jobsOf(ADS, asked)).containsExactly("ads RUNNING");
                JsonNode own = http(ADS, asked, "GET", JOB, 200);
                assertThat(own.get("run").asText()).isEqualTo(Ids.format(adsRun));
                assertThat(own.get("other-runs")).isEmpty();
                assertThat(http(ADMIN, asked, "GET", "/jobs/overview?tenant=ads", 200)
                                .findValuesAsText("tenant"))
                        .containsExactly("ads");
                assertThat(http(ADS, asked, "GET", "/jobs/overview?tenant=etl", 200)
                                .get("jobs"))
                        .isEmpty();
                JsonNode overview = http(ADS, asked, "GET", "/overview", 200);
                assertThat(overview.get("jobs-running").asInt()).isOne();
                assertThat(overview.get("caller").valueStream().map(JsonNode::asText))
                        .containsExactly("ads", "false", "false", "true");
                assertThat(overview.get("stored-bytes").asLong())
                        .isEqualTo(holder.stats().storedBytes())
                        .isEqualTo(2 * own.get("stored-bytes").asLong());
            });
            for (String route : List.of("", "/snapshots", "/snapshots/details/1", "/snapshots/details/latest")) {
                http(ADS, asked, "GET", JOB + route + "?" + etlsRun, 404);
            }
            http(ADS, asked, "POST", JOB + "/release?force=true&" + etlsRun, 404);
        }
        assertThat(holder.stats().partitions()).isEqualTo(2);

        eventually(() -> {
            http(ADS, other, "POST", JOB + "/release?force=true", 200);
            assertThat(holder.stats().partitions()).isOne();
        });
        assertThat(http(ETL, holder, "GET", JOB, 200).get("stored-bytes").asLong())
                .isPositive();
        assertThat(http(ADMIN, holder, "GET", "/jobs/overview?sort=stored-bytes", 200)
                        .findValuesAsText("tenant"))
                .containsExactly("etl", "ads");
        eventually(() -> {
            http(ADMIN, other, "POST", JOB + "/release?force=true&" + etlsRun, 200);
            assertThat(holder.stats().partitions()).isZero();
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theViewerSeesEveryJobAndChangesNothingWhileATenantNamedViewerStaysATenant(boolean hasPeerKey)
            throws Exception {
        Key viewer = new Key("_viewer", Secret.random());
        Key lookalike = new Key("viewer", Secret.random());
        writeKeys(ETL, ADS, viewer, lookalike, hasPeerKey ? PEER : ADMIN);
        Worker holder = start("holder");
        Worker other = start("other", holder);
        runJob(ETL, holder, etlRun);
        runJob(ADS, holder, adsRun);

        eventually(() -> {
            assertThat(jobsOf(viewer, other)).containsExactlyInAnyOrder("etl RUNNING", "ads RUNNING");
            assertThat(http(viewer, other, "GET", JOB + "?tenant=etl", 200)
                            .get("stored-bytes")
                            .asLong())
                    .isPositive();
            http(viewer, other, "GET", JOB + "/snapshots/details/1", 200);
        });
        assertThat(http(viewer, other, "GET", "/overview", 200)
                        .get("caller")
                        .valueStream()
                        .map(JsonNode::asText))
                .containsExactly("_viewer", "true", "true", "false");
        assertThat(jobsOf(lookalike, other)).isEmpty();

        http(viewer, other, "POST", JOB + "/release?force=true&run=" + Ids.format(etlRun), 403);
        http(viewer, other, "POST", "/drain", 403);
        RoaringBitmap first = RoaringBitmap.bitmapOf(0);
        for (Message request : List.of(
                new Read(etlRun, ReadMessages.Mode.values()[0], List.of(new Selection(first, 0, 0)), Map.of()),
                new Release(etlRun, List.of(etlRun), true, Release.Mode.FORCE, Optional.of("etl")),
                new PutJob(job(etlRun, JobState.FAILED, 9), OptionalLong.of(0)),
                new Heartbeat(List.of(), List.of(), List.of()),
                new AnnouncePeers(List.of()),
                new UnregisterWorker(1),
                new ChangeId(1))) {
            assertThatThrownBy(() -> ask(viewer, holder, request, Done.class))
                    .hasMessageContaining("opens only the records of jobs");
        }
        assertThat(holder.stats().partitions()).isEqualTo(2);
    }

    @Test
    void theDataPortTellsATenantNothingOfAnothersJobAndLetsItChangeNothing() throws Exception {
        Worker worker = start("a");
        runJob(ETL, worker, etlRun);
        GetSizes measure = new GetSizes(etlRun, RoaringBitmap.bitmapOf(0));

        for (Key key : List.of(ETL, ADS)) {
            boolean isOwner = key.equals(ETL);
            PollResponse polled = ask(key, worker, new Poll(Cursor.START, true), PollResponse.class);
            assertThat(List.of(
                            !ask(key, worker, measure, SizesResponse.class)
                                    .sums()
                                    .isEmpty(),
                            ask(key, worker, new GetJob(etlRun, Optional.empty()), JobResponse.class)
                                    .job()
                                    .isPresent(),
                            ask(
                                            key,
                                            worker,
                                            new GetSnapshot(etlRun, 1, true, true, Optional.empty()),
                                            JobResponse.class)
                                    .job()
                                    .isPresent(),
                            !polled.jobs().isEmpty(),
                            polled.info().storedBytes().containsKey(etlRun)))
                    .containsOnly(isOwner);
        }
        for (Release.Mode mode : Release.Mode.values()) {
            assertThat(ask(
                            ADS,
                            worker,
                            new Release(etlRun, List.of(etlRun), true, mode, Optional.empty()),
                            ReleaseResponse.class))
                    .isEqualTo(new ReleaseResponse(0, false));
        }
        // The second worker does not know the run, and the record would hide the true one.
        for (Worker holder : List.of(worker, start("b"))) {
            for (Key key : List.of(ADS, PEER)) {
                PutJob forged = new PutJob(job(etlRun, FAILED, 9).withTenant("etl"), OptionalLong.empty());
                assertThatThrownBy(() -> ask(key, holder, forged, Done.class)).hasMessageContaining("does not belong");
            }
        }
        assertThat(worker.stats().partitions()).isOne();
        assertThat(jobsOf(ETL, worker)).containsExactly("etl RUNNING");
    }

    @Test
    void theWorkerSetsTheOwnerAndKeepsItOverARestart() throws Exception {
        Worker first = start("a");
        ask(ADS, first, new PutJob(job(adsRun, FINISHED, 1).withTenant("etl"), OptionalLong.empty()), Done.class);
        ask(ETL, first, new PutJob(job(etlRun, RUNNING, 1), OptionalLong.empty()), Done.class);
        first.close();

        Worker worker = start("a");

        assertThat(jobsOf(ADS, worker)).containsExactly("ads FINISHED");
        assertThat(jobsOf(ETL, worker)).containsExactly("etl RUNNING");
    }

    @Test
    void workersThatATenantAnnouncesCountOnlyOnceVerified() throws Exception {
        Worker asked = start("asked");
        Worker known = start("known");
        Worker later = start("later");
        ask(ETL, asked, new AnnouncePeers(List.of(new KnownWorker(idOf(known), at(known), 0))), Done.class);
        eventually(() -> assertThat(addressesKnownTo(asked)).containsExactly("127.0.0.1:" + known.port()));

        KnownWorker moved = new KnownWorker(idOf(known), at(later), 0);
        KnownWorker valid = new KnownWorker(idOf(later), at(later), 0);
        KnownWorker invented = new KnownWorker(7, at(known), 0);
        ask(ADS, asked, new AnnouncePeers(List.of(moved, invented, valid)), Done.class);

        // Announcements are checked in order.
        eventually(() -> assertThat(peersOf(asked)).map(KnownWorker::id).contains(valid.id()));
        KnownWorker itself = new KnownWorker(idOf(asked), at(asked), 0);
        assertThat(peersOf(asked))
                .filteredOn(worker ->
                        worker.id() != itself.id() || !worker.endpoint().equals(itself.endpoint()))
                .map(worker -> worker.id() + " " + worker.endpoint().port())
                .containsExactlyInAnyOrder(moved.id() + " " + known.port(), valid.id() + " " + later.port());
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aTenantsOwnWorkerDoesNotPassForOneOfTheService(boolean hasReservedKeys) throws Exception {
        if (!hasReservedKeys) {
            writeKeys(ADS, ETL);
        }
        Worker asked = start("asked");
        Worker real = start("real");
        Path ownKeys = Files.writeString(
                directory.resolve("own-keys"), "ads=" + ADS.secret().reveal());
        Worker own = Worker.start(
                WorkerConfig.onFreePorts(directory.resolve("own")).with(config -> config.keys = Optional.of(ownKeys)));
        workers.add(own);
        KnownWorker posing = new KnownWorker(idOf(own), at(own), 0);
        KnownWorker valid = new KnownWorker(idOf(real), at(real), 0);

        ask(ADS, asked, new AnnouncePeers(List.of(posing, valid)), Done.class);

        // Announcements are checked in order.
        eventually(() -> assertThat(peersOf(asked)).map(KnownWorker::id).contains(valid.id()));
        assertThat(peersOf(asked)).map(KnownWorker::id).doesNotContain(posing.id());
    }

    @Test
    void aBlockedDrainNamesTheDataToAdminAlone() throws Exception {
        Worker alone = start("alone");
        runJob(ETL, alone, etlRun);

        http(ADMIN, alone, "POST", "/drain", 202);

        eventually(() -> {
            assertThat(http(ADMIN, alone, "GET", "/drain", 200).get("obstacle").asText())
                    .contains(Ids.format(etlRun));
            assertThat(ask(ADS, alone, new Poll(Cursor.START, true), PollResponse.class)
                            .info()
                            .unavailableReason())
                    .contains("it is draining", "are left; ");
            assertThat(http(ADMIN, alone, "GET", "/workers", 200)
                            .at("/workers/0/drain/obstacle")
                            .asText())
                    .contains(Ids.format(etlRun));
            assertThat(http(ADS, alone, "GET", "/workers", 200)
                            .at("/workers/0/drain/obstacle")
                            .asText())
                    .isEqualTo(DrainProgress.REDACTED_OBSTACLE);
            assertThat(ask(ADS, alone, new Poll(Cursor.START, true), PollResponse.class)
                            .states()
                            .orElseThrow()
                            .drain()
                            .obstacle())
                    .isEqualTo(DrainProgress.REDACTED_OBSTACLE);
        });
        assertThat(http(ADS, alone, "GET", "/workers", 200)
                        .at("/workers/0/obstacle")
                        .asText())
                .doesNotContain(Ids.format(etlRun))
                .contains("held up");
    }

    private long idOf(Worker worker) throws Exception {
        return ask(ADS, worker, new Poll(Cursor.START, true), PollResponse.class)
                .info()
                .id();
    }

    private List<KnownWorker> peersOf(Worker worker) throws Exception {
        return ask(ADS, worker, new Poll(Cursor.START, true), PollResponse.class)
                .peers();
    }

    private static List<String> addressesKnownTo(Worker worker) throws Exception {
        return http(ADMIN, worker, "GET", "/workers", 200)
                .get("workers")
                .valueStream()
                .filter(each -> !each.get("self").asBoolean())
                .map(each -> each.get("address").asText())
                .toList();
    }

    @Test
    void everyRouteButHealthNeedsATokenWhichOpensNoDataPortAndGoesWithItsKey() throws Exception {
        Worker worker = start("a");
        for (String target : List.of("/", "/ui/main.js", "/metrics", "/openapi.yaml", "/drain")) {
            assertThat(CheckedClient.send(worker, "GET", target).statusCode())
                    .as(target)
                    .isEqualTo(401);
        }
        for (String target : List.of("/overview", "/workers", "/jobs/overview", JOB, JOB + "/snapshots")) {
            CheckedClient.call(worker, "GET", target, 401);
        }
        CheckedClient.call(worker, "POST", JOB + "/release", 401);
        CheckedClient.get(worker, "/health");
        Key token = new Key("etl", Secret.of(Tokens.bearer(ETL)));
        assertThatThrownBy(() -> ask(token, worker, new GetJob(1, Optional.empty()), JobResponse.class))
                .hasMessageContaining("the secret is wrong");

        Key next = new Key("etl", Secret.random());
        writeKeys(ETL, next);
        eventually(() -> jobsOf(next, worker));
        jobsOf(ETL, worker);
        writeKeys(next);
        eventually(() -> http(ETL, worker, "GET", "/overview", 401));
    }
}
