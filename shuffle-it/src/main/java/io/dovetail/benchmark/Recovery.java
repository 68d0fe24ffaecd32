package io.dovetail.benchmark;

import com.google.common.base.Stopwatch;
import com.google.common.base.Throwables;
import com.google.common.base.Verify;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.flink.DovetailShuffleServiceFactory;
import io.dovetail.master.DovetailShuffleDescriptor;
import io.dovetail.master.DovetailShuffleMaster;
import io.dovetail.testing.ProcessCluster;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.executiongraph.ExecutionGraphID;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.jobgraph.IntermediateDataSetID;
import org.apache.flink.runtime.jobgraph.IntermediateResultPartitionID;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;
import org.apache.flink.runtime.shuffle.JobShuffleContext;
import org.apache.flink.runtime.shuffle.PartitionDescriptor;
import org.apache.flink.runtime.shuffle.PartitionWithMetrics;
import org.apache.flink.runtime.shuffle.ProducerDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleMaster;
import org.apache.flink.runtime.shuffle.ShuffleMasterContextImpl;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshot;
import org.apache.flink.runtime.shuffle.ShuffleMasterSnapshotContext;

/** Calls the real shuffle master as a JobMaster does, with one worker. The first round is on a cold JVM. */
final class Recovery {
    private static final int SLICE_BYTES = 8;
    private static final int SLOTS = 4;

    private final Configuration settings;
    private final Samples mainThreadMillis = new Samples();
    private final Samples placedMillis = new Samples();
    private final Samples recoveredMillis = new Samples();

    private Recovery(String worker) {
        settings = Configuration.fromMap(Map.of("dovetail.workers", worker));
    }

    static void measure(Run run) throws Exception {
        int partitions = run.scaled(10_000);
        int side = run.scaledSide(2_000);
        try (ProcessCluster cluster = run.startWorker()) {
            Recovery recovery = new Recovery(cluster.workers().get(0).address());
            for (int round = 0; round < run.rounds(); round++) {
                recovery.timePlacing(partitions, side);
                recovery.timeRecovering(side);
            }
            run.print(
                    "  placing %,d partitions: %s ms of the caller's thread, %s ms until all are placed",
                    partitions, recovery.mainThreadMillis, recovery.placedMillis);
            run.print(
                    "  restoreState and getPartitionWithMetrics, %,d x %,d: %s ms",
                    side, side, recovery.recoveredMillis);
        }
    }

    private void timePlacing(int partitions, int consumers) throws Exception {
        JobID job = new JobID();
        List<Request> requests = requests(partitions, consumers);
        try (Started started = start(job)) {
            Stopwatch watch = Stopwatch.createStarted();
            List<CompletableFuture<ShuffleDescriptor>> placed = place(started.master(), job, requests);
            mainThreadMillis.add(1e3 * Samples.seconds(watch));
            placed.forEach(CompletableFuture::join);
            placedMillis.add(1e3 * Samples.seconds(watch));
        }
    }

    private void timeRecovering(int side) throws Exception {
        JobID job = new JobID();
        Set<ResultPartitionID> expected = ConcurrentHashMap.newKeySet();
        CompletableFuture<ShuffleMasterSnapshot> snapshot = new CompletableFuture<>();
        try (Started first = start(job);
                ShuffleClient client = Exchange.newClient(SLOTS)) {
            List<CompletableFuture<ShuffleDescriptor>> placed = place(first.master(), job, requests(side, side));
            Tasks.run(side, SLOTS, producer -> {
                DovetailShuffleDescriptor partition =
                        (DovetailShuffleDescriptor) placed.get(producer).get();
                new Exchange(client, partition.job(), side, SLICE_BYTES).write(partition.spec(side));
                expected.add(partition.getResultPartitionID());
            });
            first.master().snapshotState(snapshot, new ShuffleMasterSnapshotContext() {}, job);
            snapshot.get();
        }
        try (Started second = start(job)) {
            Stopwatch watch = Stopwatch.createStarted();
            second.master().restoreState(List.of(snapshot.get()), job);
            Collection<PartitionWithMetrics> found = second.master()
                    .getPartitionWithMetrics(job, Duration.ofMinutes(1), expected)
                    .get();
            recoveredMillis.add(1e3 * Samples.seconds(watch));

            Verify.verify(found.size() == side, "%s of %s partitions were recovered", found.size(), side);
            for (PartitionWithMetrics partition : found) {
                long[] sizes =
                        partition.getPartitionMetrics().getPartitionBytes().getSubpartitionBytes();
                Verify.verify(
                        expected.remove(partition.getPartition().getResultPartitionID()),
                        "A wrong partition was recovered");
                Verify.verify(
                        sizes.length == side && Arrays.stream(sizes).allMatch(size -> size == SLICE_BYTES),
                        "Wrong sizes were recovered");
            }
        }
    }

    private Started start(JobID job) throws Exception {
        ShuffleMaster<ShuffleDescriptor> master = new DovetailShuffleServiceFactory()
                .createShuffleMaster(new ShuffleMasterContextImpl(settings, Throwables::throwIfUnchecked));
        master.start();
        master.registerJob(new NoTaskManagers(job));
        return new Started((DovetailShuffleMaster) master);
    }

    private static List<CompletableFuture<ShuffleDescriptor>> place(
            ShuffleMaster<ShuffleDescriptor> master, JobID job, List<Request> requests) {
        return requests.stream()
                .map(request -> master.registerPartitionWithProducer(job, request.partition(), request.producer()))
                .toList();
    }

    private static List<Request> requests(int producers, int consumers) {
        IntermediateDataSetID result = new IntermediateDataSetID();
        ExecutionGraphID graph = new ExecutionGraphID();
        JobVertexID vertex = new JobVertexID();
        ResourceID taskManager = ResourceID.generate();
        return IntStream.range(0, producers)
                .mapToObj(index -> new Request(
                        new PartitionDescriptor(
                                result,
                                producers,
                                new IntermediateResultPartitionID(result, index),
                                ResultPartitionType.BLOCKING,
                                consumers,
                                0,
                                false,
                                true,
                                false),
                        new ProducerDescriptor(
                                taskManager,
                                new ExecutionAttemptID(graph, new ExecutionVertexID(vertex, index), 0),
                                InetAddress.getLoopbackAddress(),
                                1)))
                .toList();
    }

    private record Started(DovetailShuffleMaster master) implements AutoCloseable {
        @Override
        public void close() {
            master.close();
        }
    }

    private record Request(PartitionDescriptor partition, ProducerDescriptor producer) {}

    private record NoTaskManagers(JobID job) implements JobShuffleContext {
        @Override
        public JobID getJobId() {
            return job;
        }

        @Override
        public CompletableFuture<?> stopTrackingAndReleasePartitions(Collection<ResultPartitionID> partitions) {
            return CompletableFuture.allOf();
        }

        @Override
        public CompletableFuture<Collection<PartitionWithMetrics>> getPartitionWithMetrics(
                Duration timeout, Set<ResultPartitionID> expected) {
            return CompletableFuture.completedFuture(List.of());
        }

        @Override
        public void notifyPartitionRecoveryStarted() {}
    }
}
