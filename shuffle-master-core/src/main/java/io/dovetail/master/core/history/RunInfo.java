package io.dovetail.master.core.history;

import io.dovetail.api.ClusterInfo;
import io.dovetail.master.core.model.SnapshotFormat;
import java.io.IOException;

/**
 * What a snapshot holds so that the next master continues the same record. Stored as an int format version, then the
 * fields in order.
 */
public record RunInfo(long run, long fencingToken, long startTime, ClusterInfo cluster) {

    public byte[] encode() {
        return SnapshotFormat.encode(out ->
                cluster.writeTo(out.writeLong(run).writeLong(fencingToken).writeLong(startTime)));
    }

    public static RunInfo decode(byte[] bytes) throws IOException {
        return SnapshotFormat.decode(
                bytes, in -> new RunInfo(in.readLong(), in.readLong(), in.readLong(), ClusterInfo.read(in)));
    }
}
