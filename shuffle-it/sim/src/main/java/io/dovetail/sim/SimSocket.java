package io.dovetail.sim;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.wire.Protocol;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One end of a TCP connection in memory. Its bytes arrive in order, late and cut at random. A write completes only when
 * the other end has read it, so a peer that does not read holds up its sender.
 */
public final class SimSocket extends ChannelOutboundHandlerAdapter {
    static final int RETRANSMIT_MILLIS = 300;

    private static final int LARGE_PACKET_BYTES = 1_400;

    private record Write(long end, ChannelPromise promise) {}

    /** Decides what the other end gets of the bytes that this end sends. */
    public interface Filter {
        void pass(byte[] bytes, Consumer<byte[]> otherEnd);
    }

    private final Clock clock;
    private final SimProcess owner;
    private final EmbeddedChannel channel = new EmbeddedChannel(false, false);
    private final ByteBuf unsent = Unpooled.buffer(64);
    private final Deque<Write> writes = new ArrayDeque<>();
    private Filter filter = (bytes, otherEnd) -> otherEnd.accept(bytes);
    private @Nullable SimSocket peer;
    private long written;
    private long flushed;
    private long sent;
    private boolean sending;
    private boolean closed;
    private boolean silent;
    private boolean stalled;
    private boolean detached;
    private boolean lengthensNext;

    public SimSocket(Clock clock, SimProcess owner, ChannelHandler handler) {
        this.clock = clock;
        this.owner = owner;
        channel.pipeline().addLast(this, handler);
        try {
            channel.register();
        } catch (Exception e) {
            throw new AssertionError(e);
        }
    }

    public ChannelPromise newPromise() {
        return channel.newPromise();
    }

    public void join(SimSocket other) {
        peer = other;
        other.peer = this;
        sendSoon();
        other.sendSoon();
    }

    public boolean isClosed() {
        return closed;
    }

    public SimSocket peer() {
        return requireNonNull(peer);
    }

    public void filterWith(Filter filter) {
        this.filter = filter;
    }

    /** Hands bytes to this end's handler, as if the other end had sent them. */
    public void receive(byte[] bytes) {
        if (!closed) {
            channel.pipeline().fireChannelRead(Unpooled.wrappedBuffer(bytes));
        }
    }

    /** Closes this end, as its handler would. */
    public void closeChannel() {
        if (!closed) {
            channel.close();
        }
    }

    /** From now on, the other end reads nothing, so no write of this end completes. */
    public void stall() {
        stalled = true;
    }

    /** From now on, no bytes and no close arrive at either end. Writes still pass the filter and complete. */
    public void detach() {
        detached = true;
        peer().detached = true;
    }

    /** Flips the bit that adds a megabyte to the length of the next frame. */
    void lengthenNextMessage() {
        lengthensNext = true;
    }

    boolean belongsTo(SimProcess process) {
        return owner == process;
    }

    /** Both ends learn at once that the connection is gone. */
    void reset() {
        goSilent();
        failWithReset();
        if (peer != null) {
            peer.failWithReset();
        }
    }

    /** From now on, no bytes and no close arrive at either end, and no write completes. */
    void goSilent() {
        silent = true;
        if (peer != null) {
            peer.silent = true;
        }
    }

    void failWithReset() {
        owner.execute(() -> {
            if (!closed) {
                channel.pipeline().fireExceptionCaught(new IOException("Connection reset"));
            }
        });
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        ByteBuf bytes = (ByteBuf) message;
        if (lengthensNext) {
            lengthensNext = false;
            int length = Protocol.HEADER_BYTES - 3;
            bytes.setByte(length, bytes.getByte(length) ^ 0x10);
        }
        written += bytes.readableBytes();
        unsent.writeBytes(bytes, bytes.readerIndex(), bytes.readableBytes());
        bytes.release();
        writes.add(new Write(written, promise));
    }

    @Override
    public void flush(ChannelHandlerContext context) {
        if (!closed && flushed < written) {
            flushed = written;
            sendSoon();
        }
    }

    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
        closed = true;
        context.close(promise);
        while (!writes.isEmpty()) {
            writes.remove().promise.tryFailure(new ClosedChannelException());
        }
        sendSoon();
    }

    private void sendSoon() {
        if (!sending && peer != null) {
            sending = true;
            int extra = owner.extraLatencyMillis + peer.owner.extraLatencyMillis;
            clock.after(owner.sendsInstantly ? 0 : clock.between(0, 2 + extra), this::send);
        }
    }

    private void send() {
        SimSocket peer = peer();
        if (silent || stalled || (peer.closed && !detached)) {
            return;
        }
        if (!owner.reaches(peer.owner) || peer.owner.isFrozen()) {
            clock.after(RETRANSMIT_MILLIS, this::send);
            return;
        }
        int ready = (int) (flushed - sent);
        if (ready > LARGE_PACKET_BYTES && (owner.losesLargePackets || peer.owner.losesLargePackets)) {
            goSilent();
            return;
        }
        sending = false;
        if (ready > 0) {
            deliver(!owner.sendsInstantly && clock.oneIn(5) ? clock.between(1, ready) : ready);
            if (sent < flushed || closed) {
                sendSoon();
            }
        } else if (closed && !detached) {
            peer.channel.close();
        }
    }

    private void deliver(int length) {
        byte[] bytes = new byte[length];
        unsent.readBytes(bytes).discardSomeReadBytes();
        sent += length;
        clock.note(length);
        SimProcess noisy = owner.bitsToFlip > 0 ? owner : peer().owner;
        if (noisy.bitsToFlip > 0 && clock.oneIn(4)) {
            noisy.bitsToFlip--;
            bytes[clock.between(0, length - 1)] ^= (byte) (1 << clock.between(0, 7));
        }
        owner.execute(() -> {
            while (!writes.isEmpty() && writes.getFirst().end <= sent) {
                writes.remove().promise.trySuccess();
            }
        });
        filter.pass(bytes, detached ? dropped -> {} : peer()::receive);
    }
}
