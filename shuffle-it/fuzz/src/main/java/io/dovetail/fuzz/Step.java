package io.dovetail.fuzz;

import com.google.common.primitives.Bytes;
import io.dovetail.api.Encoders;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.MessageType;
import io.dovetail.api.wire.Protocol;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One part of a wire target's input: a byte of type, a byte of stream, and a body. Most types are those of frames. */
record Step(int type, int stream, byte[] body) {
    static final int BLOCKS = 0;
    /** Lets {@code stream} tenths of a second pass. */
    static final int WAIT = 0xF0;
    /** The body is sent as it is, with no frame around it. */
    static final int RAW = 0xF1;
    /** The fuzzer's side stops reading. */
    static final int CLOG = 0xF2;
    /** Goes on with a new connection, after a real handshake. */
    static final int CONNECT = 0xF3;
    /** Goes on with a new connection, on which the fuzzer makes the handshake. */
    static final int GREET = 0xF4;

    private static final int MAX_STEPS = 64;
    private static final long MAX_MILLIS = 70_000;
    private static final int STREAM_AT = 4;
    private static final int TYPE_AT = 8;

    static Step of(int type, int stream) {
        return new Step(type, stream, new byte[0]);
    }

    static Step of(int stream, Message message) {
        return ofFrame(ByteBufUtil.getBytes(Protocol.encode(stream, message)));
    }

    static Step ofFrame(byte[] frame) {
        return new Step(
                Byte.toUnsignedInt(frame[TYPE_AT]),
                ByteBuffer.wrap(frame).getInt(STREAM_AT),
                Arrays.copyOfRange(frame, Protocol.HEADER_BYTES, frame.length));
    }

    static byte[] join(List<Step> steps) {
        return Inputs.join(steps.stream()
                .map(step -> Bytes.concat(new byte[] {(byte) step.type, (byte) step.stream}, step.body))
                .toList());
    }

    /** Plays an input against one side, whose current socket {@code reconnect} replaces when it is told how. */
    static void play(byte[] input, VirtualLoop loop, Supplier<Socket> socket, Consumer<Boolean> reconnect) {
        for (byte[] part : Inputs.split(input, MAX_STEPS)) {
            if (part.length < 2) {
                continue;
            }
            Step step = new Step(part[0] & 0xFF, part[1] & 0xFF, Arrays.copyOfRange(part, 2, part.length));
            switch (step.type) {
                case WAIT -> loop.run(loop.millis() < MAX_MILLIS ? 100L * step.stream : 0);
                case RAW -> socket.get().receive(step.body);
                case CLOG -> socket.get().clog();
                case CONNECT, GREET -> reconnect.accept(step.type == CONNECT);
                default -> socket.get().receive(step.asksForLongWait() ? new byte[0] : step.toFrame());
            }
            loop.run(0);
            Allocation.endStep();
        }
    }

    /** A worker that restarts may ask to be waited for up to a day, which a target has no time for. */
    private boolean asksForLongWait() {
        return decode().orElse(null) instanceof WorkerStateChanged announced && announced.waitMillis() > MAX_MILLIS;
    }

    private byte[] toFrame() {
        if (type == BLOCKS) {
            Inputs.sealBlocks(Unpooled.wrappedBuffer(body), Rig.EPOCH);
        } else {
            decode().ifPresent(Step::checkRoundTrip);
        }
        return Inputs.bytesOf(out -> {
            out.writeInt(0)
                    .writeInt(stream)
                    .writeByte(type)
                    .writeMedium(body.length)
                    .writeBytes(body);
            int end = type == BLOCKS ? Protocol.HEADER_BYTES : out.writerIndex();
            out.setInt(0, Encoders.checksum(out, STREAM_AT, end - STREAM_AT));
        });
    }

    Optional<Message> decode() {
        try {
            return Optional.of(MessageType.decode(type, Unpooled.wrappedBuffer(body)));
        } catch (ProtocolException e) {
            return Optional.empty();
        }
    }

    private static void checkRoundTrip(Message message) {
        Step once = of(1, message);
        Message again = once.decode().orElseThrow(() -> new AssertionError("Cannot read back " + message));
        Target.check(again.equals(message) || Arrays.equals(once.body, of(1, again).body), "A round trip changes it");
    }
}
