package io.dovetail.master.core.model;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.function.Function;

/** Frames the parts of a snapshot: an int format version, and then the part's own fields. */
public final class SnapshotFormat {
    private static final int VERSION = 1;

    private SnapshotFormat() {}

    public static byte[] encode(Consumer<ByteBuf> fields) {
        return Encoders.toBytes(out -> fields.accept(out.writeInt(VERSION)));
    }

    public static <T> T decode(byte[] bytes, Function<ByteBuf, T> fields) throws IOException {
        try {
            ByteBuf in = Unpooled.wrappedBuffer(bytes);
            int version = in.readInt();
            if (version != VERSION) {
                throw new IOException(
                        "it has format version " + version + ", and this plugin reads version " + VERSION);
            }
            return fields.apply(in);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new IOException("it is malformed: " + e.getMessage());
        }
    }
}
