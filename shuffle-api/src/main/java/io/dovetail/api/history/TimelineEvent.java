package io.dovetail.api.history;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;

/**
 * Something that delayed a job, failed it, or changed where its data goes.
 *
 * @param type the name of a {@link Type}. It is text, so that a worker keeps the types that a later plugin adds.
 * @param durationMillis 0 unless the event lasted for some time
 * @param worker the address of the worker concerned, or empty
 * @param result the id of the result concerned, or empty
 * @param message whole sentences, which the log, the page and the commands show unchanged
 */
public record TimelineEvent(long time, String type, long durationMillis, String worker, String result, String message) {
    public static final int MAX_MESSAGE_LENGTH = 700;

    public enum Type {
        /** Tasks got no data from a worker, or could give it none. */
        WAIT,
        /** The master could not reach one of the job's workers. */
        OUTAGE,
        LOSS,
        RERUN,
        QUOTA,
        NO_SPACE,
        FALLBACK,
        /** Data stays in the engine's own shuffle, for another reason than a fallback. */
        LOCAL,
        SETTING,
        FAILURE,
        RECOVERY,
        JOBMANAGER_SILENT
    }

    public static TimelineEvent of(long time, Type type, String message) {
        return new TimelineEvent(time, type.name(), 0, "", "", message);
    }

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
