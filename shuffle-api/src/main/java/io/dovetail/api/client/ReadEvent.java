package io.dovetail.api.client;

import io.netty.buffer.ByteBuf;

/** What a reader hands to its consumer, in the order in which it must be processed. */
public sealed interface ReadEvent {
    /**
     * Whole blocks whose checksums and order have been checked; block i belongs to {@code channels[i]}. The consumer
     * gives the buffer back through {@link PartitionReader#recycle}.
     */
    record Blocks(ByteBuf bytes, int[] channels) implements ReadEvent {}

    /** These channels have delivered everything. {@code endMark} is what their producers committed with. */
    record Ended(int[] channels, int endMark) implements ReadEvent {}
}
