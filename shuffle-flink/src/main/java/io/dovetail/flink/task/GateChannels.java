package io.dovetail.flink.task;

import io.dovetail.api.Endpoint;
import io.dovetail.api.client.SubpartitionRange;
import io.dovetail.flink.compat.ChannelSpec;
import io.dovetail.flink.compat.FlinkAdapter;
import io.dovetail.master.DovetailShuffleDescriptor;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.memory.MemorySegmentProvider;
import org.apache.flink.runtime.deployment.InputGateDeploymentDescriptor;
import org.apache.flink.runtime.io.network.partition.ResultPartitionType;
import org.apache.flink.runtime.io.network.partition.consumer.DovetailInputChannel;
import org.apache.flink.runtime.io.network.partition.consumer.SingleInputGate;
import org.apache.flink.runtime.jobgraph.IntermediateResultPartitionID;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.apache.flink.runtime.throughput.ThroughputCalculator;
import org.apache.flink.util.clock.SystemClock;

/** Holds the channels of a gate, and tracks which of them are being read. Safe for all threads. */
final class GateChannels {
    private final DovetailInputChannel[] channels;

    /** Channels whose producer had not finished when the task was deployed. */
    private final Map<IntermediateResultPartitionID, DovetailInputChannel> unknown = new HashMap<>();

    final ResultPartitionType type;
    private boolean requested;

    GateChannels(
            String taskName, int gateIndex, InputGateDeploymentDescriptor deployment, MemorySegmentProvider memory) {
        SingleInputGate indexHolder = new SingleInputGate(
                taskName,
                gateIndex,
                deployment.getConsumedResultId(),
                deployment.getConsumedPartitionType(),
                1,
                (result, partition, response) -> {},
                () -> {
                    throw new IOException("This gate only supplies its index");
                },
                null,
                memory,
                1,
                new ThroughputCalculator(SystemClock.getInstance()),
                null);
        type = deployment.getConsumedPartitionType();
        List<ChannelSpec> specs = FlinkAdapter.channelsOf(deployment);
        channels = new DovetailInputChannel[specs.size()];
        for (int i = 0; i < channels.length; i++) {
            ChannelSpec spec = specs.get(i);
            channels[i] = new DovetailInputChannel(indexHolder, i, spec.partition(), spec.subpartitions());
            if (spec.partition().isUnknown()) {
                unknown.put(channels[i].getPartitionId().getPartitionId(), channels[i]);
            }
        }
    }

    int count() {
        return channels.length;
    }

    DovetailInputChannel get(int index) {
        return channels[index];
    }

    /** Some workers of the job, or none while no channel is known. */
    synchronized List<Endpoint> jobWorkers() {
        for (DovetailInputChannel channel : channels) {
            if (channel.partition() instanceof DovetailShuffleDescriptor partition) {
                return partition.job().workers();
            }
        }
        return List.of();
    }

    /** Returns the known channels on the first call, and nothing on later ones. */
    synchronized List<DovetailInputChannel> request() {
        if (requested) {
            return List.of();
        }
        requested = true;
        return Arrays.stream(channels)
                .filter(channel -> !channel.partition().isUnknown())
                .toList();
    }

    /** Makes an unknown channel known, and returns it if reading has begun without it. */
    synchronized List<DovetailInputChannel> resolve(ShuffleDescriptor partition) {
        DovetailInputChannel channel =
                unknown.remove(partition.getResultPartitionID().getPartitionId());
        if (channel == null) {
            return List.of();
        }
        channel.resolve(partition);
        return requested ? List.of(channel) : List.of();
    }

    static SubpartitionRange rangeOf(DovetailInputChannel channel, DovetailShuffleDescriptor partition) {
        int index = channel.getChannelIndex();
        int first = channel.getConsumedSubpartitionIndexSet().getStartIndex();
        int last = channel.getConsumedSubpartitionIndexSet().getEndIndex();
        return new SubpartitionRange(
                index, partition.job(), partition.number(), first, last, partition.planned(), partition.fencingToken());
    }
}
