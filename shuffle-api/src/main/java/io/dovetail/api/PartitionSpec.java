package io.dovetail.api;

import static com.google.common.base.Preconditions.checkArgument;

import io.netty.buffer.ByteBuf;

/**
 * Describes a partition before it is written.
 *
 * @param number never reused within its epoch
 * @param result equal for partitions that are read and released together, so that they can share files
 * @param name the engine's own id of the partition, which workers store but never interpret
 */
public record PartitionSpec(int number, long result, int subpartitions, byte[] name) {
    public static final int MAX_SUBPARTITIONS = 1 << 17;
    public static final int MAX_NAME_BYTES = 256;

    public PartitionSpec {
        checkArgument(number >= 0 && number < Integer.MAX_VALUE, "partition number %s is out of range", number);
        boolean isInRange = subpartitions >= 1 && subpartitions <= MAX_SUBPARTITIONS;
        checkArgument(isInRange, "%s subpartitions are outside the limit of 1 to %s", subpartitions, MAX_SUBPARTITIONS);
        checkArgument(name.length <= MAX_NAME_BYTES, "a partition's name is limited to %s bytes", MAX_NAME_BYTES);
    }

    public void writeTo(ByteBuf out) {
        out.writeInt(number).writeLong(result).writeInt(subpartitions);
        Encoders.writeBytes(out, name);
    }

    public static PartitionSpec read(ByteBuf in) {
        return new PartitionSpec(in.readInt(), in.readLong(), in.readInt(), Encoders.readBytes(in));
    }
}
