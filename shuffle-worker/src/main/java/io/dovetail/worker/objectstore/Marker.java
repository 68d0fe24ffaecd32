package io.dovetail.worker.objectstore;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import io.dovetail.api.Encoders;
import io.dovetail.api.PartitionSpec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.math.RoundingMode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The object that commits an upload, and says what is in it. An upload is one sequence of bytes, cut into parts of
 * {@code partBytes}: the blocks of some partitions of one result, sorted by subpartition, then their {@link BlockIndex},
 * and then the partitions' sizes.
 *
 * <pre>
 * int  "DVU1"
 * int  CRC32C of the rest, XORed with a hash of the upload's id
 * int  partBytes, dataBytes, blocks, totalBytes
 * list of int: the first subpartition on each page of the index
 * list of pieces
 * </pre>
 */
public record Marker(
        UploadId id, int partBytes, int dataBytes, int blocks, int totalBytes, int[] pageStarts, List<Piece> pieces) {
    public static final int MAX_DATA_BYTES = 1 << 30;
    public static final int MAX_BLOCKS = 128 * 1024;
    public static final int MAX_PIECES = 4096;
    public static final int MAX_SIZES_BYTES = 4 << 20;

    /** More than the largest marker. */
    public static final int MAX_BYTES = 2 << 20;

    private static final int MAGIC = 0x44565531;
    private static final int HEADER_BYTES = 8;
    private static final int MIN_PART_BYTES = 4096;

    /** Consecutive blocks of a partition. Its last piece has its {@code end}. */
    public record Piece(
            PartitionSpec spec,
            int firstBlock,
            int endBlock,
            @Nullable End end) {
        public Piece {
            checkArgument(firstBlock >= 0 && firstBlock <= endBlock, "a piece has no range of blocks");
        }

        void writeTo(ByteBuf out) {
            spec.writeTo(out);
            out.writeInt(firstBlock).writeInt(endBlock).writeBoolean(end != null);
            if (end != null) {
                out.writeInt(end.mark)
                        .writeInt(end.sizesStart)
                        .writeInt(end.sizesBytes)
                        .writeInt(end.sizesChecksum);
            }
        }

        static Piece read(ByteBuf in) {
            return new Piece(
                    PartitionSpec.read(in),
                    in.readInt(),
                    in.readInt(),
                    in.readBoolean() ? new End(in.readInt(), in.readInt(), in.readInt(), in.readInt()) : null);
        }
    }

    /** A commit's end mark, and where in the upload its packed sizes are. */
    public record End(int mark, int sizesStart, int sizesBytes, int sizesChecksum) {}

    public Marker {
        checkArgument(partBytes >= MIN_PART_BYTES && blocks >= 0 && blocks <= MAX_BLOCKS, "a count is out of range");
        checkArgument(dataBytes >= 0 && dataBytes <= MAX_DATA_BYTES, "a size is out of range");
        checkArgument(pageStarts.length == BlockIndex.pagesFor(blocks), "the index has other pages");
        checkArgument(!pieces.isEmpty() && pieces.size() <= MAX_PIECES, "it has %s pieces", pieces.size());
        int sizesStart = dataBytes + BlockIndex.bytesFor(blocks);
        checkArgument(totalBytes >= sizesStart && totalBytes - sizesStart <= MAX_SIZES_BYTES, "a size is out of range");
        for (Piece piece : pieces) {
            End end = piece.end;
            boolean isInside = end == null
                    || (end.sizesStart >= sizesStart
                            && end.sizesBytes > 0
                            && end.sizesBytes <= totalBytes - end.sizesStart);
            checkArgument(isInside, "a partition's sizes are outside the upload");
        }
    }

    public int parts() {
        return IntMath.divide(totalBytes, partBytes, RoundingMode.UP);
    }

    public long result() {
        return pieces.get(0).spec.result();
    }

    public byte[] encode() {
        ByteBuf out = Unpooled.buffer().writeInt(MAGIC).writeInt(0);
        out.writeInt(partBytes).writeInt(dataBytes).writeInt(blocks).writeInt(totalBytes);
        Encoders.writeList(out, Ints.asList(pageStarts), (start, to) -> to.writeInt(start));
        Encoders.writeList(out, pieces, Piece::writeTo);
        return ByteBufUtil.getBytes(out.setInt(Integer.BYTES, checksum(out, id)));
    }

    /** Throws an {@link IllegalArgumentException} if the bytes are damaged, or of another format. */
    public static Marker decode(UploadId id, byte[] bytes) {
        ByteBuf in = Unpooled.wrappedBuffer(bytes);
        try {
            checkArgument(in.readInt() == MAGIC, "it is not of upload format 1");
            checkArgument(in.readInt() == checksum(in, id), "it has a bad checksum");
            return new Marker(
                    id,
                    in.readInt(),
                    in.readInt(),
                    in.readInt(),
                    in.readInt(),
                    Ints.toArray(Encoders.readList(in, ByteBuf::readInt)),
                    Encoders.readList(in, Piece::read));
        } catch (IndexOutOfBoundsException e) {
            throw new IllegalArgumentException("it is cut short", e);
        }
    }

    private static int checksum(ByteBuf marker, UploadId id) {
        return Encoders.checksum(marker, HEADER_BYTES, marker.writerIndex() - HEADER_BYTES) ^ id.checksumSeed();
    }
}
