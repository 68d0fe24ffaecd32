package io.dovetail.api.history;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * One snapshot of the shuffle master.
 *
 * @param bytes what Flink was given to store
 * @param failure why it failed, or empty if it completed
 * @param results how far each of the job's first results had come, in the job's order
 */
public record SnapshotRecord(
        long id, long triggerTime, long endTime, long bytes, String failure, List<Progress> results) {
    public record Progress(int committedProducers, long compressedBytes) {}

    public boolean hasFailed() {
        return !failure.isEmpty();
    }

    void writeTo(ByteBuf out) {
        out.writeLong(id).writeLong(triggerTime).writeLong(endTime).writeLong(bytes);
        Encoders.writeString(out, failure);
        Encoders.writeList(
                out,
                results,
                (result, to) -> to.writeInt(result.committedProducers).writeLong(result.compressedBytes));
    }

    static SnapshotRecord read(ByteBuf in) {
        return new SnapshotRecord(
                in.readLong(),
                in.readLong(),
                in.readLong(),
                in.readLong(),
                Encoders.readString(in),
                Encoders.readList(in, from -> new Progress(from.readInt(), from.readLong())));
    }
}
