package io.dovetail.worker.store;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Encoders;
import io.dovetail.api.Futures;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.block.Block;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A committed partition, or a view of what has been written so far of an unfinished one. Immutable. */
public final class StoredPartition {
    private static final AtomicLong SERIALS = new AtomicLong();

    /** The journal's record of a partition. {@code copiedBytes} came from another worker, and is omitted if zero. */
    record Entry(
            PartitionSpec spec,
            int segment,
            long dataStart,
            long dataBytes,
            long indexStart,
            int blocks,
            int sizesBytes,
            int endMark,
            int slices,
            long copiedBytes) {
        private static final int MAX_SIZES_BYTES = PartitionSpec.MAX_SUBPARTITIONS * 10 + 8;

        Entry {
            long allBits = segment | dataStart | dataBytes | indexStart | blocks | sizesBytes | slices;
            checkArgument(allBits >= 0, "negative field");
            checkArgument(Math.max(dataStart, Math.max(dataBytes, indexStart)) < 1L << 60, "offset too large");
            checkArgument(sizesBytes <= MAX_SIZES_BYTES, "too many sizes");
            checkArgument(copiedBytes >= 0 && copiedBytes <= dataBytes, "more was copied than is stored");
        }

        long sizesStart() {
            return indexStart + IndexPage.bytesFor(blocks);
        }

        void writeTo(ByteBuf out) {
            spec.writeTo(out);
            out.writeInt(segment).writeLong(dataStart).writeLong(dataBytes).writeLong(indexStart);
            out.writeInt(blocks).writeInt(sizesBytes).writeInt(endMark).writeInt(slices);
            if (copiedBytes > 0) {
                out.writeLong(copiedBytes);
            }
        }

        static Entry read(ByteBuf in) {
            return new Entry(
                    PartitionSpec.read(in),
                    in.readInt(),
                    in.readLong(),
                    in.readLong(),
                    in.readLong(),
                    in.readInt(),
                    in.readInt(),
                    in.readInt(),
                    in.readInt(),
                    Encoders.readLongOrZero(in));
        }
    }

    /** Distinguishes this object from every other replica of the same partition that the worker has had. */
    final long serial = SERIALS.incrementAndGet();

    final Segment segment;
    final Entry entry;

    /** The last page of an unfinished partition, which is not on disk yet. */
    private final @Nullable IndexPage openPage;

    StoredPartition(Segment segment, Entry entry, @Nullable IndexPage openPage) {
        this.segment = segment;
        this.entry = entry;
        this.openPage = openPage;
    }

    public long epoch() {
        return segment.directory.epoch;
    }

    public PartitionSpec spec() {
        return entry.spec;
    }

    public int number() {
        return entry.spec.number();
    }

    public int blocks() {
        return entry.blocks;
    }

    /** Returns the number of slices. A slice is adjacent blocks of one subpartition, and costs a consumer one read. */
    int slices() {
        return entry.slices;
    }

    public long bytes() {
        return entry.dataBytes;
    }

    public int endMark() {
        return entry.endMark;
    }

    Footprint footprint() {
        return new Footprint(entry.spec.result(), entry.dataBytes, entry.copiedBytes);
    }

    Disk disk() {
        return segment.disk;
    }

    boolean isCommitted() {
        return openPage == null;
    }

    /** Returns whether the buffer holds only complete and intact blocks of this partition. */
    boolean areValidBlocks(ByteBuf blocks) {
        for (int at = 0; at < blocks.writerIndex(); at += Block.length(blocks, at)) {
            if (!Block.isValid(blocks, at, epoch()) || Block.partition(blocks, at) != number()) {
                return false;
            }
        }
        return true;
    }

    IndexPage readPage(int page) throws IOException {
        int firstBlock = page * IndexPage.BLOCKS;
        int count = Math.min(IndexPage.BLOCKS, entry.blocks - firstBlock);
        if (openPage != null && count < IndexPage.BLOCKS) {
            return openPage;
        }
        ByteBuf bytes = readIndex(entry.indexStart + IndexPage.bytesFor(firstBlock), (int) IndexPage.bytesFor(count));
        return IndexPage.decode(bytes, entry.spec, page, segment.index);
    }

    static ByteBuf encodeSizes(int partition, long[] sizes) {
        ByteBuf bytes = Unpooled.buffer().writeInt(0);
        Encoders.writeSizes(bytes, sizes);
        return bytes.setInt(0, IndexPage.checksum(bytes, partition, 0));
    }

    /** Reads the sizes of the subpartitions on a thread of the disk. {@link Encoders#unpackSizes} decodes them. */
    public CompletableFuture<byte[]> packedSizes() {
        return Futures.callOn(disk().io, this::readPackedSizes);
    }

    /** Reads them on the caller's thread, which must be one that may block. */
    public byte[] readPackedSizes() throws IOException {
        ByteBuf bytes = readIndex(entry.sizesStart(), entry.sizesBytes);
        if (entry.sizesBytes < 8
                || bytes.readInt() != IndexPage.checksum(bytes, number(), 0)
                || bytes.getInt(Integer.BYTES) != entry.sizesBytes - 8) {
            throw new DamagedFileException(
                    segment.index, "the sizes of partition " + number() + " have a bad checksum");
        }
        byte[] packed = Encoders.readBytes(bytes);
        try {
            Encoders.checkSizes(packed, entry.spec.subpartitions());
        } catch (IllegalArgumentException e) {
            throw new DamagedFileException(segment.index, "in partition " + number() + ", " + e.getMessage());
        }
        return packed;
    }

    private ByteBuf readIndex(long position, int length) throws IOException {
        return segment.disk.files.read(new FileRange(segment.index, position, length));
    }

    @Override
    public String toString() {
        return Ids.describePartition(epoch(), number());
    }
}
