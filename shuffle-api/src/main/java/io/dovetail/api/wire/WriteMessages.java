package io.dovetail.api.wire;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Encoders;
import io.dovetail.api.Leases;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.TaggedFields;
import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * A write: {@link Open}, answered by {@link Stored}; for each frame {@link Reserve}, its credit, the blocks, and
 * {@link Stored}; then {@link Commit}, answered by Done once all of the partition is readable. Each frame takes the
 * oldest credit whole, and may be shorter. A writer gives the oldest credit back by repeating it to the worker.
 */
public final class WriteMessages {
    private WriteMessages() {}

    /**
     * Starts or resumes a partition, taking it over from any earlier stream.
     *
     * @param leaseMillis how long to keep the data if the job's master never contacts the worker
     * @param knownBytes the partition's size so far, so that the worker can reject one that cannot fit
     * @param copiedBytes how many of those come from another replica. Until they arrive, no task depends on this one.
     * @param mergeGroup unless {@link #NO_MERGE_GROUP}, each consumer is expected to read one subpartition of all the
     *     result's partitions that have this group here. The worker may then merge them before any consumer asks.
     */
    public record Open(
            long epoch, long leaseMillis, PartitionSpec spec, long knownBytes, long copiedBytes, int mergeGroup)
            implements Message {
        public static final int NO_MERGE_GROUP = -1;
        private static final int MERGE_GROUP = 1;

        public Open(long epoch, long leaseMillis, PartitionSpec spec, long knownBytes, long copiedBytes) {
            this(epoch, leaseMillis, spec, knownBytes, copiedBytes, NO_MERGE_GROUP);
        }

        public Open {
            Leases.check(leaseMillis);
            checkArgument(knownBytes >= 0, "a size of %s is negative", knownBytes);
            long maxCopiedBytes = Math.min(knownBytes, 1L << 60);
            checkArgument(copiedBytes >= 0 && copiedBytes <= maxCopiedBytes, "%s bytes cannot be copied", copiedBytes);
        }

        @Override
        public void writeTo(ByteBuf out) {
            spec.writeTo(out.writeLong(epoch).writeLong(leaseMillis));
            out.writeLong(knownBytes).writeLong(copiedBytes);
            List<Integer> groups = mergeGroup == NO_MERGE_GROUP ? List.of() : List.of(mergeGroup);
            TaggedFields.write(out, MERGE_GROUP, groups, (group, to) -> to.writeInt(group));
        }

        static Open read(ByteBuf in) {
            return new Open(
                    in.readLong(),
                    in.readLong(),
                    PartitionSpec.read(in),
                    in.readLong(),
                    Encoders.readLongOrZero(in),
                    TaggedFields.read(in).first(MERGE_GROUP, ByteBuf::readInt).orElse(NO_MERGE_GROUP));
        }
    }

    /** The worker has the partition's first {@code blocks} blocks, and skips them if they come again. */
    public record Stored(int blocks) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            out.writeInt(blocks);
        }

        static Stored read(ByteBuf in) {
            return new Stored(in.readInt());
        }
    }

    /** Asks for credit for one frame of up to this size. */
    public record Reserve(int bytes) implements Message {
        public Reserve {
            boolean isInRange = bytes > 0 && bytes <= Protocol.MAX_BLOCKS_BYTES;
            checkArgument(
                    isInRange, "a frame of %s bytes is outside the limit of %s", bytes, Protocol.MAX_BLOCKS_BYTES);
        }

        @Override
        public void writeTo(ByteBuf out) {
            out.writeInt(bytes);
        }

        static Reserve read(ByteBuf in) {
            return new Reserve(in.readInt());
        }
    }

    /** Ends a partition, with the engine's end mark for the readers and its count of each subpartition's bytes. */
    public record Commit(int blocks, int endMark, long[] sizes) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeSizes(out.writeInt(blocks).writeInt(endMark), sizes);
        }

        static Commit read(ByteBuf in) {
            return new Commit(in.readInt(), in.readInt(), Encoders.readSizes(in));
        }
    }

    /** The worker's disk is filling up, so the writer should move the replica to another worker if it can. */
    public record Move() implements Message {}

    /**
     * The write waits while the worker moves data to its object store. This repeats every second, for as long as the
     * uploads advance or fail.
     *
     * @param problem why the uploads fail, or empty if they advance
     */
    public record Throttled(String problem) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeString(out, problem);
        }

        static Throttled read(ByteBuf in) {
            return new Throttled(Encoders.readLine(in));
        }
    }

    /**
     * Drops a failed producer's partition, committed or not. It has a stream of its own, and is answered by Done.
     *
     * @param overflow why the partition did not fit, for the master; empty if it failed for another reason
     */
    public record Abort(long epoch, int partition, String overflow) implements Message {
        public Abort {
            checkArgument(partition >= 0, "partition number %s is negative", partition);
        }

        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeString(out.writeLong(epoch).writeInt(partition), overflow);
        }

        static Abort read(ByteBuf in) {
            return new Abort(in.readLong(), in.readInt(), in.isReadable() ? Encoders.readLine(in) : "");
        }
    }
}
