package io.dovetail.flink.task;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Multiset;
import io.dovetail.api.block.CodecThreads;
import io.dovetail.api.client.ShuffleClientPool;
import io.dovetail.master.DovetailShuffleDescriptor;
import io.dovetail.master.ExchangeRouting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.runtime.clusterframework.types.ResourceID;
import org.apache.flink.runtime.deployment.InputGateDeploymentDescriptor;
import org.apache.flink.runtime.deployment.TaskDeploymentDescriptorFactory.ShuffleDescriptorAndIndex;
import org.apache.flink.runtime.executiongraph.ExecutionAttemptID;
import org.apache.flink.runtime.executiongraph.PartitionInfo;
import org.apache.flink.runtime.io.network.NettyShuffleEnvironment;
import org.apache.flink.runtime.io.network.partition.PartitionProducerStateProvider;
import org.apache.flink.runtime.io.network.partition.ResultPartitionID;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.apache.flink.runtime.io.network.partition.consumer.SingleInputGate;
import org.apache.flink.runtime.jobgraph.IntermediateDataSetID;
import org.apache.flink.runtime.shuffle.NettyShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleIOOwnerContext;
import org.apache.flink.runtime.shuffle.UnknownShuffleDescriptor;
import org.apache.flink.util.IOUtils;

/** Chooses and creates the gates of a TaskManager's tasks, and passes late descriptors to them. Thread-safe. */
final class InputGates {
    /** Where an input's partitions are. The descriptors decide, since a job's settings reach only the JobManager. */
    private enum Source {
        WORKERS,
        LOCAL,
        /** Some are in each shuffle, or their producers have not been placed yet. */
        EITHER;

        static Source of(InputGateDeploymentDescriptor input) {
            if (!ExchangeRouting.mayGoToWorkers(input.getConsumedPartitionType())) {
                return LOCAL;
            }
            List<ShuffleDescriptor> partitions = Arrays.asList(input.getShuffleDescriptors());
            if (partitions.stream().allMatch(DovetailShuffleDescriptor.class::isInstance)) {
                return WORKERS;
            }
            return partitions.stream().allMatch(NettyShuffleDescriptor.class::isInstance) ? LOCAL : EITHER;
        }
    }

    private record GateKey(ExecutionAttemptID task, IntermediateDataSetID result) {}

    private final NettyShuffleEnvironment local;
    private final ResourceID taskManager;
    private final ShuffleClientPool clients;
    private final CodecThreads codecThreads;
    private final ListMultimap<GateKey, DovetailInputGate> gates =
            Multimaps.synchronizedListMultimap(ArrayListMultimap.create());

    /** No other gate of Flink's gets an update, since one for a known channel makes that gate lose the channel. */
    private final Multiset<GateKey> localAwaitingUpdates = ConcurrentHashMultiset.create();

    InputGates(
            NettyShuffleEnvironment local,
            ResourceID taskManager,
            ShuffleClientPool clients,
            CodecThreads codecThreads) {
        this.local = local;
        this.taskManager = taskManager;
        this.clients = clients;
        this.codecThreads = codecThreads;
    }

    List<IndexedInputGate> create(
            ShuffleIOOwnerContext owner,
            PartitionProducerStateProvider producers,
            List<InputGateDeploymentDescriptor> inputs) {
        List<Source> sources = inputs.stream().map(Source::of).toList();
        boolean needsLocalGates = sources.stream().anyMatch(source -> source != Source.WORKERS);
        Map<Integer, GateChannels> ours = new HashMap<>();
        List<InputGateDeploymentDescriptor> localInputs = new ArrayList<>();
        for (int i = 0; i < inputs.size(); i++) {
            if (sources.get(i) != Source.LOCAL) {
                ours.put(i, new GateChannels(owner.getOwnerName(), i, inputs.get(i), local.getNetworkBufferPool()));
            }
            // Flink numbers its gates by their place in the list, so ours are replaced, not left out.
            if (needsLocalGates) {
                localInputs.add(
                        switch (sources.get(i)) {
                            case LOCAL -> inputs.get(i);
                            case EITHER -> makeUnknown(inputs.get(i));
                            case WORKERS -> placeholder();
                        });
            }
        }
        List<SingleInputGate> localGates = local.createInputGates(owner, producers, localInputs);
        List<IndexedInputGate> all = new ArrayList<>();
        for (int i = 0; i < inputs.size(); i++) {
            GateKey key =
                    new GateKey(owner.getExecutionAttemptID(), inputs.get(i).getConsumedResultId());
            GateChannels channels = ours.get(i);
            if (channels == null) {
                SingleInputGate localGate = localGates.get(i);
                if (Stream.of(inputs.get(i).getShuffleDescriptors()).anyMatch(ShuffleDescriptor::isUnknown)) {
                    localAwaitingUpdates.add(key);
                    localGate.getCloseFuture().thenRun(() -> localAwaitingUpdates.remove(key));
                }
                all.add(localGate);
                continue;
            }
            LocalChannels localChannels = null;
            if (sources.get(i) == Source.EITHER) {
                localChannels = new LocalChannels(local, localGates.get(i), taskManager);
            } else if (needsLocalGates) {
                IOUtils.closeQuietly(localGates.get(i));
            }
            DovetailInputGate gate = new DovetailInputGate(i, channels, localChannels, clients.next(), codecThreads);
            gate.reader.reportDelaysAs(owner.getOwnerName());
            if (channels.type.isHybridResultPartition()) {
                gate.reader.expectRunning(new ProducerStates(producers, channels));
            }
            gates.put(key, gate);
            gate.closed.thenRun(() -> gates.remove(key, gate));
            all.add(gate);
        }
        return all;
    }

    /** Changes the input's own array, since no constructor that copies an input exists in every Flink version. */
    private static InputGateDeploymentDescriptor makeUnknown(InputGateDeploymentDescriptor input) {
        ShuffleDescriptor[] partitions = input.getShuffleDescriptors();
        Arrays.setAll(partitions, i -> new UnknownShuffleDescriptor(partitions[i].getResultPartitionID()));
        return input;
    }

    private static InputGateDeploymentDescriptor placeholder() {
        ShuffleDescriptorAndIndex[] nothing = {
            new ShuffleDescriptorAndIndex(new UnknownShuffleDescriptor(new ResultPartitionID()), 0)
        };
        try {
            return new InputGateDeploymentDescriptor(
                    new IntermediateDataSetID(), ResultPartitionType.BLOCKING, 0, nothing);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns false if the task has no open gate that takes updates of the result. */
    boolean update(ExecutionAttemptID task, PartitionInfo update) throws IOException, InterruptedException {
        GateKey key = new GateKey(task, update.getIntermediateDataSetID());
        List<DovetailInputGate> waiting;
        synchronized (gates) {
            waiting = List.copyOf(gates.get(key));
        }
        ShuffleDescriptor partition = update.getShuffleDescriptor();
        waiting.forEach(gate -> gate.resolve(partition));
        return !waiting.isEmpty() || (localAwaitingUpdates.contains(key) && local.updatePartitionInfo(task, update));
    }
}
