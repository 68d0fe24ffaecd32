package io.dovetail.api.history;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Fields;
import io.netty.buffer.ByteBuf;

/** Where a worker was found, and when somebody last did. */
public record KnownWorker(long id, Endpoint endpoint, long seenAt) {
    public void writeTo(ByteBuf out) {
        Fields.writeEndpoint(out.writeLong(id), endpoint);
        out.writeLong(seenAt);
    }

    public static KnownWorker read(ByteBuf in) {
        return new KnownWorker(in.readLong(), Fields.readEndpoint(in), in.readLong());
    }
}
