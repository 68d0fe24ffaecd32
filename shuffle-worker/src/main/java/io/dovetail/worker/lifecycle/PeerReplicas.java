package io.dovetail.worker.lifecycle;

import com.google.common.collect.Maps;
import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.api.wire.LeaseMessages.WorkerStatus;
import io.dovetail.api.wire.WorkerState;
import java.util.Map;

/** Another worker's state and replicas, as it reported them in one scan. */
final class PeerReplicas {
    final long id;
    final Endpoint endpoint;
    final boolean stays;
    final WorkerStatus status;
    final Map<Long, EpochReplicas> byEpoch;

    PeerReplicas(Endpoint endpoint, ReplicaList answer) {
        this.id = answer.workerId();
        this.endpoint = endpoint.withZone(answer.status().location().zone());
        this.stays = answer.state() == WorkerState.SERVING;
        this.status = answer.status();
        this.byEpoch = Maps.uniqueIndex(answer.replicas(), EpochReplicas::epoch);
    }

    boolean acceptsPartitions() {
        return stays && status.unavailableReason().isEmpty();
    }

    boolean hasCommitted(long epoch, int partition) {
        EpochReplicas held = byEpoch.get(epoch);
        return held != null && held.committed().contains(partition);
    }

    boolean isWriting(long epoch, int partition) {
        EpochReplicas held = byEpoch.get(epoch);
        return held != null && held.writing().containsKey(partition);
    }
}
