package io.dovetail.master.core;

import io.dovetail.api.Endpoint;

/** A worker as the master saw it at one moment, for code outside this package. */
public record WorkerRef(long id, Endpoint endpoint, boolean reachable, boolean takesPartitions) {
    static WorkerRef of(Member worker) {
        return new WorkerRef(worker.id, worker.endpoint, worker.isReachable(), worker.takesPartitions());
    }
}
