package io.dovetail.fuzz;

import com.google.common.base.Splitter;
import io.dovetail.api.Encoders;
import io.dovetail.api.block.Block;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Cuts an input into parts, and repairs the checksums that a mutation has broken. */
public final class Inputs {
    /** Unlike a length, a separator survives bytes being inserted and erased. */
    private static final String SEPARATOR = "~|~|";

    private Inputs() {}

    public static byte[] join(List<byte[]> parts) {
        return parts.stream()
                .map(part -> new String(part, StandardCharsets.ISO_8859_1))
                .collect(Collectors.joining(SEPARATOR))
                .getBytes(StandardCharsets.ISO_8859_1);
    }

    /** Returns exactly {@code count} parts, of which the last may be empty. */
    public static List<byte[]> split(byte[] input, int count) {
        List<byte[]> parts = new ArrayList<>();
        for (String part : Splitter.on(SEPARATOR).limit(count).split(new String(input, StandardCharsets.ISO_8859_1))) {
            parts.add(part.getBytes(StandardCharsets.ISO_8859_1));
        }
        parts.addAll(Collections.nCopies(count - parts.size(), new byte[0]));
        return parts;
    }

    public static byte[] bytesOf(Consumer<ByteBuf> writer) {
        ByteBuf out = Unpooled.buffer();
        writer.accept(out);
        return ByteBufUtil.getBytes(out);
    }

    /** Sets the checksum at {@code at} to that of a range, if that exists. A zero stays, so that bad ones occur too. */
    public static void seal(ByteBuf bytes, long at, long from, long length, int salt) {
        boolean exists = length >= 0 && at >= 0 && from >= at + Integer.BYTES && from + length <= bytes.writerIndex();
        if (exists && bytes.getInt((int) at) != 0) {
            bytes.setInt((int) at, Encoders.checksum(bytes, (int) from, (int) length) ^ salt);
        }
    }

    public static void sealBlocks(ByteBuf blocks, long epoch) {
        for (int at = 0; at + Block.HEADER_BYTES <= blocks.writerIndex(); at += Block.length(blocks, at)) {
            seal(blocks, at, at + Integer.BYTES, Block.length(blocks, at) - Integer.BYTES, Long.hashCode(epoch));
        }
    }
}
