package io.dovetail.api.wire;

import io.netty.buffer.ByteBuf;

/** A control message. Neither it nor its bitmaps may be changed after construction. */
public interface Message {
    default void writeTo(ByteBuf out) {}

    /** Returns this message without the fields that need a {@link Capability} which the receiver lacks. */
    default Message forPeer(long capabilities) {
        return this;
    }
}
