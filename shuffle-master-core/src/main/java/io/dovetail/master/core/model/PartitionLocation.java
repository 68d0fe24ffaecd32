package io.dovetail.master.core.model;

import io.dovetail.api.Endpoint;
import io.dovetail.api.client.JobDescriptor;
import java.util.List;

/**
 * A partition and the workers that get it or have it. Many partitions share one {@code job} object.
 *
 * @param fencingToken together with the epoch, identifies the registration that may release the partition
 */
public record PartitionLocation(
        JobDescriptor job, long fencingToken, int number, byte[] name, List<Endpoint> planned) {}
