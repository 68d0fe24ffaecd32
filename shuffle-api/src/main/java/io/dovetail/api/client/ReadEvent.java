package io.dovetail.api.client;

import io.netty.buffer.ByteBuf;

/** What a reader hands to its consumer, in the order in which it must be processed. */
public sealed interface ReadEvent {
    /** Verified blocks, of which block i belongs to {@code channels[i]}. {@link PartitionReader#recycle} frees them. */
    record Blocks(ByteBuf bytes, int[] channels) implements ReadEvent {}

    /** These channels have delivered all their blocks. {@code endMark} is the one that their producers committed. */
    record Ended(int[] channels, int endMark) implements ReadEvent {}
}
