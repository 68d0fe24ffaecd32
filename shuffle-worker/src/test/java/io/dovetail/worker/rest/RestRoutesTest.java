package io.dovetail.worker.rest;

import static io.dovetail.api.history.JobState.CANCELED;
import static io.dovetail.api.history.JobState.ENDED;
import static io.dovetail.api.history.JobState.EXPIRED;
import static io.dovetail.api.history.JobState.FAILED;
import static io.dovetail.api.history.JobState.FINISHED;
import static io.dovetail.api.history.JobState.RUNNING;
import static io.dovetail.worker.rest.CheckedClient.call;
import static io.dovetail.worker.rest.CheckedClient.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Ids;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.history.JobState;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.history.SnapshotRecord;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.history.WorkerInfo;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.wire.ClusterMessages.AnnouncePeers;
import io.dovetail.api.wire.ClusterMessages.Cursor;
import io.dovetail.api.wire.ClusterMessages.Poll;
import io.dovetail.api.wire.ClusterMessages.PollResponse;
import io.dovetail.api.wire.ClusterMessages.Release;
import io.dovetail.api.wire.ClusterMessages.ReleaseResponse;
import io.dovetail.api.wire.HistoryMessages.GetSnapshot;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.Heartbeat;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.api.wire.StateMessages.StateReport;
import io.dovetail.worker.Worker;
import io.dovetail.worker.cluster.ClusterQueryService;
import io.dovetail.worker.cluster.ClusterView;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.config.WorkerConfig;
import io.dovetail.worker.history.Jobs;
import io.dovetail.worker.membership.PeerRegistry;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.roaringbitmap.RoaringBitmap;

/** A scan may time out on a busy machine, so the tests await whatever needs another worker's answer. */
class RestRoutesTest {
    @TempDir
    Path directory;

    private final List<Worker> workers = new ArrayList<>();
    private final ShuffleClient master = new ShuffleClient(new SocketNetwork("test-master"), new MemoryBudget(0, 1));

    @AfterEach
    void stop() {
        master.close();
        workers.forEach(Worker::close);
    }

    private Worker start(String name, int... peers) throws StartupException {
        Worker worker = Worker.start(WorkerConfig.onFreePorts(directory.resolve(name))
                .with(config -> config.peers = Arrays.stream(peers)
                        .mapToObj(port -> new WorkerAddress("127.0.0.1", port))
                        .toList()));
        workers.add(worker);
        return worker;
    }

    private static Endpoint at(Worker worker) {
        return Endpoint.of("127.0.0.1", worker.port());
    }

    private void tell(Worker worker, Message message) throws Exception {
        ask(worker, message, Done.class);
    }

    private static void eventually(ThrowingRunnable check) {
        await().pollDelay(Duration.ZERO).atMost(Duration.ofMinutes(1)).untilAsserted(check);
    }

    private static String pathOf(long job) {
        return "/jobs/" + Jobs.jobId(job);
    }

    private static List<Long> runsIn(Worker worker, String query) throws Exception {
        return get(worker, "/jobs/overview" + query)
                .get("jobs")
                .valueStream()
                .map(job -> Long.parseLong(job.get("run").asText(), 16))
                .toList();
    }

    private static String errorOf(Worker worker, String method, String target, int status) throws Exception {
        return call(worker, method, target, status).at("/errors/0").asText();
    }

    @Test
    void theDocumentIsServedAndListsEveryRoute() throws Exception {
        Worker worker = start("a");
        assertThat(CheckedClient.send(worker, "GET", "/openapi.yaml").body()).startsWith("openapi: 3.1");
        get(worker, "/health");
        assertThat(new RestRoutes(null).routes())
                .allSatisfy(route -> assertThat(CheckedClient.DOCUMENT
                                .path("paths")
                                .path(route.path())
                                .has(route.method().toLowerCase(Locale.ROOT)))
                        .as(route.path())
                        .isTrue());
    }

    @Test
    void anyWorkerAnswersForAllAndCountsEachJobOnce() throws Exception {
        Worker a = start("a");
        Worker b = start("b");
        Worker asked = start("c", a.port(), b.port());
        List<JobState> states = List.of(FINISHED, FINISHED, FAILED, CANCELED, ENDED, EXPIRED, RUNNING);
        for (int run = 0; run < states.size(); run++) {
            tell(a, new PutJob(Jobs.of(run, states.get(run)), OptionalLong.empty()));
            tell(b, new PutJob(Jobs.of(run, states.get(run)), OptionalLong.empty()));
        }
        // One of the two workers with its record missed the end of this job.
        tell(a, new PutJob(Jobs.of(9, RUNNING), OptionalLong.empty()));
        tell(
                b,
                new PutJob(
                        Jobs.of(9, Jobs.jobId(9), FINISHED, Jobs.NIGHTLY, 0, 2, new long[] {4, 400, 2}),
                        OptionalLong.empty()));

        eventually(() -> {
            JsonNode overview = get(asked, "/overview");
            assertThat(Stream.of("running", "finished", "failed", "cancelled", "ended", "expired")
                            .map(state -> overview.get("jobs-" + state).asInt()))
                    .containsExactly(1, 3, 1, 1, 1, 1);
            assertThat(overview.get("workers").asInt()).isEqualTo(3);
            assertThat(overview.get("capacity-bytes").asLong()).isPositive();
            assertThat(get(asked, "/workers").findValues("http-port").stream().map(JsonNode::asInt))
                    .containsExactlyInAnyOrder(a.httpPort(), b.httpPort(), asked.httpPort());
            JsonNode job = get(asked, pathOf(9));
            assertThat(job.get("state").asText()).isEqualTo("FINISHED");
            assertThat(job.get("name").asText()).isEqualTo(Jobs.NAME);
            assertThat(job.at("/cluster/kubernetes.cluster-id").asText()).isEqualTo("nightly");
            assertThat(job.at("/results/0/subpartition-bytes")).hasToString("[4,400,2]");
        });
    }

    @Test
    void jobsArePagedAndFilteredAndRunsThatShareAnIdCanBeReached() throws Exception {
        Worker worker = start("a");
        tell(worker, new PutJob(Jobs.of(1, RUNNING), OptionalLong.empty()));
        tell(worker, new PutJob(Jobs.of(2, CANCELED), OptionalLong.empty()));
        tell(
                worker,
                new PutJob(
                        Jobs.of(3, Jobs.jobId(2), FINISHED, ClusterInfo.empty(), 0, 1, new long[1]),
                        OptionalLong.empty()));

        assertThat(runsIn(worker, "")).containsExactly(1L, 3L, 2L);
        assertThat(runsIn(worker, "?offset=1&limit=1")).containsExactly(3L);
        assertThat(runsIn(worker, "?state=running,CANCELED")).containsExactly(1L, 2L);
        assertThat(runsIn(worker, "?cluster=nightly&state=cancelled")).containsExactly(2L);
        assertThat(runsIn(worker, "?cluster=kubernetes.namespace%3Detl")).containsExactly(1L, 2L);
        assertThat(runsIn(worker, "?cluster=etl/nightly")).containsExactly(1L, 2L);
        assertThat(runsIn(worker, "?cluster=nightly/etl")).isEmpty();
        assertThat(runsIn(worker, "?cluster=standalone")).containsExactly(3L);
        assertThat(get(worker, "/jobs/overview?limit=1").get("total").asInt()).isEqualTo(3);
        JsonNode latest = get(worker, pathOf(2));
        assertThat(latest.get("state").asText()).isEqualTo("FINISHED");
        String other = latest.at("/other-runs/0/run").asText();
        assertThat(get(worker, pathOf(2) + "?run=" + other).get("state").asText())
                .isEqualTo("CANCELED");
        assertThat(errorOf(worker, "GET", pathOf(2) + "?run=" + Ids.format(1), 404))
                .contains("has no run");
        for (String bad : List.of(
                "overview?limit=0",
                "overview?limit=1001",
                "overview?offset=x",
                "overview?state=done",
                "xyz",
                Jobs.jobId(2) + "?run=1")) {
            assertThat(errorOf(worker, "GET", "/jobs/" + bad, 400)).contains("Expected");
        }
    }

    @Test
    void jobsAreFilteredByNameAndIdAndSortedBySize() throws Exception {
        Worker worker = start("a");
        tell(worker, new PutJob(Jobs.named(1, "ab" + "0".repeat(30), "Nightly ETL", RUNNING, 5), OptionalLong.empty()));
        tell(worker, new PutJob(Jobs.named(2, "ac" + "0".repeat(30), "ÜBER etl", FAILED, 900), OptionalLong.empty()));
        tell(worker, new PutJob(Jobs.named(3, "0".repeat(30) + "ab", "ads", FINISHED, 70), OptionalLong.empty()));

        assertThat(runsIn(worker, "?name=etl")).containsExactly(1L, 2L);
        assertThat(runsIn(worker, "?name=+%C3%BCber+")).containsExactly(2L);
        assertThat(runsIn(worker, "?name=.*")).isEmpty();
        assertThat(runsIn(worker, "?jid=AB")).containsExactly(1L);
        assertThat(runsIn(worker, "?tenant=etl")).isEmpty();
        assertThat(runsIn(worker, "?name=&jid=&tenant=&cluster=&state=")).containsExactly(1L, 3L, 2L);
        assertThat(runsIn(worker, "?sort=bytes")).containsExactly(2L, 3L, 1L);
        assertThat(runsIn(worker, "?sort=bytes&name=etl&offset=1")).containsExactly(1L);
        assertThat(runsIn(worker, "?state=failed&state=running")).containsExactly(1L, 2L);
        for (String bad : List.of("sort=size", "jid=xyz", "tenant=a/b", "name=a&name=b")) {
            assertThat(errorOf(worker, "GET", "/jobs/overview?" + bad, 400)).contains("Expected");
        }
        assertThat(get(worker, "/overview").get("caller"))
                .hasToString("{\"name\":\"\",\"sees-all-jobs\":true,\"may-read-metrics\":true,\"may-change\":true}");
    }

    @Test
    void everyRouteTakesTheParametersOfTheDocumentAndRefusesOthers() throws Exception {
        Worker worker = start("a");
        for (Map.Entry<String, JsonNode> path :
                CheckedClient.DOCUMENT.get("paths").properties()) {
            String target = path.getKey().replace("{jobid}", Jobs.jobId(1)).replace("{id}", "1");
            for (String method : List.of("get", "post", "delete")) {
                if (path.getValue().has(method)) {
                    String error = errorOf(worker, method.toUpperCase(Locale.ROOT), target + "?stat=1", 400);
                    List<String> described = Stream.of(
                                    path.getValue(), path.getValue().get(method))
                            .flatMap(part -> part.path("parameters").valueStream())
                            .map(CheckedClient::resolve)
                            .filter(parameter -> parameter.get("in").asText().equals("query"))
                            .map(parameter -> parameter.get("name").asText())
                            .toList();
                    assertThat(error)
                            .startsWith("The query parameter 'stat' is unknown.")
                            .endsWith(" takes " + (described.isEmpty() ? "none" : String.join(", ", described)) + ".");
                }
            }
        }
        assertThat(CheckedClient.send(worker, "GET", "/metrics?stat=1").statusCode())
                .isEqualTo(400);
        assertThat(worker.isDraining()).isFalse();
    }

    @Test
    void theLatestSnapshotIsTheOneWithTheHighestId() throws Exception {
        Worker worker = start("a");
        tell(worker, new PutJob(Jobs.of(1, FINISHED), OptionalLong.empty()));
        JobRecord plain = Jobs.of(2, FINISHED);
        tell(
                worker,
                new PutJob(
                        new JobRecord(plain.summary(), plain.results(), List.of(), JobRecord.Snapshots.NONE),
                        OptionalLong.empty()));
        String details = pathOf(1) + "/snapshots/details/";

        JsonNode completed = get(worker, details + "latest?status=COMPLETED");
        assertThat(completed).isEqualTo(get(worker, details + "2"));
        assertThat(completed.get("state_size").asInt()).isEqualTo(780);
        assertThat(completed.get("end_to_end_duration").asInt()).isEqualTo(4);
        assertThat(completed
                        .at("/tasks/" + "a".repeat(32) + "/num_acknowledged_subtasks")
                        .asInt())
                .isEqualTo(2);
        assertThat(get(worker, details + "latest"))
                .isEqualTo(get(worker, details + "3"))
                .isEqualTo(get(worker, details + "latest?status=FAILED"));
        JsonNode history = get(worker, pathOf(1) + "/snapshots");
        assertThat(history.at("/counts/total").asInt()).isEqualTo(3);
        assertThat(history.findValuesAsText("id")).containsExactly("3", "2", "1");
        for (String bad : List.of("latest?status=IN_PROGRESS", "latest?status=", "first", "-1")) {
            call(worker, "GET", details + bad, 400);
        }
        assertThat(errorOf(worker, "GET", details + "4", 404)).contains("no snapshot 4");
        assertThat(errorOf(worker, "GET", pathOf(2) + "/snapshots/details/latest", 404))
                .contains("has no snapshot");
        assertThat(errorOf(worker, "GET", pathOf(3) + "/snapshots/details/latest", 404))
                .contains("is unknown");
    }

    @Test
    void peersAreLearntFromMastersAndEachOtherAndRemembered() throws Exception {
        Worker holder = start("holder");
        Worker hub = start("hub", holder.port());
        tell(holder, new PutJob(Jobs.of(1, FINISHED), OptionalLong.empty()));
        eventually(() -> get(hub, pathOf(1)));
        Worker first = start("asked");
        long hubId = Ids.parse(get(hub, "/workers")
                        .get("workers")
                        .valueStream()
                        .filter(worker -> worker.get("self").asBoolean())
                        .findAny()
                        .orElseThrow()
                        .get("id")
                        .asText())
                .orElseThrow();
        tell(first, new AnnouncePeers(List.of(new KnownWorker(hubId, at(hub), 0))));
        eventually(() -> get(first, pathOf(1)));
        first.close();
        hub.close();

        Worker restarted = start("asked");

        eventually(() -> {
            get(restarted, pathOf(1));
            assertThat(get(restarted, "/workers").get("workers"))
                    .hasSize(3)
                    .filteredOn(worker -> !worker.get("reachable").asBoolean())
                    .extracting(worker -> worker.get("id").asText())
                    .containsExactly(Ids.format(hubId));
        });
        holder.close();
        assertThat(runsIn(restarted, "")).as("its jobs stay listed").containsExactly(1L);
        assertThat(errorOf(restarted, "GET", pathOf(1), 503)).contains("can give it now");
    }

    @Test
    void aWorkerThatAcceptsAndNeverAnswersIsShownAsSuch() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Worker worker = start("a", silent.getLocalPort());
            tell(worker, new PutJob(Jobs.of(1, FINISHED), OptionalLong.empty()));

            eventually(() -> assertThat(get(worker, "/workers").get("workers"))
                    .filteredOn(each -> !each.get("reachable").asBoolean())
                    .extracting(each -> each.get("address").asText() + ": "
                            + each.get("error").asText())
                    .containsExactly("127.0.0.1:" + silent.getLocalPort() + ": it did not answer in time"));
            get(worker, pathOf(1));
            assertThat(call(worker, "POST", pathOf(1) + "/release", 200).get("unreachable"))
                    .hasSize(1);
        }
    }

    @Test
    void aReleaseIsRefusedForALiveJobAnAmbiguousIdOrAnotherSite() throws Exception {
        Worker worker = start("a");
        tell(worker, new PutJob(Jobs.of(1, RUNNING), OptionalLong.empty()));
        String release = pathOf(1) + "/release";

        assertThat(errorOf(worker, "POST", release, 409)).contains("is running");
        for (String origin : List.of("http://elsewhere.example", "null", "http://127.0.0.1:1")) {
            call(worker, "POST", release + "?force=true", 403, "Origin", origin);
        }
        call(worker, "POST", release + "?force=true", 200, "Origin", "http://127.0.0.1:" + worker.httpPort());
        call(worker, "POST", release + "?force=yes", 400);
        call(worker, "POST", pathOf(5) + "/release", 404);
        tell(
                worker,
                new PutJob(
                        Jobs.of(2, Jobs.jobId(1), ENDED, ClusterInfo.empty(), 0, 1, new long[1]),
                        OptionalLong.empty()));
        assertThat(errorOf(worker, "POST", release, 409)).contains(Ids.format(1), Ids.format(2));
        call(worker, "POST", release + "?run=" + Ids.format(2), 200);
    }

    /** With {@code -Djobs=10000} this also gives the times that the manual quotes. */
    @Test
    void manyJobsReachAnotherWorkerPageByPage() throws Exception {
        int jobs = Integer.getInteger("jobs", 1_200);
        for (int run = 0; run < jobs; run++) {
            JobRecord job = Jobs.of(run, Jobs.jobId(run), FINISHED, Jobs.NIGHTLY, 0, 1, new long[200]);
            Jobs.plant(directory.resolve("a"), job);
            Jobs.plant(directory.resolve("b"), job);
        }
        Worker asked = start("c", start("a").port(), start("b").port());

        long begin = System.nanoTime();
        eventually(() ->
                assertThat(get(asked, "/overview").get("jobs-finished").asInt()).isEqualTo(jobs));
        System.out.printf("%d jobs, first call: %d ms%n", jobs, (System.nanoTime() - begin) / 1_000_000);
        assertThat(runsIn(asked, "?offset=" + (jobs - 2))).containsExactly(1L, 0L);
        for (String target : List.of("/overview", "/jobs/overview", pathOf(7) + "/snapshots/details/latest")) {
            eventually(() -> get(asked, target));
            long[] millis = new long[21];
            for (int i = 0; i < millis.length; i++) {
                long start = System.nanoTime();
                CheckedClient.send(asked, "GET", target);
                millis[i] = (System.nanoTime() - start) / 1_000_000;
            }
            Arrays.sort(millis);
            System.out.printf("%s: median %d ms, slowest %d ms%n", target, millis[10], millis[20]);
        }
    }

    private <T extends Message> T ask(Worker worker, Message message, Class<T> type) throws Exception {
        return CompletableFuture.completedFuture(message)
                .thenComposeAsync(request -> master.call(at(worker), request, type), master.loop())
                .get(1, TimeUnit.MINUTES);
    }

    @Test
    void aFreshLeaseOnTheDataOutweighsAStaleRecord() throws Exception {
        Worker worker = start("a");
        tell(worker, new PutJob(Jobs.of(1, EXPIRED), OptionalLong.empty()));
        ask(
                worker,
                new Heartbeat(
                        List.of(new Lease(
                                1,
                                0,
                                1,
                                600_000,
                                true,
                                LivePartitions.all(),
                                List.of(),
                                JobWorkerList.UNCHANGED,
                                1,
                                new RoaringBitmap())),
                        List.of(),
                        List.of()),
                HeartbeatResponse.class);

        assertThat(errorOf(worker, "POST", pathOf(1) + "/release", 409)).contains("is running");
        assertThat(ask(
                                worker,
                                new Release(1, List.of(1L), true, Release.Mode.UNLESS_IN_USE, Optional.empty()),
                                ReleaseResponse.class)
                        .inUse())
                .isTrue();
        call(worker, "POST", pathOf(1) + "/release?force=true", 200);
        call(worker, "POST", pathOf(1) + "/release", 200);
    }

    @Test
    void oneSnapshotTravelsWithoutTheOthersOrAnySizes() throws Exception {
        Worker worker = start("a");
        tell(worker, new PutJob(Jobs.of(1, FINISHED), OptionalLong.empty()));

        JobRecord job = ask(
                        worker,
                        new GetSnapshot(1, GetSnapshot.ANY_ID, true, false, Optional.empty()),
                        JobResponse.class)
                .job()
                .orElseThrow();

        assertThat(job.snapshots().history()).extracting(SnapshotRecord::id).containsExactly(2L);
        assertThat(job.results().get(0).sizes()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aListedPeerStaysDownOrDrainedHoweverLongItIsGone(boolean isDrained) throws Exception {
        Worker peer = start("peer");
        PollResponse own = ask(start("self"), new Poll(Cursor.START, true), PollResponse.class);
        ClusterQueryService.LocalWorker self = new ClusterQueryService.LocalWorker() {
            @Override
            public Map<Long, String> owners(Principal asker) {
                return Map.of();
            }

            @Override
            public WorkerInfo info(Principal asker) {
                return own.info();
            }

            @Override
            public StateReport state(Principal asker) {
                return own.states().orElseThrow();
            }

            @Override
            public List<StoredJob> storedJobs(Principal asker) {
                return List.of();
            }
        };
        AtomicLong now = new AtomicLong(System.currentTimeMillis());
        InstantSource clock = () -> Instant.ofEpochMilli(now.get());
        ClusterQueryService peers = new ClusterQueryService(
                master,
                Principal.ANYONE,
                self,
                request -> {
                    throw new UnsupportedOperationException();
                },
                "self",
                new PeerRegistry(directory.resolve("peers"), Runnable::run, clock),
                List.of(new WorkerAddress("127.0.0.1", peer.port())),
                clock);
        if (isDrained) {
            call(peer, "POST", "/drain", 202);
        }
        eventually(() -> assertThat(peers.query(Principal.ANYONE).get().view().workers())
                .filteredOn(worker -> !worker.self())
                .singleElement()
                .matches(worker -> worker.reachable() && worker.isDrained() == isDrained));
        peer.close();

        now.addAndGet(Duration.ofDays(2).toMillis());

        for (int scan = 0; scan < 2; scan++) {
            ClusterView view = peers.query(Principal.ANYONE).get().view();
            assertThat(view.workers()).hasSize(2);
            assertThat(view.unreachable()).isEqualTo(isDrained ? 0 : 1);
        }
    }
}
