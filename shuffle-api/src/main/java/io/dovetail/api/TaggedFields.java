package io.dovetail.api;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * Optional lists at the end of a message, each a byte of tag, an int of length and the list. An empty list is left out,
 * and a decoder skips the tags that it does not know.
 */
public record TaggedFields(Map<Byte, byte[]> byTag) {
    public static <T> void write(ByteBuf out, int tag, List<T> items, BiConsumer<T, ByteBuf> writer) {
        if (!items.isEmpty()) {
            int start = out.writeByte(tag).writeInt(0).writerIndex();
            Encoders.writeList(out, items, writer);
            out.setInt(start - Integer.BYTES, out.writerIndex() - start);
        }
    }

    /** Takes the rest of the message. */
    public static TaggedFields read(ByteBuf in) {
        TaggedFields fields = new TaggedFields(new HashMap<>());
        while (in.isReadable()) {
            fields.byTag.put(in.readByte(), Encoders.readBytes(in));
        }
        return fields;
    }

    public <T> List<T> list(int tag, Function<ByteBuf, T> reader) {
        byte[] bytes = byTag.get((byte) tag);
        return bytes == null ? List.of() : Encoders.readList(Unpooled.wrappedBuffer(bytes), reader);
    }

    /** Reads a field that has at most one value. */
    public <T> Optional<T> first(int tag, Function<ByteBuf, T> reader) {
        return list(tag, reader).stream().findFirst();
    }
}
