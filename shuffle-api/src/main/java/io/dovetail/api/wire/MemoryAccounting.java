package io.dovetail.api.wire;

/**
 * Counts, and may deny, the memory of a {@link FramedChannel}. Called on the channel's loop: {@link #mayReceive},
 * {@link #mayDecode} and {@link #onMessageEnded} for a received message; {@link #onQueued} and {@link #onDequeued} for
 * a sent frame.
 */
public interface MemoryAccounting {
    MemoryAccounting UNCOUNTED = new MemoryAccounting() {};

    enum Kind {
        BLOCKS,
        /** A Heartbeat or its response. */
        HEARTBEAT,
        OTHER_MESSAGE;

        static Kind ofMessage(int type) {
            boolean isHeartbeat = type == MessageType.HEARTBEAT.code || type == MessageType.HEARTBEAT_RESPONSE.code;
            return isHeartbeat ? HEARTBEAT : OTHER_MESSAGE;
        }
    }

    /** Called when a header announces a message. Returning false skips it, before memory is allocated. */
    default boolean mayReceive(int length, Kind kind) {
        return true;
    }

    /** Called when the message is complete. Returning false drops it. */
    default boolean mayDecode(int length) {
        return true;
    }

    /** Called when the message's bytes are freed, unless the channel closes first. */
    default void onMessageEnded() {}

    default void onQueued(int length, Kind kind) {}

    /** Called when a queued frame has left this process, or been dropped. */
    default void onDequeued(int length, Kind kind) {}
}
