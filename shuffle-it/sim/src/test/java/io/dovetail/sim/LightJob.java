package io.dovetail.sim;

import io.dovetail.api.ClusterInfo;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal.NewEpoch;
import io.dovetail.api.client.MemoryBudget;
import io.dovetail.api.client.PartitionReader;
import io.dovetail.api.client.ReadEvent;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.client.SubpartitionRange;
import io.dovetail.master.DescriptorFactory;
import io.dovetail.master.PartitionNames;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.ShuffleCoordinator;
import io.dovetail.master.core.history.JobHistoryService;
import io.dovetail.master.core.history.JobRecorder;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.PartitionLocation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.flink.runtime.deployment.TaskDeploymentDescriptorFactory.ShuffleDescriptorAndIndex;
import org.apache.flink.runtime.deployment.TaskDeploymentDescriptorFactory.ShuffleDescriptorGroup;
import org.apache.flink.util.CompressedSerializedValue;
import org.apache.flink.util.InstantiationUtil;

/** Plays Flink for one job on light workers: its producers open and commit partitions without a writer. */
final class LightJob {
    /** The real coordinator and history service, as in one JobManager. */
    record JobManager(
            SimProcess process, ShuffleCoordinator master, JobHistoryService historyService, JobSettings settings) {
        static JobManager start(Clock clock, SimNetwork network, JobSettings settings) {
            SimProcess process = new SimProcess(clock);
            ShuffleClient client = new ShuffleClient(network.seenFrom(process), new MemoryBudget(0, 1));
            ShuffleCoordinator master = new ShuffleCoordinator(client, network.seeds());
            JobHistoryService historyService =
                    new JobHistoryService(client, master, () -> Instant.ofEpochMilli(clock.now()));
            master.start();
            historyService.start();
            return new JobManager(process, master, historyService, settings);
        }
    }

    final int parallelism;
    final List<List<PartitionLocation>> results = new ArrayList<>();
    int lostPartitions;

    private final Clock clock;
    private final ShuffleCoordinator master;
    private final JobCoordinator job;
    private final JobRecorder recorder;
    private final Map<Endpoint, LightWorker> workers;

    LightJob(Clock clock, JobManager jobManager, int parallelism, Map<Endpoint, LightWorker> workers) {
        this.clock = clock;
        this.parallelism = parallelism;
        this.workers = workers;
        this.master = jobManager.master;
        this.job = master.register(new NewEpoch(clock.random().nextLong(), 0), jobManager.settings, names -> {
            lostPartitions += names.size();
            return CompletableFuture.completedFuture(null);
        });
        this.recorder = jobManager.historyService.open(
                job,
                Ids.format(job.epoch()).repeat(2),
                ClusterInfo.empty(),
                name -> PartitionNames.producerOf(PartitionNames.decode(name)));
    }

    /** Runs a stage in which each producer has this many outputs, and takes 5 to 10 s. */
    void produce(int outputs) {
        List<byte[]> ids = Stream.generate(this::newId).limit(outputs + 2L).toList();
        int first = results.size();
        Stream.generate(ArrayList<PartitionLocation>::new).limit(outputs).forEach(results::add);
        for (int producer = 0; producer < parallelism; producer++) {
            for (int output = 0; output < outputs; output++) {
                // As PartitionNames lays it out.
                byte[] name = ByteBuffer.allocate(60)
                        .put(ids.get(output))
                        .putInt(producer)
                        .put(ids.get(outputs))
                        .put(ids.get(outputs + 1))
                        .putInt(producer)
                        .array();
                List<PartitionLocation> result = results.get(first + output);
                job.place(name, () -> name, parallelism).thenAccept(placed -> write(placed, result));
            }
        }
    }

    private byte[] newId() {
        byte[] id = new byte[16];
        clock.random().nextBytes(id);
        return id;
    }

    private void write(PartitionLocation placed, List<PartitionLocation> result) {
        recorder.onPlaced(placed, parallelism);
        result.add(placed);
        int millis = clock.between(5 * Clock.SECOND, 10 * Clock.SECOND);
        for (Endpoint address : placed.planned()) {
            LightWorker worker = workers.get(address);
            worker.open(job.epoch(), placed.number());
            clock.after(millis, () -> worker.commit(job.epoch(), placed.number()));
        }
    }

    void release(int result) {
        results.get(result).forEach(placed -> master.release(job.epoch(), placed.fencingToken(), placed.number()));
    }

    int workersInUse() {
        return job.workers().size();
    }

    /** A producer's descriptor, which travels by Java serialization in that task's deployment. */
    int bytesForAProducer(int result) throws IOException {
        return InstantiationUtil.serializeObject(
                        new DescriptorFactory().of(results.get(result).get(0)))
                .length;
    }

    /** All descriptors of a result, packed as Flink packs them for each consumer. */
    int bytesForAConsumer(int result) throws IOException {
        DescriptorFactory descriptors = new DescriptorFactory();
        ShuffleDescriptorAndIndex[] all = new ShuffleDescriptorAndIndex[parallelism];
        Arrays.setAll(
                all,
                i -> new ShuffleDescriptorAndIndex(
                        descriptors.of(results.get(result).get(i)), i));
        return CompressedSerializedValue.fromObject(new ShuffleDescriptorGroup(all))
                .getByteArray()
                .length;
    }

    /** Reads one subpartition of a result with the real reader. The future has the number of channels that ended. */
    CompletableFuture<Integer> consume(int result, ShuffleClient client) {
        List<SubpartitionRange> sources = new ArrayList<>();
        for (PartitionLocation placed : results.get(result)) {
            sources.add(
                    new SubpartitionRange(sources.size(), placed.job(), placed.number(), 0, 0, placed.planned(), 0));
        }
        PartitionReader reader = new PartitionReader(client, parallelism, () -> {});
        reader.read(sources);
        CompletableFuture<Integer> done = new CompletableFuture<>();
        poll(reader, 0, done);
        return done.whenComplete((channels, failure) -> reader.close());
    }

    private void poll(PartitionReader reader, int endedBefore, CompletableFuture<Integer> done) {
        int ended = endedBefore;
        try {
            for (ReadEvent next = reader.poll(); next != null; next = reader.poll()) {
                ended += ((ReadEvent.Ended) next).channels().length;
            }
        } catch (IOException e) {
            done.completeExceptionally(e);
            return;
        }
        int soFar = ended;
        if (ended < parallelism) {
            clock.after(100, () -> poll(reader, soFar, done));
        } else {
            done.complete(ended);
        }
    }
}
