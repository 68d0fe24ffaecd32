package io.dovetail.api.wire;

import io.netty.buffer.ByteBuf;

/** A control message. It and its bitmaps are not changed once it is made. */
public interface Message {
    default void writeTo(ByteBuf out) {}
}
