package io.dovetail.worker.replication;

import io.dovetail.api.Endpoint;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.StoredPartition;

/** One committed partition to copy to another worker. {@code targetId} is 0 if only its address is known. */
public record CopyTask(EpochCatalog epoch, StoredPartition partition, Endpoint target, long targetId) {
    public boolean isStillStored() {
        return partition.equals(epoch.find(partition.number()));
    }
}
