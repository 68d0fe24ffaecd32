package io.dovetail.api.history;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;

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
        int code = in.readUnsignedByte();
        return Arrays.stream(values())
                .filter(state -> state.code == code)
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("job state " + code + " is unknown"));
    }
}
