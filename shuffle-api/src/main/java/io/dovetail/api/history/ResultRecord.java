package io.dovetail.api.history;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import org.roaringbitmap.RoaringBitmap;

/**
 * One exchange of a job. Sizes count one committed attempt of each producer.
 *
 * @param placed the producers that have had an attempt
 * @param measured the producers that the sizes cover
 * @param sizes the bytes of each subpartition before compression, or none if the record had no space for them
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
        Encoders.writeString(out, id);
        Encoders.writeString(out, vertex);
        out.writeLong(startTime).writeInt(producers);
        Encoders.writeBitmap(out, placed);
        Encoders.writeBitmap(out, measured);
        out.writeInt(subpartitions).writeLong(bytes).writeLong(compressedBytes);
        out.writeLong(lostPartitions).writeLong(retries);
        Encoders.writeSizes(out, sizes);
    }

    static ResultRecord read(ByteBuf in) {
        return new ResultRecord(
                Encoders.readString(in),
                Encoders.readString(in),
                in.readLong(),
                in.readInt(),
                Encoders.readBitmap(in),
                Encoders.readBitmap(in),
                in.readInt(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                Encoders.readSizes(in));
    }
}
