package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import io.dovetail.api.Encoders;
import io.dovetail.api.block.Block;
import io.dovetail.worker.objectstore.BlockIndex;
import io.dovetail.worker.objectstore.Marker;
import io.dovetail.worker.objectstore.Marker.End;
import io.dovetail.worker.objectstore.Marker.Piece;
import io.dovetail.worker.objectstore.UploadId;
import io.netty.buffer.Unpooled;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides which blocks go into an upload, and where. The blocks are sorted by subpartition, so a consumer needs one
 * range of the upload however many partitions and spills it has. Built on a disk thread, and immutable after that.
 */
final class UploadPlan {
    /** The blocks of a source from index {@code from} up to {@code to}, which begin at {@code start} in the arrays. */
    record Cut(UploadSource source, int from, int to, int start) {}

    final Marker marker;
    final byte[] sizes;

    // These have one element for each block, in the order of the sources.
    final int[] subpartitions;
    final int[] lengths;
    final long[] filePositions;

    /** The blocks in the order of the upload, as indexes into the arrays above. */
    final int[] order;

    /** The position of each block of {@link #order}, and then the end of the last. */
    final int[] positions;

    private final NavigableMap<Integer, Cut> cuts;

    private UploadPlan(Builder built, UploadId id, int partBytes) {
        int count = built.count;
        subpartitions = built.subpartitions;
        lengths = built.lengths;
        filePositions = built.filePositions;
        sizes = built.sizes.toByteArray();
        cuts = new TreeMap<>();
        built.cuts.stream().filter(cut -> cut.to > cut.from).forEach(cut -> cuts.put(cut.start, cut));
        order = IntStream.range(0, count)
                .mapToLong(block -> (long) subpartitions[block] << Integer.SIZE | block)
                .sorted()
                .mapToInt(key -> (int) key)
                .toArray();
        positions = new int[count + 1];
        for (int i = 0; i < count; i++) {
            positions[i + 1] = positions[i] + lengths[order[i]];
        }
        int[] pageStarts = IntStream.range(0, BlockIndex.pagesFor(count))
                .map(page -> subpartitions[order[page * BlockIndex.BLOCKS_PER_PAGE]])
                .toArray();
        int sizesStart = positions[count] + BlockIndex.bytesFor(count);
        List<Piece> pieces = built.pieces.stream()
                .map(piece -> withSizesAfter(sizesStart, piece))
                .toList();
        marker = new Marker(id, partBytes, positions[count], count, sizesStart + sizes.length, pageStarts, pieces);
    }

    /** Takes from the sources, in order, what the bucket lacks, up to about {@code maxBytes}. Returns null if that is nothing. */
    static @Nullable UploadPlan of(
            PartitionStore store,
            BucketCatalog bucket,
            List<UploadSource> sources,
            long maxBytes,
            UploadId id,
            int partBytes)
            throws IOException {
        Builder builder = new Builder(store, Math.min(maxBytes, Marker.MAX_DATA_BYTES - Block.MAX_BYTES));
        for (UploadSource source : sources) {
            try {
                if (!source.isIn(bucket) && !builder.add(source, bucket.coveredBlocks(source.number()))) {
                    break;
                }
            } catch (IOException e) {
                source.onReadFailed(store, e);
                throw e;
            }
        }
        return builder.pieces.isEmpty() ? null : new UploadPlan(builder, id, partBytes);
    }

    private static Piece withSizesAfter(int start, Piece piece) {
        End end = piece.end();
        return end == null
                ? piece
                : new Piece(
                        piece.spec(),
                        piece.firstBlock(),
                        piece.endBlock(),
                        new End(end.mark(), start + end.sizesStart(), end.sizesBytes(), end.sizesChecksum()));
    }

    Cut cutOf(int block) {
        return requireNonNull(cuts.floorEntry(block)).getValue();
    }

    /** Describes the block at this place of {@link #order}. */
    BlockIndex.Entry entry(int place) {
        int block = order[place];
        Cut cut = cutOf(block);
        int number = cut.source.firstBlock() + cut.from + block - cut.start;
        return new BlockIndex.Entry(
                subpartitions[block], cut.source.number(), number, positions[place], lengths[block]);
    }

    private static final class Builder {
        final PartitionStore store;
        final long maxBytes;
        final List<Cut> cuts = new ArrayList<>();
        final List<Piece> pieces = new ArrayList<>();
        final ByteArrayOutputStream sizes = new ByteArrayOutputStream();
        int[] subpartitions = {};
        int[] lengths = {};
        long[] filePositions = {};
        int count;
        long bytes;

        Builder(PartitionStore store, long maxBytes) {
            this.store = store;
            this.maxBytes = maxBytes;
        }

        /** Returns whether there is room for more. */
        boolean add(UploadSource source, int coveredBlocks) throws IOException {
            StoredPartition stored = source.blocks();
            byte[] packed = source.endsPartition() ? source.readPackedSizes() : new byte[0];
            if (sizes.size() + packed.length > Marker.MAX_SIZES_BYTES) {
                return false;
            }
            int from = Ints.constrainToRange(coveredBlocks - source.firstBlock(), 0, stored.blocks());
            int start = count;
            int to = from;
            while (to < stored.blocks() && hasRoom()) {
                IndexPage page = store.indexes.page(stored, to / IndexPage.BLOCKS);
                for (int i = to % IndexPage.BLOCKS; i < page.size() && hasRoom(); i++, to++) {
                    addBlock(
                            page.subpartition(i),
                            (int) (page.offset(i + 1) - page.offset(i)),
                            stored.entry.dataStart() + page.offset(i));
                }
            }
            End end = null;
            if (to == stored.blocks() && source.endsPartition()) {
                int checksum = Encoders.checksum(Unpooled.wrappedBuffer(packed), 0, packed.length);
                end = new End(source.endMark(), sizes.size(), packed.length, checksum);
                sizes.writeBytes(packed);
            }
            cuts.add(new Cut(source, from, to, start));
            pieces.add(new Piece(stored.spec(), source.firstBlock() + from, source.firstBlock() + to, end));
            return hasRoom() && pieces.size() < Marker.MAX_PIECES;
        }

        private boolean hasRoom() {
            return bytes < maxBytes && count < Marker.MAX_BLOCKS;
        }

        private void addBlock(int subpartition, int length, long filePosition) {
            subpartitions = Ints.ensureCapacity(subpartitions, count + 1, count);
            lengths = Ints.ensureCapacity(lengths, count + 1, count);
            filePositions = Longs.ensureCapacity(filePositions, count + 1, count);
            subpartitions[count] = subpartition;
            lengths[count] = length;
            filePositions[count++] = filePosition;
            bytes += length;
        }
    }
}
