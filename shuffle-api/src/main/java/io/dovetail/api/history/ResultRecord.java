package io.dovetail.api.history;

import io.dovetail.api.Fields;
import io.netty.buffer.ByteBuf;
import org.roaringbitmap.RoaringBitmap;

/**
 * One blocking exchange of a job. Sizes count one committed attempt of each producer.
 *
 * @param placed the producers that have had an attempt
 * @param measured the producers that the sizes cover
 * @param sizes the bytes of each subpartition before compression, or none if the record had no room for them
 */
public record ResultRecord(
        String id,
        String vertex,
        long startTime,
        int producers,
        RoaringBitmap placed,
        RoaringBitmap measured,
        int subpartitions,
        long bytes,
        long compressedBytes,
        long lostPartitions,
        long retries,
        long[] sizes) {

    public ResultRecord withoutSizes() {
        return new ResultRecord(
                id,
                vertex,
                startTime,
                producers,
                placed,
                measured,
                subpartitions,
                bytes,
                compressedBytes,
                lostPartitions,
                retries,
                new long[0]);
    }

    void writeTo(ByteBuf out) {
        Fields.writeString(out, id);
        Fields.writeString(out, vertex);
        out.writeLong(startTime).writeInt(producers);
        Fields.writeBitmap(out, placed);
        Fields.writeBitmap(out, measured);
        out.writeInt(subpartitions).writeLong(bytes).writeLong(compressedBytes);
        out.writeLong(lostPartitions).writeLong(retries);
        Fields.writeSizes(out, sizes);
    }

    static ResultRecord read(ByteBuf in) {
        return new ResultRecord(
                Fields.readString(in),
                Fields.readString(in),
                in.readLong(),
                in.readInt(),
                Fields.readBitmap(in),
                Fields.readBitmap(in),
                in.readInt(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                Fields.readSizes(in));
    }
}
