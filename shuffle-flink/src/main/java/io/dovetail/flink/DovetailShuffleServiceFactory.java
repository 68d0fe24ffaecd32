package io.dovetail.flink;

import io.dovetail.flink.compat.FlinkAdapter;
import io.dovetail.flink.task.DovetailShuffleEnvironment;
import org.apache.flink.runtime.io.network.api.writer.ResultPartitionWriter;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleEnvironment;
import org.apache.flink.runtime.shuffle.ShuffleEnvironmentContext;
import org.apache.flink.runtime.shuffle.ShuffleMaster;
import org.apache.flink.runtime.shuffle.ShuffleMasterContext;
import org.apache.flink.runtime.shuffle.ShuffleServiceFactory;
import org.apache.flink.runtime.util.EnvironmentInformation;

/** Name this class in {@code shuffle-service-factory.class}. */
public final class DovetailShuffleServiceFactory
        implements ShuffleServiceFactory<ShuffleDescriptor, ResultPartitionWriter, IndexedInputGate> {

    public DovetailShuffleServiceFactory() {}

    @Override
    public ShuffleMaster<ShuffleDescriptor> createShuffleMaster(ShuffleMasterContext context) {
        FlinkVersions.check(EnvironmentInformation.getVersion(), FlinkAdapter.LINE);
        return FlinkAdapter.newMaster(context);
    }

    @Override
    public ShuffleEnvironment<ResultPartitionWriter, IndexedInputGate> createShuffleEnvironment(
            ShuffleEnvironmentContext context) {
        FlinkVersions.check(EnvironmentInformation.getVersion(), FlinkAdapter.LINE);
        return new DovetailShuffleEnvironment(context);
    }
}
