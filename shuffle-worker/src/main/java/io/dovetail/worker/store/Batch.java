package io.dovetail.worker.store;

import io.dovetail.api.wire.Message;
import io.netty.util.ReferenceCounted;
import java.util.List;

/**
 * One frame of a read, and the messages that follow it. Whoever receives the batch releases its parts.
 *
 * @param parts buffers and file regions that together hold whole blocks
 * @param heldBytes how much of the disk's read memory the parts occupy
 */
public record Batch(List<ReferenceCounted> parts, int bytes, int heldBytes, List<Message> messages) {
    public void release() {
        parts.forEach(ReferenceCounted::release);
    }
}
