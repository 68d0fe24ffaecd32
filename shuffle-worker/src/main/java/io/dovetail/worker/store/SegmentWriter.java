package io.dovetail.worker.store;

import io.dovetail.api.PartitionSpec;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Appends blocks and index pages to a segment, on one disk thread at a time. A failed call changes nothing. */
final class SegmentWriter {
    private final Segment segment;
    private final PartitionSpec spec;
    private final long dataStart;
    private final long indexStart;
    private IndexPage.Builder page = new IndexPage.Builder(0);
    private volatile long bytes;

    private int blocks;
    private int slices;
    private int lastSubpartition;

    SegmentWriter(Segment segment, PartitionSpec spec) {
        this.segment = segment;
        this.spec = spec;
        this.dataStart = segment.dataEnd;
        this.indexStart = segment.indexEnd;
    }

    /** Any thread may call this. */
    long bytes() {
        return bytes;
    }

    /** Includes the partitions before this one. Any thread may call this. */
    long segmentBytes() {
        return dataStart + bytes;
    }

    int blocks() {
        return blocks;
    }

    /** The written bytes count only once the caller has passed them to {@link #index}, in order. */
    void write(ByteBuffer content) throws IOException {
        segment.disk.files.write(segment.data, content, dataStart + bytes);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread at a time writes it.
    void index(int subpartition, int length) throws IOException {
        page.add(subpartition, length);
        if ((blocks + 1) % IndexPage.BLOCKS == 0) {
            try {
                writePage(blocks / IndexPage.BLOCKS);
            } catch (IOException e) {
                page.removeLast();
                throw e;
            }
            page = new IndexPage.Builder(bytes + length);
        }
        slices += blocks == 0 || subpartition != lastSubpartition ? 1 : 0;
        lastSubpartition = subpartition;
        bytes += length;
        blocks++;
    }

    StoredPartition snapshot() {
        return new StoredPartition(segment, entry(0, 0, 0), page.build());
    }

    /** Writes the rest of the index. The result is not in the journal yet. */
    StoredPartition finish(int endMark, long[] sizes, long copiedBytes) throws IOException {
        if (blocks % IndexPage.BLOCKS != 0) {
            writePage(blocks / IndexPage.BLOCKS);
        }
        ByteBuf encoded = StoredPartition.encodeSizes(spec.number(), sizes);
        StoredPartition.Entry entry = entry(encoded.readableBytes(), endMark, copiedBytes);
        segment.disk.files.write(segment.index, encoded.nioBuffer(), entry.sizesStart());
        return new StoredPartition(segment, entry, null);
    }

    private StoredPartition.Entry entry(int sizesBytes, int endMark, long copiedBytes) {
        return new StoredPartition.Entry(
                spec, segment.number, dataStart, bytes, indexStart, blocks, sizesBytes, endMark, slices, copiedBytes);
    }

    private void writePage(int number) throws IOException {
        long position = indexStart + IndexPage.bytesFor(number * IndexPage.BLOCKS);
        segment.disk.files.write(segment.index, page.encode(spec.number(), number), position);
    }
}
