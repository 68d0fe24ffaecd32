package io.dovetail.worker.store;

import io.dovetail.api.wire.Message;
import io.netty.util.ReferenceCounted;
import java.util.List;

/**
 * One frame's worth of a read, and the messages that follow it. Its taker releases the parts.
 *
 * @param parts buffers and file regions that together hold whole blocks
 * @param heldBytes what the parts count for against the memory for reads
 */
public record Batch(List<ReferenceCounted> parts, int bytes, int heldBytes, List<Message> messages) {
    public void release() {
        parts.forEach(ReferenceCounted::release);
    }
}
