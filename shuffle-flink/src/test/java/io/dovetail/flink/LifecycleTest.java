package io.dovetail.flink;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.master.PartitionNames;
import io.dovetail.worker.Worker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.common.watermark.BoolWatermark;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.event.WatermarkEvent;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.executiongraph.ExecutionGraphID;
import org.apache.flink.runtime.executiongraph.PartitionInfo;
import org.apache.flink.runtime.io.network.partition.PartitionException;
import org.apache.flink.runtime.io.network.partition.ResultPartition;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.apache.flink.runtime.io.network.partition.consumer.SingleInputGate;
import org.apache.flink.runtime.jobgraph.IntermediateDataSetID;
import org.apache.flink.runtime.jobgraph.IntermediateResultPartitionID;
import org.apache.flink.runtime.jobgraph.JobVertexID;
import org.apache.flink.runtime.scheduler.strategy.ExecutionVertexID;
import org.apache.flink.runtime.shuffle.NettyShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.apache.flink.runtime.shuffle.TaskInputsOutputsDescriptor;
import org.apache.flink.runtime.shuffle.UnknownShuffleDescriptor;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What Flink's calls, in the orders in which it really makes them, do to a partition. */
@ExtendWith(NoLeaks.class)
class LifecycleTest {
    private PluginRig rig;

    @BeforeEach
    void start(@TempDir Path directory) throws Exception {
        rig = new PluginRig(directory, 2, 1, 16);
    }

    @AfterEach
    void stop() throws IOException {
        rig.close();
    }

    private PluginRig.Producer committed(int index) throws Exception {
        PluginRig.Producer producer = rig.produce(index, 2);
        producer.writer().emitRecord(ByteBuffer.wrap(new byte[] {0, 0, 0, 1, 42}), 0);
        producer.writer().finish();
        producer.writer().close();
        return producer;
    }

    @Test
    void closingAWriterOrUnregisteringAJobDeletesNothing() throws Exception {
        ShuffleDescriptor partition = committed(0).descriptor();

        rig.master.unregisterJob(rig.job);
        rig.master.close();

        IndexedInputGate gate = rig.consume(ExecutionAttemptID.randomId(), List.of(partition), 0, 0);
        assertThat(gate.getNext().orElseThrow().getBuffer().getSize()).isEqualTo(5);
        gate.close();
    }

    @Test
    void releasesAreIdempotentAndReachTheWorkersBeforeTheMasterCloses() throws Exception {
        List<ShuffleDescriptor> partitions =
                List.of(committed(0).descriptor(), committed(1).descriptor());
        assertThat(rig.workers).allMatch(worker -> worker.stats().partitions() == 1);

        partitions.forEach(rig.master::releasePartitionExternally);
        partitions.forEach(rig.master::releasePartitionExternally);
        rig.master.unregisterJob(rig.job);
        rig.master.close();

        rig.awaitEmptyWorkers();
    }

    @Test
    void aTaskThatFailsAfterItsCommitLeavesNothing() throws Exception {
        ResultPartition writer = committed(0).writer();

        writer.fail(new IOException("another output failed"));
        writer.fail(null);

        rig.awaitEmptyWorkers();
    }

    @Test
    void failWakesAWriterThatWaitsForWorkersAndItsMemoryComesBack() throws Exception {
        rig.workers.forEach(Worker::close);
        ResultPartition writer = rig.produce(0, 2).writer();
        FutureTask<Void> task = new FutureTask<>(() -> {
            try (writer) {
                writer.emitRecord(ByteBuffer.allocate(1000), 0);
                writer.finish();
                return null;
            }
        });
        Thread thread = new Thread(task);
        thread.start();
        await().atMost(1, TimeUnit.MINUTES).until(() -> thread.getState() == Thread.State.TIMED_WAITING);

        writer.fail(null);

        assertThatThrownBy(() -> task.get(30, SECONDS)).hasMessageContaining("aborted");
        // Two more writers take all 16 buffers.
        List.of(rig.produce(1, 2), rig.produce(2, 2))
                .forEach(producer -> producer.writer().close());
    }

    @Test
    void aPartitionThatIsGoneFailsItsConsumerSoThatFlinkRerunsTheProducer() throws Exception {
        ShuffleDescriptor kept = committed(0).descriptor();
        ShuffleDescriptor gone = committed(1).descriptor();
        rig.master.releasePartitionExternally(gone);
        await().atMost(1, TimeUnit.MINUTES).until(() -> rig.storedPartitions() == 1);
        IndexedInputGate gate = rig.consume(ExecutionAttemptID.randomId(), List.of(kept, gone), 1, 1);

        assertThatThrownBy(() -> {
                    while (gate.getNext().isPresent()) {
                        assertThat(gate.isFinished()).isFalse();
                    }
                })
                .isInstanceOfSatisfying(
                        PartitionException.class,
                        lost -> assertThat(lost.getPartitionId()).isEqualTo(gone.getResultPartitionID()));
        gate.close();
    }

    @Test
    void aChannelThatStartsUnknownIsReadOnceItsProducerHasFinished() throws Exception {
        ShuffleDescriptor partition = committed(0).descriptor();
        ExecutionAttemptID task = ExecutionAttemptID.randomId();
        IndexedInputGate gate =
                rig.consume(task, List.of(new UnknownShuffleDescriptor(partition.getResultPartitionID())), 0, 0);
        assertThat(gate.pollNext()).isEmpty();
        assertThat(gate.getAvailableFuture()).isNotDone();

        assertThat(rig.environment.updatePartitionInfo(task, new PartitionInfo(rig.result, partition)))
                .isTrue();

        assertThat(gate.getNext().orElseThrow().getBuffer().getSize()).isEqualTo(5);
        gate.close();
        assertThat(rig.environment.updatePartitionInfo(task, new PartitionInfo(rig.result, partition)))
                .isFalse();
    }

    @Test
    void anEventThatWouldPauseItsChannelIsRefused() throws Exception {
        try (ResultPartition writer = rig.produce(0, 2).writer()) {
            writer.broadcastEvent(new WatermarkEvent(new BoolWatermark(true, "done"), false), false);

            assertThatThrownBy(() ->
                            writer.broadcastEvent(new WatermarkEvent(new BoolWatermark(true, "done"), true), false))
                    .hasMessageContaining("pauses its channel");
        }
    }

    @Test
    void aDescriptorKeepsFlinksIdAndDependsOnNoTaskManager() throws Exception {
        ResultPartitionID id = new ResultPartitionID(
                new IntermediateResultPartitionID(new IntermediateDataSetID(), 7),
                new ExecutionAttemptID(new ExecutionGraphID(), new ExecutionVertexID(new JobVertexID(), 3), 2));

        assertThat(PartitionNames.decode(PartitionNames.encode(id))).isEqualTo(id);
        assertThat(committed(0).descriptor().storesLocalResourcesOn()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"PIPELINED", "PIPELINED_BOUNDED", "BLOCKING_PERSISTENT", "HYBRID_SELECTIVE"})
    void otherExchangesStayWithFlink(ResultPartitionType type) throws Exception {
        assertThat(rig.register(type, 0, 2).getShuffleDescriptor()).isInstanceOf(NettyShuffleDescriptor.class);
    }

    @Test
    void aGateWithBothShufflesWaitsForALocalProducerThatHasNotStarted() throws Exception {
        ShuffleDescriptor onWorker = committed(0).descriptor();
        var late = rig.register(ResultPartitionType.PIPELINED, 1, 1);
        ShuffleDescriptor local = new NettyShuffleDescriptor(
                rig.taskManager,
                NettyShuffleDescriptor.LocalExecutionPartitionConnectionInfo.INSTANCE,
                late.getShuffleDescriptor().getResultPartitionID());
        FutureTask<IndexedInputGate> consumer =
                new FutureTask<>(() -> rig.consume(ExecutionAttemptID.randomId(), List.of(onWorker, local), 0, 0));
        Thread thread = new Thread(consumer);
        thread.start();
        await().atMost(1, TimeUnit.MINUTES)
                .until(() -> consumer.isDone() || thread.getState() == Thread.State.TIMED_WAITING);

        ResultPartition writer = rig.deploy(late).writer();
        writer.emitRecord(ByteBuffer.wrap(new byte[] {0, 0, 0, 1, 42}), 0);
        writer.finish();

        int bytes = 0;
        IndexedInputGate gate = consumer.get(30, SECONDS);
        while (!gate.isFinished()) {
            var next = gate.getNext().orElseThrow();
            if (next.isBuffer()) {
                bytes += next.getBuffer().getSize();
                next.getBuffer().recycleBuffer();
            }
        }
        gate.close();
        writer.close();
        assertThat(bytes).isEqualTo(10);
    }

    @Test
    void aWaitForALocalProducerHoldsUpNoOtherUpdateAndEndsWithTheGate() throws Exception {
        var absent = rig.register(ResultPartitionType.PIPELINED, 0, 1)
                .getShuffleDescriptor()
                .getResultPartitionID();
        var running = rig.register(ResultPartitionType.PIPELINED, 1, 1);
        ResultPartitionID present = running.getShuffleDescriptor().getResultPartitionID();
        ResultPartition writer = rig.deploy(running).writer();
        ExecutionAttemptID task = ExecutionAttemptID.randomId();
        IndexedInputGate gate = rig.consume(
                task, List.of(new UnknownShuffleDescriptor(absent), new UnknownShuffleDescriptor(present)), 0, 0);
        FutureTask<Boolean> waiting = new FutureTask<>(() -> updateAsLocal(task, absent));
        Thread thread = new Thread(waiting);
        thread.start();
        await().atMost(1, TimeUnit.MINUTES).until(() -> thread.getState() == Thread.State.TIMED_WAITING);

        updateAsLocal(task, present);

        assertThat(waiting).isNotDone();
        gate.close();
        assertThat(waiting.get(10, SECONDS)).isTrue();
        writer.close();
    }

    private boolean updateAsLocal(ExecutionAttemptID task, ResultPartitionID partition) throws Exception {
        ShuffleDescriptor local = new NettyShuffleDescriptor(
                rig.taskManager, NettyShuffleDescriptor.LocalExecutionPartitionConnectionInfo.INSTANCE, partition);
        return rig.environment.updatePartitionInfo(task, new PartitionInfo(rig.result, local));
    }

    /** Flink can send an update for a partition that the deployment already had, and its gate then loses that channel. */
    @Test
    void aRepeatedDescriptorIsKeptFromFlinksOwnGate() throws Exception {
        ShuffleDescriptor local = new NettyShuffleDescriptor(
                ResourceID.generate(),
                new NettyShuffleDescriptor.NetworkPartitionConnectionInfo(
                        new InetSocketAddress(
                                InetAddress.getLoopbackAddress(),
                                rig.workers.get(0).port()),
                        0),
                new ResultPartitionID());
        ExecutionAttemptID task = ExecutionAttemptID.randomId();
        IndexedInputGate gate = rig.consume(task, List.of(local), 0, 0);

        rig.environment.updatePartitionInfo(task, new PartitionInfo(rig.result, local));

        assertThat(((SingleInputGate) gate).inputChannels()).hasSize(1);
        gate.close();
    }

    @ParameterizedTest
    @EnumSource(names = {"BLOCKING", "HYBRID_FULL"})
    void aTasksNetworkMemoryIsEnoughForEitherShuffle(ResultPartitionType type) {
        IntermediateDataSetID input = new IntermediateDataSetID();
        IntermediateDataSetID ours = new IntermediateDataSetID();
        IntermediateDataSetID local = new IntermediateDataSetID();
        TaskInputsOutputsDescriptor task = TaskInputsOutputsDescriptor.from(
                1,
                Map.of(input, 5000),
                Map.of(input, 1),
                Map.of(ours, 5000, local, 10),
                Map.of(input, type),
                Map.of(ours, type, local, ResultPartitionType.PIPELINED_BOUNDED));

        // Flink takes two buffers for each pipelined subpartition, and eight that float. Its sort-merge output takes
        // 512, and its input two for each channel and eight that float.
        assertThat(rig.master.computeShuffleMemorySizeForTask(task).getBytes())
                .isEqualTo((8L + 28 + 512 + 10_008) * PluginRig.SEGMENT_BYTES);
    }
}
