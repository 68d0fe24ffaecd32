package io.dovetail.master.core.model;

import com.google.common.collect.ImmutableMap;
import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the next master of a job needs: the epochs that may hold its partitions, and the workers that it used. All else
 * is asked of the workers. Stored as an int format version, the long rank, a list of long epochs, and a list of
 * workers, each a long id and an endpoint. For a tenant, a list of long epochs with their long nonces follows.
 */
public record JobSnapshot(long rank, List<Long> epochs, Map<Long, Endpoint> workers, Map<Long, Long> nonces) {
    private static final int FORMAT = 1;

    public byte[] encode() {
        ByteBuf out = Unpooled.buffer().writeInt(FORMAT).writeLong(rank);
        Encoders.writeLongs(out, epochs);
        Encoders.writeList(
                out,
                workers.entrySet(),
                (worker, to) -> Encoders.writeEndpoint(to.writeLong(worker.getKey()), worker.getValue()));
        if (!nonces.isEmpty()) {
            Encoders.writeList(
                    out,
                    nonces.entrySet(),
                    (nonce, to) -> to.writeLong(nonce.getKey()).writeLong(nonce.getValue()));
        }
        return ByteBufUtil.getBytes(out);
    }

    public static JobSnapshot decode(byte[] bytes) throws IOException {
        try {
            ByteBuf in = Unpooled.wrappedBuffer(bytes);
            int format = in.readInt();
            if (format != FORMAT) {
                throw new IOException("it has format version " + format + ", and this plugin reads version " + FORMAT);
            }
            long rank = in.readLong();
            List<Long> epochs = Encoders.readLongs(in);
            Map<Long, Endpoint> workers = new LinkedHashMap<>();
            Encoders.readList(in, from -> Map.entry(from.readLong(), Encoders.readEndpoint(from)))
                    .forEach(worker -> workers.put(worker.getKey(), worker.getValue()));
            Map<Long, Long> nonces = in.isReadable()
                    ? ImmutableMap.copyOf(Encoders.readList(in, from -> Map.entry(from.readLong(), from.readLong())))
                    : Map.of();
            return new JobSnapshot(rank, epochs, workers, nonces);
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new IOException("it is malformed: " + e.getMessage());
        }
    }
}
