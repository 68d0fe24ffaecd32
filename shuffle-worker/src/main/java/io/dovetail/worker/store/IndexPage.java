package io.dovetail.worker.store;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.math.IntMath;
import io.dovetail.api.Encoders;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.Block;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The index of up to 1,024 consecutive blocks of a partition. An index lives on disk and is read a page at a time, so
 * a worker's memory does not grow with what it stores.
 *
 * <pre>
 * int  CRC32C of the rest, XORed with the partition's number and with 31 times the page's number
 * long offset of the page's first block in the partition
 * for each block: int subpartition, int length
 * </pre>
 */
final class IndexPage {
    static final int BLOCKS = 1024;
    private static final int HEADER_BYTES = 12;
    private static final int ENTRY_BYTES = 8;

    private final long start;
    private final int[] subpartitions;
    private final int[] offsets;

    /** Where each spill ends. A producer sends a spill, sorted by subpartition, each time that its memory is full. */
    private final int[] spillEnds;

    private IndexPage(ByteBuf bytes) {
        int count = (bytes.writerIndex() - HEADER_BYTES) / ENTRY_BYTES;
        start = bytes.getLong(Integer.BYTES);
        subpartitions = new int[count];
        offsets = new int[count + 1];
        for (int i = 0; i < count; i++) {
            subpartitions[i] = bytes.getInt(HEADER_BYTES + i * ENTRY_BYTES);
            int length = bytes.getInt(HEADER_BYTES + i * ENTRY_BYTES + Integer.BYTES);
            checkArgument(length >= Block.HEADER_BYTES && length <= Block.MAX_BYTES, "a block of %s bytes", length);
            offsets[i + 1] = offsets[i] + length;
        }
        checkArgument(start >= 0, "a negative offset");
        spillEnds = IntStream.rangeClosed(1, count)
                .filter(i -> i == count || subpartitions[i] < subpartitions[i - 1])
                .toArray();
    }

    /** Returns the size on disk of the pages that index this many blocks. */
    static long bytesFor(int blocks) {
        return (long) IntMath.divide(blocks, BLOCKS, RoundingMode.UP) * HEADER_BYTES + (long) blocks * ENTRY_BYTES;
    }

    static IndexPage decode(ByteBuf bytes, PartitionSpec spec, int page, Path file) throws DamagedFileException {
        int partition = spec.number();
        try {
            checkArgument(bytes.getInt(0) == checksum(bytes, partition, page), "a bad checksum");
            IndexPage decoded = new IndexPage(bytes);
            for (int subpartition : decoded.subpartitions) {
                boolean exists = subpartition >= Block.BROADCAST && subpartition < spec.subpartitions();
                checkArgument(exists, "a block of subpartition %s", subpartition);
            }
            return decoded;
        } catch (IllegalArgumentException e) {
            throw new DamagedFileException(file, "a page of partition " + partition + " has " + e.getMessage());
        }
    }

    /** Covers all but the leading int. The sizes of a partition use it too, with page 0. */
    static int checksum(ByteBuf bytes, int partition, int page) {
        return Encoders.checksum(bytes, Integer.BYTES, bytes.writerIndex() - Integer.BYTES) ^ partition ^ (31 * page);
    }

    int size() {
        return subpartitions.length;
    }

    int heapBytes() {
        return 200 + Integer.BYTES * (2 * size() + spillEnds.length);
    }

    /** Returns a block's offset in the partition. For {@link #size}, returns the end of the last block. */
    long offset(int block) {
        return start + offsets[block];
    }

    int subpartition(int block) {
        return subpartitions[block];
    }

    boolean matches(int block, int first, int last) {
        int subpartition = subpartitions[block];
        return subpartition == Block.BROADCAST || (subpartition >= first && subpartition <= last);
    }

    /** Returns the first block at or after {@code from} that {@link #matches}, or {@link #size} if none does. */
    int nextMatch(int from, int first, int last) {
        int found = Arrays.binarySearch(spillEnds, from);
        int at = from;
        for (int spill = found >= 0 ? found + 1 : -found - 1; spill < spillEnds.length; spill++) {
            int end = spillEnds[spill];
            int candidate = subpartitions[at] == Block.BROADCAST ? at : lowerBound(at, end, first);
            if (candidate < end && matches(candidate, first, last)) {
                return candidate;
            }
            at = end;
        }
        return size();
    }

    private int lowerBound(int low, int high, int subpartition) {
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (subpartitions[middle] < subpartition) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    /** The page that a writer is filling. */
    static final class Builder {
        private final ByteBuf bytes = Unpooled.buffer(128);

        Builder(long start) {
            bytes.writeInt(0).writeLong(start);
        }

        void add(int subpartition, int length) {
            bytes.writeInt(subpartition).writeInt(length);
        }

        void removeLast() {
            bytes.writerIndex(bytes.writerIndex() - ENTRY_BYTES);
        }

        ByteBuffer encode(int partition, int page) {
            return bytes.setInt(0, checksum(bytes, partition, page)).nioBuffer();
        }

        IndexPage build() {
            return new IndexPage(bytes);
        }
    }
}
