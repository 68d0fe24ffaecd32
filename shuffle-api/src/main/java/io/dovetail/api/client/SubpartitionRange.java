package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import java.util.List;

/**
 * One channel of a reader: subpartitions {@code first} to {@code last}, inclusive, of one partition.
 *
 * @param planned where the master placed the partition's copies
 * @param fencingToken of the master that knows the partition. What an earlier one gave up does not count.
 */
public record SubpartitionRange(
        int channel,
        JobDescriptor job,
        int partition,
        int first,
        int last,
        List<Endpoint> planned,
        long fencingToken) {}
