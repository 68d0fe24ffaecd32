package io.dovetail.api;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.roaringbitmap.RoaringBitmap;

/**
 * Encodings that messages and stored records share. Readers check every length against the bytes at hand before they
 * allocate, and throw {@link IllegalArgumentException} or {@link IndexOutOfBoundsException} on bad input.
 */
public final class Encoders {
    public static final int MAX_LIST_ITEMS = 1 << 17;
    public static final int MAX_STRING_BYTES = 64 * 1024;

    /** Run-length encoding lets a few bytes stand for billions of numbers, which a caller would then iterate over. */
    public static final int MAX_BITMAP_NUMBERS = 1 << 24;

    private static final Pattern HOST = Pattern.compile("\\p{Graph}{1,254}");

    private Encoders() {}

    public static void writeBytes(ByteBuf out, byte[] bytes) {
        out.writeInt(bytes.length).writeBytes(bytes);
    }

    public static byte[] readBytes(ByteBuf in) {
        byte[] bytes = new byte[readCount(in)];
        in.readBytes(bytes);
        return bytes;
    }

    public static void writeString(ByteBuf out, String text) {
        writeBytes(out, text.getBytes(UTF_8));
    }

    public static String readString(ByteBuf in) {
        int length = readCount(in);
        checkArgument(
                length <= MAX_STRING_BYTES, "a text of %s bytes is past the limit of %s", length, MAX_STRING_BYTES);
        return in.readString(length, UTF_8);
    }

    /** Reads a peer's text for a log or an error, as one line without control characters. */
    public static String readLine(ByteBuf in) {
        return SafeText.asLine(readString(in));
    }

    public static <T> void writeList(ByteBuf out, Collection<T> items, BiConsumer<T, ByteBuf> writer) {
        out.writeInt(items.size());
        items.forEach(item -> writer.accept(item, out));
    }

    public static <T> List<T> readList(ByteBuf in, Function<ByteBuf, T> reader) {
        int count = readCount(in);
        checkArgument(count <= MAX_LIST_ITEMS, "a list of %s items is past the limit of %s", count, MAX_LIST_ITEMS);
        List<T> items = new ArrayList<>();
        for (int left = count; left > 0; left--) {
            items.add(reader.apply(in));
        }
        return items;
    }

    public static <K, V> void writeMap(
            ByteBuf out, Map<K, V> map, BiConsumer<ByteBuf, K> key, BiConsumer<ByteBuf, V> value) {
        writeList(out, map.entrySet(), (entry, to) -> {
            key.accept(to, entry.getKey());
            value.accept(to, entry.getValue());
        });
    }

    /** Keeps the order of the entries, and rejects a repeated key. */
    public static <K, V> Map<K, V> readMap(ByteBuf in, Function<ByteBuf, K> key, Function<ByteBuf, V> value) {
        return ImmutableMap.copyOf(readList(in, from -> Map.entry(key.apply(from), value.apply(from))));
    }

    public static <E> E ofCode(int code, E[] constants, ToIntFunction<E> codeOf, String what) {
        return Arrays.stream(constants)
                .filter(constant -> codeOf.applyAsInt(constant) == code)
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(what + " " + code + " is unknown"));
    }

    public static byte[] toBytes(Consumer<ByteBuf> writer) {
        ByteBuf out = Unpooled.buffer();
        writer.accept(out);
        return ByteBufUtil.getBytes(out);
    }

    /** Reads a field at the end of a message, which an older sender leaves out. */
    public static long readLongOrZero(ByteBuf in) {
        return in.isReadable() ? in.readLong() : 0;
    }

    public static void writeLongs(ByteBuf out, Collection<Long> values) {
        writeList(out, values, (value, to) -> to.writeLong(value));
    }

    public static List<Long> readLongs(ByteBuf in) {
        return readList(in, ByteBuf::readLong);
    }

    /** Writes seven bits a byte, low bits first, since most sizes are small and a job has millions. */
    public static void writeSizes(ByteBuf out, long[] sizes) {
        byte[] packed = new byte[sizes.length * 10];
        int length = 0;
        for (long size : sizes) {
            long rest = size;
            for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
                packed[length++] = (byte) (rest | 0x80);
            }
            packed[length++] = (byte) rest;
        }
        out.writeInt(length).writeBytes(packed, 0, length);
    }

    public static long[] readSizes(ByteBuf in) {
        return unpackSizes(readBytes(in));
    }

    /** Decodes what {@link #writeSizes} wrote and {@link #readBytes} read. */
    public static long[] unpackSizes(byte[] packed) {
        long[] sizes = new long[countSizes(packed)];
        int index = 0;
        int shift = 0;
        for (byte b : packed) {
            sizes[index] |= (long) (b & 0x7F) << shift;
            shift = b < 0 ? shift + 7 : 0;
            index += b < 0 ? 0 : 1;
        }
        return sizes;
    }

    /** Checks, without allocating, that these bytes unpack to one size for each subpartition. */
    public static void checkSizes(byte[] packed, int subpartitions) {
        int count = countSizes(packed);
        checkArgument(count == subpartitions, "%s sizes do not fit %s subpartitions", count, subpartitions);
    }

    private static int countSizes(byte[] packed) {
        int count = 0;
        int continued = 0;
        for (byte b : packed) {
            continued = b < 0 ? continued + 1 : 0;
            count += b < 0 ? 0 : 1;
            checkArgument(continued < 9, "a size is too large");
        }
        checkArgument(continued == 0, "the last size is cut short");
        checkArgument(count <= PartitionSpec.MAX_SUBPARTITIONS, "%s sizes are too many", count);
        return count;
    }

    public static void writeBitmap(ByteBuf out, RoaringBitmap bitmap) {
        ByteBuffer bytes = ByteBuffer.allocate(bitmap.serializedSizeInBytes());
        bitmap.serialize(bytes);
        writeBytes(out, bytes.array());
    }

    public static RoaringBitmap readBitmap(ByteBuf in) {
        byte[] bytes = readBytes(in);
        RoaringBitmap bitmap = new RoaringBitmap();
        try {
            bitmap.deserialize(ByteBuffer.wrap(bytes));
        } catch (IOException | RuntimeException e) {
            throw new IllegalArgumentException("a bitmap is malformed", e);
        }
        checkArgument(bitmap.validate(), "a bitmap is malformed");
        checkArgument(bitmap.isEmpty() || bitmap.last() >= 0, "a bitmap has a negative number");
        long count = bitmap.getLongCardinality();
        checkArgument(count <= MAX_BITMAP_NUMBERS, "a bitmap is limited to %s numbers", MAX_BITMAP_NUMBERS);
        return bitmap;
    }

    public static void writeEndpoint(ByteBuf out, Endpoint endpoint) {
        writeString(out, endpoint.name());
        writeString(out, endpoint.ip());
        out.writeShort(endpoint.port());
    }

    public static Endpoint readEndpoint(ByteBuf in) {
        Endpoint endpoint = new Endpoint(readString(in), readString(in), in.readUnsignedShort());
        boolean isPrintable = HOST.matcher(endpoint.name()).matches()
                && HOST.matcher(endpoint.ip()).matches();
        checkArgument(isPrintable && WorkerAddress.isIpLiteral(endpoint.ip()), "an address is malformed");
        return endpoint;
    }

    /** Returns the CRC32C of a range, without moving the buffer's indexes. */
    public static int checksum(ByteBuf buffer, int index, int length) {
        CRC32C crc = new CRC32C();
        crc.update(buffer.nioBuffer(index, length));
        return (int) crc.getValue();
    }

    private static int readCount(ByteBuf in) {
        int count = in.readInt();
        checkArgument(count >= 0 && count <= in.readableBytes(), "a length of %s runs past the end", count);
        return count;
    }
}
