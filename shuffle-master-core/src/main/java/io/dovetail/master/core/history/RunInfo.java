package io.dovetail.master.core.history;

import io.dovetail.api.ClusterInfo;
import io.dovetail.master.core.model.SnapshotFormat;
import java.io.IOException;

/** The part of a snapshot with which the next master continues the job record. Its fields are stored in order. */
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
