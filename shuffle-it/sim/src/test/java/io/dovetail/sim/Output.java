package io.dovetail.sim;

import com.google.common.collect.Lists;
import io.dovetail.api.Ids;
import io.dovetail.api.block.Block;
import io.dovetail.master.core.model.PartitionLocation;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;

/** One attempt's partition: where the master put it, and the blocks that every reader must get. */
final class Output {
    static final int SUBPARTITIONS = 8;

    /** Each block's content is a stretch of this. */
    private static final byte[] NOISE = new byte[4 * Block.MAX_CONTENT_BYTES];

    static {
        new SplittableRandom(0).nextBytes(NOISE);
    }

    /** How many blocks a partition has, and how large they are. */
    record Shape(int blocks, int minBytes, int maxBytes, int blocksPerFrame, int blocksPerRun) {
        static final Shape EMPTY = new Shape(0, 1, 1, 1);
        static final Shape SMALL = new Shape(24, 1, 600, 4);

        /** More than a reader's first window, in 10 frames. */
        static final Shape LARGE = new Shape(40, 4_000, 12_000, 4);

        /** About 1.6 MB, for disks that are smaller. */
        static final Shape HUGE = new Shape(160, 8_000, 12_000, 2);

        /** More than one page of the index. */
        static final Shape MANY_BLOCKS = new Shape(1_100, 1, 8, 300);

        /** Eight of these on a disk are merged. */
        static final Shape MANY_SLICES = new Shape(640, 1, 8, 320, 1);

        Shape(int blocks, int minBytes, int maxBytes, int blocksPerFrame) {
            this(blocks, minBytes, maxBytes, blocksPerFrame, blocksPerFrame);
        }
    }

    record Piece(int subpartition, int offset, int length) {
        ByteBuffer content() {
            return ByteBuffer.wrap(NOISE, offset, length).slice();
        }

        boolean isFor(int first, int last) {
            return subpartition == Block.BROADCAST || (subpartition >= first && subpartition <= last);
        }
    }

    final Shape shape;
    final List<Piece> pieces = new ArrayList<>();
    final long[] sizes = new long[SUBPARTITIONS];
    final int endMark;

    /** Changes when another master recovers the partition. */
    PartitionLocation placed;

    Output(Clock clock, PartitionLocation placed, Shape shape) {
        this.placed = placed;
        this.shape = shape;
        this.endMark = clock.between(0, 2);
        for (int i = 0; i < shape.blocks; i++) {
            int subpartition = clock.oneIn(12) ? Block.BROADCAST : clock.between(0, SUBPARTITIONS - 1);
            int length = clock.between(shape.minBytes, shape.maxBytes);
            pieces.add(new Piece(subpartition, clock.between(0, NOISE.length - length), length));
            sizes[Math.max(0, subpartition)] += length;
        }
        // Each spill is in subpartition order, as a producer writes it.
        Lists.partition(pieces, shape.blocksPerRun)
                .forEach(run -> run.sort(Comparator.comparingInt(Piece::subpartition)));
    }

    long epoch() {
        return placed.job().epoch();
    }

    int number() {
        return placed.number();
    }

    boolean isNamed(byte[] name) {
        return Arrays.equals(placed.name(), name);
    }

    @Override
    public String toString() {
        return Ids.describePartition(epoch(), number());
    }
}
