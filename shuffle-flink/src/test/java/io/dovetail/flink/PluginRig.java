package io.dovetail.flink;

import static org.awaitility.Awaitility.await;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import io.dovetail.master.core.config.DovetailOptions;
import io.dovetail.worker.Worker;
import io.dovetail.worker.config.WorkerConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.deployment.InputGateDeploymentDescriptor;
import org.apache.flink.runtime.deployment.ResultPartitionDeploymentDescriptor;
import org.apache.flink.runtime.deployment.TaskDeploymentDescriptor;
import org.apache.flink.runtime.deployment.TaskDeploymentDescriptorFactory.ShuffleDescriptorAndIndex;
import org.apache.flink.runtime.deployment.TaskDeploymentDescriptorFactory.ShuffleDescriptorGroup;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.executiongraph.IndexRange;
import org.apache.flink.runtime.io.network.TaskEventDispatcher;
import org.apache.flink.runtime.io.network.api.writer.ResultPartitionWriter;
import org.apache.flink.runtime.io.network.partition.PartitionProducerStateProvider;
import org.apache.flink.runtime.io.network.partition.ResultPartition;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.apache.flink.runtime.jobgraph.IntermediateDataSetID;
import org.apache.flink.runtime.jobgraph.IntermediateResultPartitionID;
import org.apache.flink.runtime.shuffle.JobShuffleContext;
import org.apache.flink.runtime.shuffle.PartitionDescriptor;
import org.apache.flink.runtime.shuffle.ProducerDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleEnvironment;
import org.apache.flink.runtime.shuffle.ShuffleEnvironmentContext;
import org.apache.flink.runtime.shuffle.ShuffleIOOwnerContext;
import org.apache.flink.runtime.shuffle.ShuffleMaster;
import org.apache.flink.runtime.shuffle.ShuffleMasterContextImpl;
import org.apache.flink.util.CompressedSerializedValue;
import org.apache.flink.util.InstantiationUtil;
import org.apache.flink.util.concurrent.ScheduledExecutorServiceAdapter;

/** The plugin's master and environment with real workers, driven through Flink's interfaces but with no scheduler. */
final class PluginRig implements AutoCloseable {
    static final int SEGMENT_BYTES = 32 * 1024;

    final JobID job = new JobID();
    final IntermediateDataSetID result = new IntermediateDataSetID();
    final ResourceID taskManager = ResourceID.generate();
    final List<Worker> workers = new ArrayList<>();
    final ShuffleMaster<ShuffleDescriptor> master;
    final ShuffleEnvironment<ResultPartitionWriter, IndexedInputGate> environment;
    private final ScheduledExecutorService executor = Executors.newSingleThreadScheduledExecutor();

    PluginRig(Path directory, int workerCount, int replicas, int networkBuffers) throws Exception {
        this(
                directory,
                workerCount,
                networkBuffers,
                worker -> worker,
                Map.of(DovetailOptions.REPLICAS, String.valueOf(replicas)));
    }

    PluginRig(
            Path directory,
            int workerCount,
            int networkBuffers,
            UnaryOperator<WorkerConfig> workerSettings,
            Map<String, String> flinkSettings)
            throws Exception {
        for (int i = 0; i < workerCount; i++) {
            workers.add(Worker.start(workerSettings.apply(WorkerConfig.onFreePorts(directory.resolve("worker" + i)))));
        }
        Configuration settings = Configuration.fromMap(Map.of(
                DovetailOptions.WORKERS,
                workers.stream().map(worker -> "127.0.0.1:" + worker.port()).collect(Collectors.joining(",")),
                "io.tmp.dirs",
                directory.toString()));
        flinkSettings.forEach(settings::setString);
        DovetailShuffleServiceFactory factory = new DovetailShuffleServiceFactory();
        master = factory.createShuffleMaster(new ShuffleMasterContextImpl(settings, failure -> {}));
        master.start();
        JobShuffleContext context = mock(JobShuffleContext.class);
        when(context.getJobId()).thenReturn(job);
        master.registerJob(context);
        environment = newEnvironment(settings, directory, networkBuffers);
        environment.start();
    }

    ShuffleEnvironment<ResultPartitionWriter, IndexedInputGate> newEnvironment(
            Configuration settings, Path directory, int networkBuffers) {
        return new DovetailShuffleServiceFactory()
                .createShuffleEnvironment(new ShuffleEnvironmentContext(
                        settings,
                        taskManager,
                        new MemorySize((long) networkBuffers * SEGMENT_BYTES),
                        true,
                        InetAddress.getLoopbackAddress(),
                        1,
                        new String[] {directory.toString()},
                        new TaskEventDispatcher(),
                        new UnregisteredMetricsGroup(),
                        executor,
                        new ScheduledExecutorServiceAdapter(executor)));
    }

    /** A producer that is set up and ready to write. */
    record Producer(ShuffleDescriptor descriptor, ResultPartition writer) {}

    ResultPartitionDeploymentDescriptor register(ResultPartitionType type, int index, int subpartitions)
            throws Exception {
        PartitionDescriptor partition = new PartitionDescriptor(
                result,
                index + 1,
                new IntermediateResultPartitionID(result, index),
                type,
                subpartitions,
                0,
                false,
                true,
                true);
        ProducerDescriptor producer = new ProducerDescriptor(
                ResourceID.generate(), ExecutionAttemptID.randomId(), InetAddress.getLoopbackAddress(), -1);
        return new ResultPartitionDeploymentDescriptor(
                partition,
                master.registerPartitionWithProducer(job, partition, producer).get(1, TimeUnit.MINUTES),
                128);
    }

    Producer produce(int index, int subpartitions) throws Exception {
        return deploy(register(ResultPartitionType.BLOCKING, index, subpartitions));
    }

    Producer deploy(ResultPartitionDeploymentDescriptor deployment) throws Exception {
        ResultPartition writer = (ResultPartition) environment
                .createResultPartitionWriters(
                        owner(ExecutionAttemptID.randomId()), List.of(InstantiationUtil.clone(deployment)))
                .get(0);
        writer.setup();
        return new Producer(deployment.getShuffleDescriptor(), writer);
    }

    IndexedInputGate consume(ExecutionAttemptID task, List<ShuffleDescriptor> partitions, int first, int last)
            throws IOException {
        ShuffleDescriptorGroup group = new ShuffleDescriptorGroup(IntStream.range(0, partitions.size())
                .mapToObj(i -> new ShuffleDescriptorAndIndex(partitions.get(i), i))
                .toArray(ShuffleDescriptorAndIndex[]::new));
        InputGateDeploymentDescriptor deployment = new InputGateDeploymentDescriptor(
                result,
                ResultPartitionType.BLOCKING,
                new IndexRange(first, last),
                partitions.size(),
                List.of(new TaskDeploymentDescriptor.NonOffloaded<>(CompressedSerializedValue.fromObject(group))));
        IndexedInputGate gate = environment
                .createInputGates(owner(task), mock(PartitionProducerStateProvider.class), List.of(deployment))
                .get(0);
        gate.setup();
        gate.requestPartitions();
        return gate;
    }

    private ShuffleIOOwnerContext owner(ExecutionAttemptID task) {
        return environment.createShuffleIOOwnerContext("task", task, new UnregisteredMetricsGroup());
    }

    int storedPartitions() {
        return workers.stream().mapToInt(worker -> worker.stats().partitions()).sum();
    }

    void awaitEmptyWorkers() {
        await().pollInterval(Duration.ofMillis(10)).atMost(1, TimeUnit.MINUTES).until(() -> storedPartitions() == 0);
    }

    @Override
    public void close() throws IOException {
        try {
            environment.close();
            master.close();
        } catch (Exception e) {
            throw new IOException(e);
        } finally {
            executor.shutdown();
            workers.forEach(Worker::close);
        }
    }
}
