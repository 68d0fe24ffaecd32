package io.dovetail.sim.rig;

import io.dovetail.api.wire.Protocol;
import io.dovetail.sim.SimSocket;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Cuts what a socket sends into the greeting and frames, and passes on the frames that a predicate accepts. */
final class FrameFilter implements SimSocket.Filter {
    private final ByteBuf pending = Unpooled.buffer();
    private final Predicate<Frame> arrives;
    private boolean greeted;

    FrameFilter(Predicate<Frame> arrives) {
        this.arrives = arrives;
    }

    @Override
    public void pass(byte[] bytes, Consumer<byte[]> otherEnd) {
        pending.writeBytes(bytes);
        while (pending.isReadable(nextLength())) {
            byte[] next = new byte[nextLength()];
            pending.readBytes(next).discardSomeReadBytes();
            if (!greeted || arrives.test(Frame.parse(next))) {
                otherEnd.accept(next);
            }
            greeted = true;
        }
    }

    private int nextLength() {
        if (!greeted) {
            return Protocol.GREETING_BYTES;
        }
        int lengthAt = pending.readerIndex() + Protocol.HEADER_BYTES - 3;
        return Protocol.HEADER_BYTES
                + (pending.isReadable(Protocol.HEADER_BYTES) ? pending.getUnsignedMedium(lengthAt) : 0);
    }
}
