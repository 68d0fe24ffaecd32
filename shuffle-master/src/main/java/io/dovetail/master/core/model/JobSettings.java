package io.dovetail.master.core.model;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.block.Codec;
import io.dovetail.api.client.JobDescriptor;
import java.util.List;

/** What the operator decided for every job of a cluster. */
public record JobSettings(List<WorkerAddress> workers, int replicas, Codec codec, long leaseMillis, long waitMillis) {
    public JobDescriptor view(long epoch, List<Endpoint> roster, List<WorkerAddress> seeds) {
        return new JobDescriptor(epoch, replicas, codec, leaseMillis, waitMillis, roster, seeds);
    }
}
