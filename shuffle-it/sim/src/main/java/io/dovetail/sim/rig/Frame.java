package io.dovetail.sim.rig;

import io.dovetail.api.Encoders;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.MessageType;
import io.dovetail.api.wire.Protocol;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/** One frame of the wire protocol, without its checksum. */
public record Frame(int type, int stream, byte[] body) {
    public static final int BLOCKS = 0;

    private static final int STREAM_AT = 4;
    private static final int TYPE_AT = 8;

    public static Frame of(int stream, Message message) {
        return parse(ByteBufUtil.getBytes(Protocol.encode(stream, message)));
    }

    static Frame parse(byte[] bytes) {
        return new Frame(
                Byte.toUnsignedInt(bytes[TYPE_AT]),
                ByteBuffer.wrap(bytes).getInt(STREAM_AT),
                Arrays.copyOfRange(bytes, Protocol.HEADER_BYTES, bytes.length));
    }

    /** Returns the bytes on the wire, with a valid checksum. */
    public byte[] encode() {
        ByteBuf out = Unpooled.buffer()
                .writeInt(0)
                .writeInt(stream)
                .writeByte(type)
                .writeMedium(body.length)
                .writeBytes(body);
        int end = type == BLOCKS ? Protocol.HEADER_BYTES : out.writerIndex();
        return ByteBufUtil.getBytes(out.setInt(0, Encoders.checksum(out, STREAM_AT, end - STREAM_AT)));
    }

    /** Returns nothing if the body is not a valid message of the frame's type. */
    public Optional<Message> decode() {
        try {
            return Optional.of(MessageType.decode(type, Unpooled.wrappedBuffer(body)));
        } catch (ProtocolException e) {
            return Optional.empty();
        }
    }
}
