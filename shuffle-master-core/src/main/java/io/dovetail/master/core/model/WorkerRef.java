package io.dovetail.master.core.model;

import io.dovetail.api.Endpoint;

/**
 * A worker as the master saw it at one moment, for code that must not change it.
 *
 * @param endpoint where the master reaches it
 * @param advertised where others should, with its zone
 */
public record WorkerRef(
        long id, Endpoint endpoint, Endpoint advertised, boolean reachable, boolean acceptsPartitions) {}
