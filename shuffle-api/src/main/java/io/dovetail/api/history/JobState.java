package io.dovetail.api.history;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;

/** The state of a job's run. The codes are stored, and never reused. */
public enum JobState {
    RUNNING(0),
    FINISHED(1),
    FAILED(2),
    CANCELED(3),
    /** The master unregistered the job, and no listener reported the outcome. */
    ENDED(4),
    /** The master did not renew the record within its lease. */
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
