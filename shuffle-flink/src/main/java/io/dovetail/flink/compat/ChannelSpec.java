package io.dovetail.flink.compat;

import org.apache.flink.runtime.executiongraph.IndexRange;
import org.apache.flink.runtime.shuffle.ShuffleDescriptor;

/** One input channel: a partition, and the subpartitions of it that the task reads. */
public record ChannelSpec(ShuffleDescriptor partition, IndexRange subpartitions) {}
