package io.dovetail.api.history;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;

/** How far a job has come. The codes are stored, and never reused. */
public enum JobState {
    RUNNING(0),
    FINISHED(1),
    FAILED(2),
    CANCELED(3),
    /** Its master let go of it, and no listener said why. */
    ENDED(4),
    /** Its master fell silent for longer than the lease. */
    EXPIRED(5);

    private final int code;

    JobState(int code) {
        this.code = code;
    }

    public boolean hasEnded() {
        return this != RUNNING;
    }

    void writeTo(ByteBuf out) {
        out.writeByte(code);
    }

    static JobState read(ByteBuf in) {
        return Encoders.ofCode(in.readUnsignedByte(), values(), state -> state.code, "job state");
    }
}
