package io.dovetail.api.wire;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Fields;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;

/** Messages of the connection itself, and those that any stream may use. */
public final class SessionMessages {
    private SessionMessages() {}

    /** The client's first message. It sends no other until {@link Welcome}. */
    public record Hello() implements Message {
        static Hello read(ByteBuf in) {
            return new Hello();
        }
    }

    public record Welcome(long workerId) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeLong(workerId);
        }

        static Welcome read(ByteBuf in) {
            return new Welcome(in.readLong());
        }
    }

    /** Sent by a side that has had nothing else to say for a while. */
    public record Ping() implements Message {}

    /** The worker ends a stream, or on stream 0 the connection. */
    public record Refusal(Reason reason, String text) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeByte(reason.code);
            Fields.writeString(out, text);
        }

        static Refusal read(ByteBuf in) {
            return new Refusal(Reason.of(in.readUnsignedByte()), Fields.readString(in));
        }
    }

    /** What a refusal means for the client's next step. */
    public enum Reason {
        /** This worker cannot do it now; another may. */
        UNAVAILABLE(1),
        /** The partition was released, and no worker should take it. */
        RELEASED(2),
        /** The request broke the protocol or a limit. */
        INVALID(3),
        /** No retry will help until the operator acts. */
        DENIED(4);

        private final int code;

        Reason(int code) {
            this.code = code;
        }

        static Reason of(int code) {
            return Arrays.stream(values())
                    .filter(reason -> reason.code == code)
                    .findAny()
                    .orElse(UNAVAILABLE);
        }
    }

    /** The client ends a stream. Frames that were already on their way are dropped by either side. */
    public record Cancel() implements Message {}

    /** The receiver of blocks has room for this many more bytes. */
    public record Credit(int bytes) implements Message {
        public Credit {
            checkArgument(bytes > 0, "credit must be positive");
        }

        @Override
        public void writeTo(ByteBuf out) {
            out.writeInt(bytes);
        }

        static Credit read(ByteBuf in) {
            return new Credit(in.readInt());
        }
    }

    /** The worker ends a stream in success. */
    public record Done() implements Message {}
}
