package io.dovetail.api.wire;

import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * The workers that may hold partitions of an epoch. The master sends the list to them, and they pass it to readers that
 * miss a partition. {@code version} grows with each change, also from one master to the next.
 */
public record JobWorkerList(long version, List<Endpoint> workers) {
    /** Sent in place of a list that the receiver already has, or that the sender has never received. */
    public static final JobWorkerList UNCHANGED = new JobWorkerList(0, List.of());

    public JobWorkerList ifNewerThan(long knownVersion) {
        return version > knownVersion ? this : UNCHANGED;
    }

    public JobWorkerList orNewer(JobWorkerList other) {
        return other.version > version ? other : this;
    }

    void writeTo(ByteBuf out) {
        Encoders.writeList(out.writeLong(version), workers, Endpoint::writeTo);
    }

    static JobWorkerList read(ByteBuf in) {
        return new JobWorkerList(in.readLong(), Encoders.readList(in, Endpoint::read));
    }
}
