package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import java.util.List;

/**
 * One channel of a reader: subpartitions {@code first} to {@code last}, inclusive, of one partition.
 *
 * @param planned the workers on which the master placed the partition's replicas
 * @param fencingToken that of the partition's master. The reader ignores losses that an earlier master declared.
 */
public record SubpartitionRange(
        int channel,
        JobDescriptor job,
        int partition,
        int first,
        int last,
        List<Endpoint> planned,
        long fencingToken) {}
