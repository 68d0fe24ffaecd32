package io.dovetail.api.wire;

import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * The workers that may hold partitions of an epoch. Its master tells them, and they tell readers who miss a partition.
 *
 * @param version grows with each change, also from one master to the next
 */
public record JobWorkerList(long version, List<Endpoint> workers) {
    /** Stands for a roster that the receiver has already, or that the sender has not heard. */
    public static final JobWorkerList UNCHANGED = new JobWorkerList(0, List.of());

    /** This roster, unless somebody who has that version can do without it. */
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
