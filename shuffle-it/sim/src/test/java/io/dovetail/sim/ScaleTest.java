package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.wire.ClusterMessages.PollResponse;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.sim.ScaleRun.Figure;
import io.dovetail.worker.cluster.ClusterQueryService;
import io.dovetail.worker.cluster.ClusterView;
import io.dovetail.worker.membership.PeerRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Bounds the traffic and the memory of a large service. {@link ThousandWorkers} is the same run at full size. */
class ScaleTest {
    private static final int JOBS = 12;
    private static final int WIDEST = 600;

    @ParameterizedTest
    @EnumSource
    void costsFollowTheJobsAndNotTheNumberOfWorkers(ScaleRun.Mode mode) throws IOException {
        ScaleRun run = new ScaleRun(mode, 600, JOBS, WIDEST);

        double widest = run.get(Figure.WORKERS_OF_THE_WIDEST_JOB);
        double watched = 1.25 * run.get(Figure.WORKERS_OF_ALL_JOBS) + 12 * JOBS;
        assertThat(widest).isBetween(60.0, 75.0);
        assertThat(run.get(Figure.MASTER_CONNECTIONS)).isBetween(widest, watched);
        assertThat(run.get(Figure.HEARTBEAT_RATE)).isBetween(widest / 2, watched / 2);
        assertThat(run.get(Figure.HEARTBEAT_BYTE_RATE)).isLessThan(150 * watched);
        assertThat(run.get(Figure.HISTORY_REQUEST_RATE_WHILE_WRITING)).isLessThan(watched / 2);
        assertThat(run.get(Figure.HISTORY_REQUEST_BYTE_RATE_WHILE_WRITING)).isLessThan(200 * watched);
        // The widest job's whole bitmap would take 1,200 bytes, and its worker list 3,000.
        assertThat(run.get(Figure.BYTES_OF_THE_LARGEST_LEASE)).isLessThan(400);
        assertThat(run.get(Figure.DESCRIPTOR_BYTES_FOR_A_PRODUCER)).isLessThan(1_400);
        assertThat(run.get(Figure.DESCRIPTOR_BYTES_FOR_A_CONSUMER)).isLessThan(40.0 * WIDEST);
        assertThat(run.get(Figure.LOOKUP_RATE_OF_A_WAITING_READER)).isBetween(1.0, 80.0);
        assertThat(run.get(Figure.ADDRESSES_THAT_A_READER_DIALS)).isLessThan(widest + 20);
    }

    @Test
    void aWorkerThatAsksAllOthersDoesNotGetTheWholePeerListFromEach(@TempDir Path directory) {
        Clock clock = new Clock(1);
        SimNetwork network = new SimNetwork(clock);
        Traffic traffic = new Traffic();
        List<LightWorker> workers = Stream.generate(() -> new LightWorker(clock, network, traffic, ""))
                .limit(400)
                .toList();
        List<KnownWorker> all = workers.stream()
                .map(worker -> new KnownWorker(worker.facts().id(), worker.address(), 0))
                .toList();
        workers.forEach(worker -> worker.peers = all);
        InstantSource time = () -> Instant.ofEpochMilli(clock.now());
        PeerRegistry registry = new PeerRegistry(directory.resolve("peers"), save -> {}, time);
        registry.onSeen(all.get(1).id(), all.get(1).endpoint());
        ClusterQueryService service = queriesOf(workers.get(0), clock, network, registry);

        ClusterView view = clock.await("the survey", Clock.MINUTE, service.query(Principal.ADMIN))
                .view();

        assertThat(view.workerInfos()).hasSize(400);
        // A list of peers has about 50 bytes for each.
        assertThat(traffic.bytes(PollResponse.class)).isLessThan(40 * 400 * 50);
    }

    @Test
    void aDrainedWorkerWhoseMachineIsGoneDelaysOnlyTheFirstQueryAndThatBriefly(@TempDir Path directory) {
        Clock clock = new Clock(1);
        SimNetwork network = new SimNetwork(clock);
        LightWorker own = new LightWorker(clock, network, new Traffic(), "");
        LightWorker gone = new LightWorker(clock, network, new Traffic(), "");
        network.vanish(gone.address());
        InstantSource time = () -> Instant.ofEpochMilli(clock.now());
        PeerRegistry registry = new PeerRegistry(directory.resolve("peers"), save -> {}, time);
        registry.onSeen(gone.facts().id(), gone.address());
        registry.learnState(new StateNotice(gone.facts().id(), 1, 2, WorkerState.DRAINED, 1, 1, 0, 0), true);
        ClusterQueryService service = queriesOf(own, clock, network, registry);

        for (long limit : List.of(250L, 10L, 10L)) {
            long start = clock.now();
            ClusterView view = clock.await("the survey", Clock.MINUTE, service.query(Principal.ADMIN))
                    .view();
            assertThat(clock.now() - start).isLessThan(limit);
            assertThat(view.workers()).hasSize(2);
            assertThat(view.unreachable()).isZero();
            clock.run(Clock.MINUTE);
        }
    }

    private static ClusterQueryService queriesOf(
            LightWorker own, Clock clock, SimNetwork network, PeerRegistry registry) {
        ClusterQueryService.LocalWorker self = mock(ClusterQueryService.LocalWorker.class);
        when(self.info(Principal.ADMIN)).thenReturn(own.facts());
        when(self.state(Principal.ADMIN)).thenReturn(own.report());
        ShuffleClient client = new ShuffleClient(network.seenFrom(new SimProcess(clock)), new MemoryBudget(0, 1));
        return new ClusterQueryService(
                client,
                Principal.ADMIN,
                self,
                request -> {
                    throw new UnsupportedOperationException();
                },
                "self",
                registry,
                List.of(),
                () -> Instant.ofEpochMilli(clock.now()));
    }

    @ParameterizedTest
    @EnumSource
    void jobsThatShareWorkersSpreadOverThemAndOverNewOnes(ScaleRun.Mode mode) throws IOException {
        ScaleRun run = new ScaleRun(mode, 40, 2 * JOBS, WIDEST);

        assertThat(run.get(Figure.REPLICAS_ON_THE_FULLEST_WORKER_TO_MEAN)).isLessThan(1.5);
        assertThat(run.get(Figure.REPLICAS_ON_THE_EMPTIEST_WORKER_TO_MEAN)).isGreaterThan(0.6);
        assertThat(run.get(Figure.REPLICAS_ON_NEW_WORKERS_TO_MEAN)).isBetween(0.6, 1.5);
    }
}
