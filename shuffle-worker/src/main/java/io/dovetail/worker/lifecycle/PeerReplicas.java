package io.dovetail.worker.lifecycle;

import com.google.common.collect.Maps;
import io.dovetail.api.Endpoint;
import io.dovetail.api.wire.ControlMessages.WorkerStatus;
import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.api.wire.WorkerState;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Another worker, as it answered one canvass. */
final class PeerReplicas {
    final long id;
    final Endpoint endpoint;
    final boolean stays;
    final WorkerStatus status;
    final Map<Long, EpochReplicas> stakes;

    PeerReplicas(Endpoint endpoint, ReplicaList answer) {
        this.id = answer.workerId();
        this.endpoint = endpoint.inZone(answer.status().site().zone());
        this.stays = answer.standing() == WorkerState.SERVING;
        this.status = answer.status();
        this.stakes = Maps.uniqueIndex(answer.stakes(), EpochReplicas::epoch);
    }

    @Nullable
    EpochReplicas stake(long epoch) {
        return stakes.get(epoch);
    }

    boolean takesPartitions() {
        return stays && status.obstacle().isEmpty();
    }

    boolean hasCommitted(long epoch, int partition) {
        EpochReplicas stake = stake(epoch);
        return stake != null && stake.committed().contains(partition);
    }

    boolean isWriting(long epoch, int partition) {
        EpochReplicas stake = stake(epoch);
        return stake != null && stake.writing().containsKey(partition);
    }
}
