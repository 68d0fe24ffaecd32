package io.dovetail.master.core;

/** A committed partition that a new master has adopted, with the bytes of each subpartition. */
public record Recovered(Placed partition, long[] sizes) {}
