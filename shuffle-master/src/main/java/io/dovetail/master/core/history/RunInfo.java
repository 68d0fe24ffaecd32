package io.dovetail.master.core.history;

import io.dovetail.api.ClusterInfo;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;

/**
 * What a snapshot holds so that the next master continues the same record. Stored as an int format version, then the
 * fields in order.
 */
public record RunInfo(long run, long rank, long startTime, ClusterInfo cluster) {
    private static final int FORMAT = 1;

    public byte[] encode() {
        ByteBuf out = Unpooled.buffer().writeInt(FORMAT);
        cluster.writeTo(out.writeLong(run).writeLong(rank).writeLong(startTime));
        return ByteBufUtil.getBytes(out);
    }

    public static RunInfo decode(byte[] bytes) throws IOException {
        try {
            ByteBuf in = Unpooled.wrappedBuffer(bytes);
            int format = in.readInt();
            if (format != FORMAT) {
                throw new IOException("it has format version " + format + ", and this plugin reads version " + FORMAT);
            }
            return new RunInfo(in.readLong(), in.readLong(), in.readLong(), ClusterInfo.read(in));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new IOException("it is malformed: " + e.getMessage());
        }
    }
}
