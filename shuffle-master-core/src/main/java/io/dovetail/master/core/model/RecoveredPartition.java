package io.dovetail.master.core.model;

/** A committed partition that a new master has adopted, with the bytes of each subpartition. */
public record RecoveredPartition(PartitionLocation partition, long[] sizes) {}
