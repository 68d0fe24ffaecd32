package io.dovetail.worker.tls;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.DuplexChannel;

/**
 * Answers a client that starts without TLS with an error in its own protocol, and releases all that it sends. It leaves
 * closing to the client or the deadline, since closing at once could reset the connection and lose the answer.
 */
final class PlainTextGuard extends ChannelInboundHandlerAdapter {
    private static final byte TLS_HANDSHAKE = 0x16;

    private final byte[] answer;
    private boolean answered;

    PlainTextGuard(byte[] answer) {
        this.answer = answer;
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf bytes = (ByteBuf) message;
        if (!answered && bytes.getByte(bytes.readerIndex()) == TLS_HANDSHAKE) {
            context.pipeline().remove(this);
            context.fireChannelRead(bytes);
            return;
        }
        bytes.release();
        if (!answered) {
            answered = true;
            context.writeAndFlush(Unpooled.wrappedBuffer(answer))
                    .addListener(sent -> ((DuplexChannel) context.channel()).shutdownOutput());
        }
    }
}
