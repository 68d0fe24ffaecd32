package io.dovetail.api.wire;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Encoders;
import io.dovetail.api.auth.Key;
import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.List;

/** Messages of the connection itself, and those that any stream may use. */
public final class SessionMessages {
    private SessionMessages() {}

    /** The client's first message. {@code clientFirst} is SCRAM's first message, or empty without a key. */
    public record Hello(String clientFirst, long capabilities) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeString(out, clientFirst);
            out.writeLong(capabilities);
        }

        static Hello read(ByteBuf in) {
            return new Hello(Encoders.readString(in), Encoders.readLongOrZero(in));
        }
    }

    /** The response to {@link Hello} from a worker that has keys. */
    public record Challenge(String serverFirst) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeString(out, serverFirst);
        }

        static Challenge read(ByteBuf in) {
            return new Challenge(Encoders.readString(in));
        }
    }

    /** SCRAM's final message, once for each of the client's keys. */
    public record Proof(List<String> clientFinals) implements Message {
        public Proof {
            checkArgument(clientFinals.size() <= Key.MAX_PER_NAME, "a client may try %s keys", Key.MAX_PER_NAME);
        }

        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeList(out, clientFinals, (text, to) -> Encoders.writeString(to, text));
        }

        static Proof read(ByteBuf in) {
            return new Proof(Encoders.readList(in, Encoders::readString));
        }
    }

    /**
     * Ends the handshake. The client may open streams only after it.
     *
     * @param serverFinal the worker's proof that it has the client's key, or empty if it has no keys
     * @param incarnation chosen at random at each start, so that two workers with one id can be told apart
     */
    public record Welcome(long workerId, String serverFinal, long capabilities, long incarnation) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeString(out.writeLong(workerId), serverFinal);
            out.writeLong(capabilities).writeLong(incarnation);
        }

        static Welcome read(ByteBuf in) {
            return new Welcome(
                    in.readLong(), Encoders.readString(in), Encoders.readLongOrZero(in), Encoders.readLongOrZero(in));
        }
    }

    /** Tells a worker that another running worker has its id. It takes a new one, and closes its connections. */
    public record ChangeId(long workerId) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeLong(workerId);
        }

        static ChangeId read(ByteBuf in) {
            return new ChangeId(in.readLong());
        }
    }

    /** Keeps an idle connection alive. */
    public record Ping() implements Message {}

    /** The worker ends a stream, or on stream 0 the connection. */
    public record ErrorResponse(Reason reason, String text) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeByte(reason.code);
            Encoders.writeString(out, text);
        }

        static ErrorResponse read(ByteBuf in) {
            return new ErrorResponse(Reason.of(in.readUnsignedByte()), Encoders.readLine(in));
        }
    }

    /** The cause of an error response, which determines the client's next step. */
    public enum Reason {
        /** This worker cannot serve the request now, but another may. */
        UNAVAILABLE(1),
        /** The partition was released, and no worker should take it. */
        RELEASED(2),
        /** The request broke the protocol or a limit. */
        INVALID(3),
        /** No retry will help until the operator acts. */
        DENIED(4),
        /** The two sides have no key in common. Another worker may, in the middle of a rotation. */
        BAD_KEY(5),
        /** The job or its tenant may store no more on this worker. */
        OVER_QUOTA(6),
        /** The worker has no memory for the request at the moment. Its data is not affected. */
        BUSY(7),
        /** The disk could not take a frame just now. The worker keeps what it has, and the writer may resume. */
        TRY_AGAIN(8),
        /** The disk is full, mostly of this job's data. */
        TOO_LARGE(9),
        /** The disk or the tenant's quota is used up, mostly by other jobs. */
        NO_ROOM(10);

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

    /** The receiver of blocks can accept this many more bytes. */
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

    /** The worker ends a stream successfully. */
    public record Done() implements Message {}
}
