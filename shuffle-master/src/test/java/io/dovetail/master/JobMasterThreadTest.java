package io.dovetail.master;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.mockito.Mockito.CALLS_REAL_METHODS;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.withSettings;

import com.google.common.net.InetAddresses;
import io.dovetail.api.auth.Secret;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.SubpartitionRange;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.testkit.Logs;
import io.dovetail.master.core.config.DovetailOptions;
import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.jobgraph.IntermediateDataSetID;
import org.apache.flink.runtime.jobgraph.IntermediateResultPartitionID;
import org.apache.flink.runtime.jobmaster.JobMasterGateway;
import org.apache.flink.runtime.jobmaster.JobMasterId;
import org.apache.flink.runtime.rpc.FencedRpcEndpoint;
import org.apache.flink.runtime.rpc.RpcService;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.runtime.shuffle.EmptyShuffleMasterSnapshot;
import org.apache.flink.runtime.shuffle.JobShuffleContextImpl;
import org.apache.flink.runtime.shuffle.PartitionDescriptor;
import org.apache.flink.runtime.shuffle.ProducerDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleMasterContextImpl;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshot;
import org.apache.flink.util.InstantiationUtil;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shuffle master between a real worker and an endpoint of Flink's real RPC system, as a JobMaster is. */
class JobMasterThreadTest {
    private static RpcSystem rpcSystem;
    private static RpcService rpc;

    private final JobID jobId = new JobID();
    private final IntermediateDataSetID result = new IntermediateDataSetID();
    private Worker worker;
    private DovetailShuffleMaster master;
    private StandIn jobMaster;

    @BeforeAll
    static void startRpc() throws Exception {
        rpcSystem = RpcSystem.load();
        rpc = rpcSystem.localServiceBuilder(new Configuration()).createAndStart();
    }

    @AfterAll
    static void stopRpc() {
        rpc.closeAsync().join();
        rpcSystem.close();
    }

    @BeforeEach
    void start(@TempDir Path directory) throws Exception {
        worker = Worker.start(new WorkerConfig()
                .with(c -> c.bind = InetAddresses.forString("127.0.0.1"))
                .with(c -> c.port = 0)
                .with(c -> c.httpPort = 0)
                .with(c -> c.dirs = List.of(directory)));
        jobMaster = mock(StandIn.class, withSettings().useConstructor(rpc).defaultAnswer(CALLS_REAL_METHODS));
        jobMaster.start();
        startMaster(worker.port());
        await().atMost(1, MINUTES).until(this::placesOnTheWorker);
    }

    private void startMaster(int workerPort) throws Exception {
        Configuration settings = Configuration.fromMap(
                Map.of(DovetailOptions.WORKERS, "127.0.0.1:" + workerPort, DovetailOptions.WORKER_WAIT, "1 s"));
        master = new DovetailShuffleMaster(new ShuffleMasterContextImpl(settings, failure -> {})) {};
        master.start();
        master.registerJob(new JobShuffleContextImpl(jobId, jobMaster));
    }

    private boolean placesOnTheWorker() {
        DovetailShuffleDescriptor trial = (DovetailShuffleDescriptor) place(0).join();
        master.releasePartitionExternally(trial);
        return !trial.planned().isEmpty();
    }

    @AfterEach
    void stop() {
        master.close();
        worker.close();
        jobMaster.closeAsync().join();
    }

    @Test
    void allOfALostWorkersPartitionsAreUntrackedAtOnceOnTheMainThread(@TempDir Path empty) throws Exception {
        List<ResultPartitionID> placed = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            placed.add(place(i).get(1, MINUTES).getResultPartitionID());
        }

        DovetailShuffleDescriptor needed = (DovetailShuffleDescriptor) place(5).get(1, MINUTES);
        placed.add(needed.getResultPartitionID());

        worker.close();
        worker = Worker.start(new WorkerConfig()
                .with(c -> c.port = worker.port())
                .with(c -> c.httpPort = 0)
                .with(c -> c.dirs = List.of(empty)));
        Untracking first;
        try (ShuffleClient client = new ShuffleClient(new SocketNetwork("reader"), new MemoryBudget(0, 1));
                PartitionReader reader = new PartitionReader(client, 1, () -> {})) {
            reader.read(List.of(new SubpartitionRange(0, needed.job(), needed.number(), 0, 0, needed.planned(), 0)));
            first = jobMaster.untracking.get(1, MINUTES);
        }
        assertThat(first.partitions()).containsExactlyInAnyOrderElementsOf(placed);
        assertThat(first.onMainThread()).isTrue();
        assertThat(jobMaster.isOnMainThread()).as("the test's own thread").isFalse();
    }

    /** Flink starts its timeout only for a placement that is incomplete. */
    @Test
    void aPlacementNeedsNoLaterTurnOfTheMainThreadOnceWorkersAreKnown() throws Exception {
        CompletableFuture<Long> incomplete = CompletableFuture.supplyAsync(
                () -> IntStream.range(0, 500).filter(i -> !place(i).isDone()).count(), jobMaster::submit);

        assertThat(incomplete.get(1, MINUTES)).isZero();
    }

    @Test
    void beforeWorkersAnswerOnePlacementWaitsAndAllCompleteOnTheMainThread() throws Exception {
        List<CompletableFuture<Boolean>> onMainThread;
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddresses.forString("127.0.0.1"))) {
            master.close();
            startMaster(silent.getLocalPort());

            onMainThread = CompletableFuture.supplyAsync(
                            () -> IntStream.range(0, 500)
                                    .mapToObj(i -> place(i).thenApply(placed -> jobMaster.isOnMainThread()))
                                    .peek(placement -> assertThat(placement).isNotDone())
                                    .toList(),
                            jobMaster::submit)
                    .get(2, SECONDS);
        }

        for (CompletableFuture<Boolean> placement : onMainThread) {
            assertThat(placement.get(1, MINUTES)).isTrue();
        }
    }

    /** Flink may deploy a hybrid partition's consumers in the same turn, and would never send them its descriptor. */
    @Test
    void aHybridPlacementIsCompleteOnReturnEvenBeforeWorkersAnswer() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddresses.forString("127.0.0.1"))) {
            master.close();
            startMaster(silent.getLocalPort());
            assertThat(place(0))
                    .as("a blocking placement, which is then overdue")
                    .isNotDone();

            assertThat(place(1, ResultPartitionType.HYBRID_FULL)).isCompleted();
        }
    }

    /** Flink would go on deploying the tasks that the job's failure has just cancelled, and exit. */
    @Test
    void aPlacementThatEndsTheJobFailsInALaterTurn(@TempDir Path directory) throws Exception {
        Path keys = Files.writeString(
                directory.resolve("keys"), "etl=" + Secret.random().reveal());
        try (Worker locked = Worker.start(
                WorkerConfig.onFreePorts(directory.resolve("data")).with(c -> c.keys = Optional.of(keys)))) {
            master.close();
            startMaster(locked.port());
            assertThatThrownBy(() -> place(0).get(1, MINUTES)).hasMessageContaining("needs a key");

            CompletableFuture<Boolean> wasDone =
                    CompletableFuture.supplyAsync(() -> place(1).isDone(), jobMaster::submit);

            assertThat(wasDone.get(1, MINUTES)).isFalse();
        }
    }

    @Test
    void anInaccessiblePartOfTheJobMasterIsLogged() {
        assertThat(Logs.during(() -> master.registerJob(new JobShuffleContextImpl(jobId, jobMaster))))
                .contains("WARN", "cannot reach the scheduler of job " + jobId);
    }

    @Test
    void aSnapshotIsFullAndDoesNotGrowWithThePartitions() throws Exception {
        ShuffleDescriptor first = place(0).get(1, MINUTES);
        int sizeWithOne = InstantiationUtil.serializeObject(snapshot()).length;
        for (int i = 1; i < 500; i++) {
            place(i).get(1, MINUTES);
        }

        DovetailSnapshot snapshot = snapshot();

        assertThat(snapshot.isIncremental()).isFalse();
        assertThat(InstantiationUtil.serializeObject(snapshot))
                .hasSize(sizeWithOne)
                .hasSizeLessThan(1024);
        assertThat(snapshot.jobSnapshot(jobId).epochs())
                .containsExactly(((DovetailShuffleDescriptor) first).job().epoch());
        assertThat(snapshot.jobSnapshot(jobId).workers().values())
                .singleElement()
                .satisfies(endpoint -> assertThat(endpoint.port()).isEqualTo(worker.port()));
    }

    private DovetailSnapshot snapshot() throws Exception {
        CompletableFuture<ShuffleMasterSnapshot> snapshot = new CompletableFuture<>();
        master.snapshotJobs(
                Set.of(jobId), CompletableFuture.completedFuture(EmptyShuffleMasterSnapshot.getInstance()), snapshot);
        return (DovetailSnapshot) snapshot.get(1, MINUTES);
    }

    private CompletableFuture<ShuffleDescriptor> place(int index) {
        return place(index, ResultPartitionType.BLOCKING);
    }

    private CompletableFuture<ShuffleDescriptor> place(int index, ResultPartitionType type) {
        IntermediateResultPartitionID id = new IntermediateResultPartitionID(result, index);
        return master.registerPartitionWithProducer(
                jobId,
                new PartitionDescriptor(result, 500, id, type, 2, 0, false, true, false),
                new ProducerDescriptor(
                        ResourceID.generate(), ExecutionAttemptID.randomId(), InetAddress.getLoopbackAddress(), 1));
    }

    record Untracking(List<ResultPartitionID> partitions, boolean onMainThread) {}

    @SuppressWarnings("try") // The close method is Flink's.
    abstract static class StandIn extends FencedRpcEndpoint<JobMasterId> implements JobMasterGateway {
        final CompletableFuture<Untracking> untracking = new CompletableFuture<>();

        StandIn(RpcService rpc) {
            super(rpc, JobMasterId.generate());
        }

        @Override
        public CompletableFuture<?> stopTrackingAndReleasePartitions(Collection<ResultPartitionID> partitions) {
            untracking.complete(new Untracking(List.copyOf(partitions), isOnMainThread()));
            return CompletableFuture.completedFuture(null);
        }

        void submit(Runnable task) {
            runAsync(task);
        }

        boolean isOnMainThread() {
            try {
                validateRunsInMainThread();
                return true;
            } catch (AssertionError elsewhere) {
                return false;
            }
        }
    }
}
