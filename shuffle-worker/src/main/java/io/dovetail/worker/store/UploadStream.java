package io.dovetail.worker.store;

import io.dovetail.api.block.Block;
import io.dovetail.api.net.Transport;
import io.dovetail.worker.objectstore.BlockIndex;
import io.dovetail.worker.objectstore.Marker;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * One part of an upload, read from the partitions' own files a window at a time. Every block is checked on the way, since
 * the files are deleted on the strength of the upload. One thread uses it, and closes it.
 */
final class UploadStream extends InputStream {
    /** The blocks of a window are read in the order of the files, so that small slices do not cost a read each. */
    private static final int WINDOW_BYTES = 2 << 20;

    private static final int READ_BYTES = 256 * 1024;

    private final PartitionStore store;
    private final UploadPlan plan;
    private final Marker marker;
    private final BooleanSupplier isWanted;
    private final int end;
    private int position;
    private ByteBuf window = Unpooled.EMPTY_BUFFER;

    UploadStream(PartitionStore store, UploadPlan plan, int start, int length, BooleanSupplier isWanted) {
        this.store = store;
        this.plan = plan;
        this.marker = plan.marker;
        this.isWanted = isWanted;
        this.position = start;
        this.end = start + length;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (position == end) {
            return -1;
        }
        if (!window.isReadable()) {
            close();
            window = nextWindow();
        }
        int count = Math.min(length, Math.min(window.readableBytes(), end - position));
        window.readBytes(target, offset, count);
        position += count;
        return count;
    }

    /** Returns some bytes from the current position on. */
    private ByteBuf nextWindow() throws IOException {
        if (!isWanted.getAsBoolean()) {
            throw new IOException("the upload is not needed any more");
        }
        int inIndex = position - marker.dataBytes();
        int inSizes = inIndex - BlockIndex.bytesFor(marker.blocks());
        if (inSizes >= 0) {
            return Unpooled.wrappedBuffer(plan.sizes).skipBytes(inSizes);
        }
        return inIndex >= 0
                ? indexPage(inIndex / BlockIndex.PAGE_BYTES).skipBytes(inIndex % BlockIndex.PAGE_BYTES)
                : blocks();
    }

    private ByteBuf indexPage(int page) {
        int first = page * BlockIndex.BLOCKS_PER_PAGE;
        List<BlockIndex.Entry> entries = IntStream.range(
                        first, Math.min(marker.blocks(), first + BlockIndex.BLOCKS_PER_PAGE))
                .mapToObj(plan::entry)
                .toList();
        return BlockIndex.encodePage(marker.id(), page, entries);
    }

    private ByteBuf blocks() throws IOException {
        int found = Arrays.binarySearch(plan.positions, position);
        int first = found >= 0 ? found : -found - 2;
        int start = plan.positions[first];
        int last = first + 1;
        while (last < marker.blocks()
                && plan.positions[last] < end
                && plan.positions[last + 1] - start <= WINDOW_BYTES) {
            last++;
        }
        // Each key has a block's index among the sources, and then its place in the upload.
        long[] keys = IntStream.range(first, last)
                .mapToLong(place -> (long) plan.order[place] << Integer.SIZE | place)
                .sorted()
                .toArray();
        int length = plan.positions[last] - start;
        ByteBuf blocks = Transport.BUFFERS.directBuffer(length, length).writerIndex(length);
        try {
            for (int next = 0; next < keys.length; ) {
                next = copyAdjacent(keys, next, blocks, start);
            }
            return blocks.skipBytes(position - start).retain();
        } finally {
            blocks.release();
        }
    }

    /** Copies the blocks that follow one another in a file, with one read. Returns the index of the next key. */
    private int copyAdjacent(long[] keys, int from, ByteBuf target, int targetStart) throws IOException {
        int firstBlock = (int) (keys[from] >> Integer.SIZE);
        UploadPlan.Cut cut = plan.cutOf(firstBlock);
        int to = from;
        int length = 0;
        for (int block = firstBlock;
                to < keys.length
                        && keys[to] >> Integer.SIZE == block
                        && block < cut.start() + cut.to() - cut.from()
                        && length + plan.lengths[block] <= READ_BYTES;
                block++, to++) {
            length += plan.lengths[block];
        }
        Segment segment = cut.source().blocks().segment;
        ByteBuf read = Transport.BUFFERS.directBuffer(length, length);
        try {
            segment.disk.files.read(segment.data, read.nioBuffer(0, length), plan.filePositions[firstBlock]);
            read.writerIndex(length);
            for (int i = from, at = 0; i < to; i++) {
                BlockIndex.Entry entry = plan.entry((int) keys[i]);
                if (!isBlock(read, at, entry, segment.directory.epoch)) {
                    throw new DamagedFileException(segment.data, "a block has a bad checksum, or is out of place");
                }
                target.setBytes(entry.position() - targetStart, read, at, entry.length());
                at += entry.length();
            }
            return to;
        } catch (IOException e) {
            cut.source().onReadFailed(store, e);
            throw e;
        } finally {
            read.release();
        }
    }

    private static boolean isBlock(ByteBuf blocks, int at, BlockIndex.Entry entry, long epoch) {
        return Block.isValid(blocks, at, epoch)
                && Block.length(blocks, at) == entry.length()
                && Block.partition(blocks, at) == entry.partition()
                && Block.subpartition(blocks, at) == entry.subpartition()
                && Block.number(blocks, at) == entry.number();
    }

    @Override
    public void close() {
        window.release();
        window = Unpooled.EMPTY_BUFFER;
    }
}
