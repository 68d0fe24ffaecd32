package io.dovetail.master.core.model;

import io.dovetail.api.Endpoint;
import io.dovetail.api.client.JobDescriptor;
import java.util.List;

/**
 * A partition and where it goes or is. {@code job} is the same object for many partitions.
 *
 * @param fencingToken with the epoch, names the registration that may release the partition
 */
public record PartitionLocation(
        JobDescriptor job, long fencingToken, int number, byte[] name, List<Endpoint> planned) {}
