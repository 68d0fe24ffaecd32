package io.dovetail.spark.rpc;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** One attempt of a map task, which writes one partition. Its encoding is the name that workers store. */
public record MapAttempt(int shuffleId, int mapIndex, long taskId) {
    public byte[] encode() {
        return Encoders.toBytes(this::writeTo);
    }

    public static MapAttempt decode(byte[] name) {
        return read(Unpooled.wrappedBuffer(name));
    }

    void writeTo(ByteBuf out) {
        out.writeInt(shuffleId).writeInt(mapIndex).writeLong(taskId);
    }

    static MapAttempt read(ByteBuf in) {
        return new MapAttempt(in.readInt(), in.readInt(), in.readLong());
    }
}
