package io.dovetail.conformance;

import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.io.network.api.writer.ResultPartitionWriter;
import org.apache.flink.runtime.io.network.partition.consumer.IndexedInputGate;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;
import org.apache.flink.runtime.shuffle.ShuffleEnvironment;
import org.apache.flink.runtime.shuffle.ShuffleEnvironmentContext;
import org.apache.flink.runtime.shuffle.ShuffleMaster;
import org.apache.flink.runtime.shuffle.ShuffleMasterContext;
import org.apache.flink.runtime.shuffle.ShuffleMasterContextImpl;
import org.apache.flink.runtime.shuffle.ShuffleServiceFactory;

/** Dovetail's factory with the workers' addresses filled in, since Flink's tests write their own configuration. */
public final class PresetFactory
        implements ShuffleServiceFactory<ShuffleDescriptor, ResultPartitionWriter, IndexedInputGate> {
    private final ShuffleServiceFactory<ShuffleDescriptor, ResultPartitionWriter, IndexedInputGate> dovetail;

    @SuppressWarnings("unchecked")
    public PresetFactory() throws ReflectiveOperationException {
        dovetail = (ShuffleServiceFactory<ShuffleDescriptor, ResultPartitionWriter, IndexedInputGate>)
                Class.forName(Build.FACTORY).getConstructor().newInstance();
    }

    @Override
    public ShuffleMaster<ShuffleDescriptor> createShuffleMaster(ShuffleMasterContext context) {
        return dovetail.createShuffleMaster(
                new ShuffleMasterContextImpl(withWorkers(context.getConfiguration()), context::onFatalError));
    }

    @Override
    public ShuffleEnvironment<ResultPartitionWriter, IndexedInputGate> createShuffleEnvironment(
            ShuffleEnvironmentContext context) {
        return dovetail.createShuffleEnvironment(new ShuffleEnvironmentContext(
                withWorkers(context.getConfiguration()),
                context.getTaskExecutorResourceId(),
                context.getNetworkMemorySize(),
                context.isLocalCommunicationOnly(),
                context.getHostAddress(),
                context.getNumberOfSlots(),
                context.getTmpDirPaths(),
                context.getEventPublisher(),
                context.getParentMetricGroup(),
                context.getIoExecutor(),
                context.getScheduledExecutor()));
    }

    private static Configuration withWorkers(Configuration original) {
        Configuration settings = new Configuration(original);
        settings.setString("dovetail.workers", Workers.shared().addresses());
        return settings;
    }
}
