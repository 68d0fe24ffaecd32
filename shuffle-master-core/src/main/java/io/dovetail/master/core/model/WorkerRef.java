package io.dovetail.master.core.model;

import io.dovetail.api.Endpoint;

/**
 * An immutable copy of what the master knows of a worker.
 *
 * @param endpoint where the master reaches the worker
 * @param advertised where tasks and peers should reach it, with its zone
 */
public record WorkerRef(
        long id, Endpoint endpoint, Endpoint advertised, boolean reachable, boolean acceptsPartitions) {}
