package io.dovetail.worker.objectstore;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.math.IntMath;
import io.dovetail.api.Encoders;
import io.dovetail.api.block.Block;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * The index of an upload's blocks, in pages of 1,024. It is sorted by subpartition like the blocks, so a consumer needs
 * only the pages of its own subpartitions.
 *
 * <pre>
 * int  CRC32C of the rest, XORed with a hash of the upload's id and with the page's number
 * int  position of the page's first block
 * for each block: int subpartition, partition, block number, length
 * </pre>
 */
public final class BlockIndex {
    public static final int BLOCKS_PER_PAGE = 1024;

    private static final int HEADER_BYTES = 8;
    private static final int ENTRY_BYTES = 16;
    public static final int PAGE_BYTES = HEADER_BYTES + BLOCKS_PER_PAGE * ENTRY_BYTES;

    public record Entry(int subpartition, int partition, int number, int position, int length) {}

    /** The pages from {@code first} up to, but without, {@code end}. */
    public record Pages(int first, int end) {
        public int position(Marker marker) {
            return marker.dataBytes() + first * PAGE_BYTES;
        }

        public int length(Marker marker) {
            return Math.min(end * PAGE_BYTES, bytesFor(marker.blocks())) - first * PAGE_BYTES;
        }
    }

    private BlockIndex() {}

    public static int pagesFor(int blocks) {
        return IntMath.divide(blocks, BLOCKS_PER_PAGE, RoundingMode.UP);
    }

    public static int bytesFor(int blocks) {
        return pagesFor(blocks) * HEADER_BYTES + blocks * ENTRY_BYTES;
    }

    public static ByteBuf encodePage(UploadId upload, int page, List<Entry> entries) {
        ByteBuf out = Unpooled.buffer(bytesFor(entries.size())).writeInt(0).writeInt(entries.get(0).position);
        for (Entry entry : entries) {
            out.writeInt(entry.subpartition)
                    .writeInt(entry.partition)
                    .writeInt(entry.number)
                    .writeInt(entry.length);
        }
        return out.setInt(0, checksum(out, upload, page));
    }

    /** Returns the pages that may have broadcast blocks, or blocks of these subpartitions. None comes twice. */
    public static List<Pages> pagesOf(Marker marker, int first, int last) {
        int broadcastEnd = countStartingUpTo(marker, Block.BROADCAST);
        int from = Math.max(0, countStartingUpTo(marker, first - 1) - 1);
        int end = countStartingUpTo(marker, last);
        List<Pages> both = from <= broadcastEnd
                ? List.of(new Pages(0, end))
                : List.of(new Pages(0, broadcastEnd), new Pages(from, end));
        return both.stream().filter(pages -> pages.end > pages.first).toList();
    }

    private static int countStartingUpTo(Marker marker, int subpartition) {
        return (int) Arrays.stream(marker.pageStarts())
                .filter(start -> start <= subpartition)
                .count();
    }

    /** Passes on each entry. Throws an {@link IllegalArgumentException} at a damaged page. */
    public static void decode(Marker marker, Pages pages, ByteBuf bytes, Consumer<Entry> entries) {
        for (int page = pages.first; page < pages.end; page++) {
            int at = (page - pages.first) * PAGE_BYTES;
            ByteBuf in = bytes.slice(at, Math.min(PAGE_BYTES, bytes.writerIndex() - at));
            checkArgument(in.readInt() == checksum(in, marker.id(), page), "its index has a bad checksum");
            for (int position = in.readInt(); in.isReadable(); ) {
                Entry entry = new Entry(in.readInt(), in.readInt(), in.readInt(), position, in.readInt());
                boolean isBlock = entry.length >= Block.HEADER_BYTES && entry.length <= Block.MAX_BYTES;
                checkArgument(
                        isBlock && position >= 0 && position <= marker.dataBytes() - entry.length,
                        "its index is malformed");
                entries.accept(entry);
                position += entry.length;
            }
        }
    }

    private static int checksum(ByteBuf bytes, UploadId upload, int page) {
        return Encoders.checksum(bytes, Integer.BYTES, bytes.writerIndex() - Integer.BYTES)
                ^ upload.checksumSeed()
                ^ page;
    }
}
