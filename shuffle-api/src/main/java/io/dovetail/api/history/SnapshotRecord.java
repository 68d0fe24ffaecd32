package io.dovetail.api.history;

import io.dovetail.api.Encoders;
import io.netty.buffer.ByteBuf;
import java.util.List;

/** A master's snapshot: its size, its failure (empty if none), and each result's progress in the job's order. */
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
