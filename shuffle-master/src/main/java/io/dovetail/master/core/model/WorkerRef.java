package io.dovetail.master.core.model;

import io.dovetail.api.Endpoint;
import io.dovetail.master.core.registry.RegisteredWorker;

/**
 * A worker as the master saw it at one moment, for code outside this package.
 *
 * @param endpoint where the master reaches it
 * @param advertised where others should, with its zone
 */
public record WorkerRef(long id, Endpoint endpoint, Endpoint advertised, boolean reachable, boolean takesPartitions) {
    public static WorkerRef of(RegisteredWorker worker) {
        return new WorkerRef(
                worker.id, worker.reachedAt, worker.endpoint, worker.isReachable(), worker.takesPartitions());
    }
}
