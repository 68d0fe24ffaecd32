package io.dovetail.master.core.model;

import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/**
 * What the next master of a job needs: the epochs that may hold its partitions, and the workers that it used. It asks
 * the workers for the rest. The stored form is an int format version, the long fencing token, a list of long epochs,
 * and a list of workers, each a long id and an endpoint. For a tenant, a list of long epochs with their long nonces
 * follows.
 */
public record JobSnapshot(long fencingToken, List<Long> epochs, Map<Long, Endpoint> workers, Map<Long, Long> nonces) {

    public byte[] encode() {
        return SnapshotFormat.encode(out -> {
            Encoders.writeLongs(out.writeLong(fencingToken), epochs);
            Encoders.writeMap(out, workers, ByteBuf::writeLong, Encoders::writeEndpoint);
            if (!nonces.isEmpty()) {
                Encoders.writeMap(out, nonces, ByteBuf::writeLong, ByteBuf::writeLong);
            }
        });
    }

    public static JobSnapshot decode(byte[] bytes) throws IOException {
        return SnapshotFormat.decode(
                bytes,
                in -> new JobSnapshot(
                        in.readLong(),
                        Encoders.readLongs(in),
                        Encoders.readMap(in, ByteBuf::readLong, Encoders::readEndpoint),
                        in.isReadable() ? Encoders.readMap(in, ByteBuf::readLong, ByteBuf::readLong) : Map.of()));
    }
}
