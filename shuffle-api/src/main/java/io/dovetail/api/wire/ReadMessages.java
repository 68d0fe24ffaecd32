package io.dovetail.api.wire;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import java.util.List;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/**
 * A read: one {@link Read} for all that a consumer wants from a worker. The worker sends blocks while its credit is
 * above zero, passing it by less than one block at most. It names each partition once in {@link Finished} or {@link
 * Missing}, and ends with Done. Partitions may interleave; the blocks of one come in the order they were written.
 */
public final class ReadMessages {
    public static final int MAX_PARTITIONS = 1 << 17;

    private ReadMessages() {}

    /** The same subpartitions, both ends inclusive, of many partitions. Broadcast blocks come too, once. */
    public record Selection(RoaringBitmap partitions, int first, int last) {
        public Selection {
            checkArgument(first >= 0 && first <= last, "subpartitions %s to %s are no range", first, last);
        }

        void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out, partitions);
            out.writeInt(first).writeInt(last);
        }

        static Selection read(ByteBuf in) {
            return new Selection(Encoders.readBitmap(in), in.readInt(), in.readInt());
        }
    }

    public enum Mode {
        /** The worker sends the blocks as stored, without checking them. */
        FAST(0),
        /** The worker checks each block, and drops a partition that is damaged on disk. Used after a bad checksum. */
        CHECKED(1),
        /** Like {@link #CHECKED}, and also serves what an unfinished partition has so far. Used for copying. */
        SO_FAR(2);

        private final int code;

        Mode(int code) {
            this.code = code;
        }
    }

    /** Opens a read stream with no credit. {@code resumeAt} has the next block number of each partly read partition. */
    public record Read(long epoch, Mode mode, List<Selection> selections, Map<Integer, Integer> resumeAt)
            implements Message {
        public Read {
            long wanted = selections.stream()
                    .mapToLong(selection -> selection.partitions().getLongCardinality())
                    .sum();
            checkArgument(wanted <= MAX_PARTITIONS, "%s partitions are past the limit of %s", wanted, MAX_PARTITIONS);
            checkArgument(mode != Mode.SO_FAR || wanted <= 1, "an unfinished replica is read one partition at a time");
            checkArgument(selections.size() <= 1 || countDistinct(selections) == wanted, "a partition is named twice");
            checkArgument(resumeAt.values().stream().allMatch(block -> block >= 0), "a block number is negative");
        }

        private static long countDistinct(List<Selection> selections) {
            RoaringBitmap all = new RoaringBitmap();
            selections.forEach(selection -> selection.partitions.forEach((int partition) -> all.add(partition)));
            return all.getLongCardinality();
        }

        @Override
        public void writeTo(ByteBuf out) {
            out.writeLong(epoch).writeByte(mode.code);
            Encoders.writeList(out, selections, Selection::writeTo);
            Encoders.writeMap(out, resumeAt, ByteBuf::writeInt, ByteBuf::writeInt);
        }

        static Read read(ByteBuf in) {
            long epoch = in.readLong();
            Mode mode = Encoders.ofCode(in.readByte(), Mode.values(), each -> each.code, "read mode");
            List<Selection> selections = Encoders.readList(in, Selection::read);
            return new Read(epoch, mode, selections, Encoders.readMap(in, ByteBuf::readInt, ByteBuf::readInt));
        }
    }

    /** All selected blocks of these partitions have been sent. */
    public record Finished(RoaringBitmap partitions, int endMark) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out, partitions);
            out.writeInt(endMark);
        }

        static Finished read(ByteBuf in) {
            return new Finished(Encoders.readBitmap(in), in.readInt());
        }
    }

    /** Tells the reader that the worker is making progress with a merge or a download that the stream waits for. */
    public record Preparing() implements Message {}

    /** This worker cannot serve these partitions, or the rest of them. */
    public record Missing(RoaringBitmap partitions, String reason) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeBitmap(out, partitions);
            Encoders.writeString(out, reason);
        }

        static Missing read(ByteBuf in) {
            return new Missing(Encoders.readBitmap(in), Encoders.readLine(in));
        }
    }
}
