package io.dovetail.api.client;

import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.block.Codec;
import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * The master's settings and workers for one job, as its tasks receive them.
 *
 * @param waitMillis how long to wait for an unreachable worker
 * @param workers the workers that the job used when this descriptor was made: all of them, or a dozen of many
 * @param listedAddresses the operator's list, or of a long one the names that lead to the job's {@link FallbackWorkers}
 */
public record JobDescriptor(
        long epoch,
        int replicas,
        Codec codec,
        long leaseMillis,
        long waitMillis,
        List<Endpoint> workers,
        List<WorkerAddress> listedAddresses) {
    public void writeTo(ByteBuf out) {
        out.writeLong(epoch).writeInt(replicas);
        Encoders.writeString(out, codec.name());
        out.writeLong(leaseMillis).writeLong(waitMillis);
        Encoders.writeList(out, workers, Endpoint::writeTo);
        Encoders.writeList(out, listedAddresses, WorkerAddress::writeTo);
    }

    public static JobDescriptor read(ByteBuf in) {
        return new JobDescriptor(
                in.readLong(),
                in.readInt(),
                Codec.valueOf(Encoders.readString(in)),
                in.readLong(),
                in.readLong(),
                Encoders.readList(in, Endpoint::read),
                Encoders.readList(in, WorkerAddress::read));
    }
}
