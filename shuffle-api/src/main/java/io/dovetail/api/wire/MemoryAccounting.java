package io.dovetail.api.wire;

/** Hears what a {@link FramedChannel} keeps in memory for its peer, and may deny it. Called on the link's loop. */
public interface MemoryAccounting {
    MemoryAccounting UNCOUNTED = new MemoryAccounting() {};

    /** What a frame holds. */
    enum Kind {
        BLOCKS,
        /** A renewal of leases, or its answer. */
        HEARTBEAT,
        OTHER_MESSAGE;

        static Kind ofMessage(int type) {
            return MessageType.isHeartbeat(type) ? HEARTBEAT : OTHER_MESSAGE;
        }
    }

    /** A header has announced a message. False skips it, before memory is allocated. */
    default boolean mayReceive(int length, Kind kind) {
        return true;
    }

    /** The message is whole. False drops it. */
    default boolean mayDecode(int length) {
        return true;
    }

    /** The message's bytes are gone. Not called if the link closes first. */
    default void onMessageEnded() {}

    /** A frame waits for the socket. */
    default void onQueued(int length, Kind kind) {}

    /** A frame that waited has left this process, or been dropped. */
    default void onGone(int length, Kind kind) {}
}
