package io.dovetail.api.client;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Fields;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.block.Codec;
import io.netty.buffer.ByteBuf;
import java.util.List;

/**
 * What a task needs to know of its job, as the master decided it.
 *
 * @param waitMillis how long a worker that went away is waited for
 * @param roster the workers that the job used when the view was made
 * @param seeds the operator's list, for finding workers that are not on the roster
 */
public record JobView(
        long epoch,
        int replicas,
        Codec codec,
        long leaseMillis,
        long waitMillis,
        List<Endpoint> roster,
        List<WorkerAddress> seeds) {

    public void writeTo(ByteBuf out) {
        out.writeLong(epoch).writeInt(replicas);
        Fields.writeString(out, codec.name());
        out.writeLong(leaseMillis).writeLong(waitMillis);
        Fields.writeList(out, roster, (endpoint, to) -> Fields.writeEndpoint(to, endpoint));
        Fields.writeList(out, seeds, (seed, to) -> {
            Fields.writeString(to, seed.host());
            to.writeShort(seed.port());
        });
    }

    public static JobView read(ByteBuf in) {
        return new JobView(
                in.readLong(),
                in.readInt(),
                Codec.valueOf(Fields.readString(in)),
                in.readLong(),
                in.readLong(),
                Fields.readList(in, Fields::readEndpoint),
                Fields.readList(in, from -> new WorkerAddress(Fields.readString(from), from.readUnsignedShort())));
    }
}
