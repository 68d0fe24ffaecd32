package io.dovetail.api.history;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;

/**
 * Something that delayed a job, failed it, or changed where its data goes.
 *
 * @param type the name of an {@link EventType}. It is text, so that a worker keeps the types that a later plugin adds.
 * @param durationMillis 0 unless the event lasted for some time
 * @param worker the address of the worker concerned, or empty
 * @param result the id of the result concerned, or empty
 * @param message whole sentences, which the log, the page and the commands show unchanged
 */
public record TimelineEvent(long time, String type, long durationMillis, String worker, String result, String message) {
    public static final int MAX_MESSAGE_LENGTH = 700;

    void writeTo(ByteBuf out) {
        Encoders.writeString(out.writeLong(time), type);
        Encoders.writeString(out.writeLong(durationMillis), worker);
        Encoders.writeString(out, result);
        Encoders.writeString(out, message);
    }

    static TimelineEvent read(ByteBuf in) {
        return new TimelineEvent(
                in.readLong(),
                Encoders.readString(in),
                in.readLong(),
                Encoders.readString(in),
                Encoders.readString(in),
                Encoders.readString(in));
    }
}
