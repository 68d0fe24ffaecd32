package io.dovetail.api.wire;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.Encoders;
import io.dovetail.api.Leases;
import io.dovetail.api.PartitionSpec;
import io.netty.buffer.ByteBuf;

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
     * @param leaseMillis how long to keep the data if the job's master never gets in touch
     * @param knownBytes the partition's size as far as it is known, so that one that cannot fit takes no room
     * @param copiedBytes how many of those come from another copy. Until it has them, no task depends on this one.
     */
    public record Open(long epoch, long leaseMillis, PartitionSpec spec, long knownBytes, long copiedBytes)
            implements Message {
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
        }

        static Open read(ByteBuf in) {
            return new Open(
                    in.readLong(), in.readLong(), PartitionSpec.read(in), in.readLong(), Encoders.readLongOrZero(in));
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

    /**
     * Ends a partition.
     *
     * @param endMark the producer's word on how it ended, passed to each reader
     * @param sizes the bytes of each subpartition, as the engine counts them
     */
    public record Commit(int blocks, int endMark, long[] sizes) implements Message {
        @Override
        public void writeTo(ByteBuf out) {
            Encoders.writeSizes(out.writeInt(blocks).writeInt(endMark), sizes);
        }

        static Commit read(ByteBuf in) {
            return new Commit(in.readInt(), in.readInt(), Encoders.readSizes(in));
        }
    }

    /** The disk is filling up, so the writer should go on elsewhere if it can. */
    public record Move() implements Message {}

    /**
     * The producer failed: drop its partition, committed or not. A request of its own, answered by Done.
     *
     * @param overflow for the master: why the partition did not fit, or empty if it failed for another reason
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
