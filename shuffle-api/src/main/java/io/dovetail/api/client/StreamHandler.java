package io.dovetail.api.client;

import io.dovetail.api.wire.Message;
import io.netty.buffer.ByteBuf;
import java.io.IOException;

/** The client's end of a stream. Called on the loop, and never after the stream has ended or been cancelled. */
public interface StreamHandler {
    /** An exception fails this stream alone. */
    void onMessage(Message message) throws IOException;

    /** Whether the worker may send blocks now. If it does otherwise, the connection is closed. */
    default boolean expectsBlocks(int length) {
        return false;
    }

    /** The handler owns the buffer, also when it throws. */
    default void onBlocks(ByteBuf blocks) throws IOException {
        blocks.release();
    }

    void onFailure(Throwable cause);
}
