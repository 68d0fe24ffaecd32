package io.dovetail.master.core.model;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import java.util.List;

public record JobSettings(int replicas, Codec codec, long leaseMillis, long waitMillis, boolean backup) {
    public JobDescriptor descriptor(long epoch, List<Endpoint> workerList, List<WorkerAddress> seeds) {
        return new JobDescriptor(epoch, replicas, codec, leaseMillis, waitMillis, workerList, seeds);
    }
}
