package io.dovetail.worker.store;

import io.dovetail.api.wire.Message;
import io.netty.util.ReferenceCounted;
import java.util.List;

/**
 * One frame of a read, and the messages that follow it. The parts are buffers and file regions of whole blocks, and
 * occupy {@code heldBytes} of the disk's read memory. Whoever receives the batch releases them.
 */
public record Batch(List<ReferenceCounted> parts, int bytes, int heldBytes, List<Message> messages) {
    public void release() {
        parts.forEach(ReferenceCounted::release);
    }
}
