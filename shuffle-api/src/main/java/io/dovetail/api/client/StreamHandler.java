package io.dovetail.api.client;

import io.dovetail.api.wire.Message;
import io.netty.buffer.ByteBuf;
import java.io.IOException;

/** Receives a stream's messages and blocks in order on the loop, and at most one failure. No call follows its end. */
public interface StreamHandler {
    /** An exception fails this stream alone. */
    void onMessage(Message message) throws IOException;

    /** Called before {@link #onBlocks}. Returning false closes the connection, as the worker exceeded its credit. */
    default boolean expectsBlocks(int length) {
        return false;
    }

    /** The handler owns the buffer, also when it throws. */
    default void onBlocks(ByteBuf blocks) throws IOException {
        blocks.release();
    }

    void onFailure(Throwable cause);
}
