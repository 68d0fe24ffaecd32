package io.dovetail.api.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.net.Loop;
import io.dovetail.api.net.Transport;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.SessionMessages.Done;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(NoLeaks.class)
class FramedChannelTest {
    private final EmbeddedChannel socket = new EmbeddedChannel();
    private final List<Object> received = new ArrayList<>();
    private final CompletableFuture<Throwable> closed = new CompletableFuture<>();
    private final FramedChannel channel =
            new FramedChannel(Loop.of(socket.eventLoop()), 20_000, new FramedChannel.Listener() {
                @Override
                public void onMessage(int stream, Message message) {
                    received.add(message);
                }

                @Override
                public boolean admitBlocks(int stream, int length) {
                    return stream == 1;
                }

                @Override
                public void onBlocks(int stream, ByteBuf blocks) {
                    received.add(blocks.toString(UTF_8));
                    blocks.release();
                }

                @Override
                public void onClosed(Throwable cause) {
                    closed.complete(cause);
                }
            });

    @AfterEach
    void closeChannel() {
        socket.finishAndReleaseAll();
    }

    private static byte[] conversation() {
        ByteBuf all = Unpooled.wrappedBuffer(
                Protocol.greeting(),
                Protocol.encode(1, new Credit(5)),
                Protocol.blocksHeader(2, 7),
                Unpooled.copiedBuffer("skipped", UTF_8),
                Protocol.blocksHeader(1, 4),
                Unpooled.copiedBuffer("kept", UTF_8),
                Protocol.encode(1, new Done()));
        try {
            return ByteBufUtil.getBytes(all);
        } finally {
            all.release();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 5, 13, 1000})
    void framesArriveWholeHoweverTheBytesAreCut(int piece) {
        socket.pipeline().addLast(channel);
        byte[] bytes = conversation();
        for (int at = 0; at < bytes.length; at += piece) {
            socket.writeInbound(Unpooled.wrappedBuffer(bytes, at, Math.min(piece, bytes.length - at)));
        }

        assertThat(received).containsExactly(new Credit(5), "kept", new Done());
    }

    @Test
    void aDamagedMessageClosesTheChannel() {
        socket.pipeline().addLast(channel);
        byte[] bytes = conversation();
        bytes[Protocol.GREETING_BYTES + Protocol.HEADER_BYTES + 3] ^= 2;
        socket.writeInbound(Unpooled.wrappedBuffer(bytes));

        assertThat(received).isEmpty();
        assertThat(closed.getNow(null)).hasMessageContaining("bad checksum");
    }

    /** If the channel stayed open, a reader whose Credit was lost would wait for blocks for ever. */
    @Test
    void aFailedSendClosesTheChannelAndFreesItsBuffers() {
        socket.pipeline().addLast(channel).addFirst(new ChannelOutboundHandlerAdapter() {
            @Override
            public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
                ReferenceCountUtil.release(message);
                promise.setFailure(new IOException("no buffer space"));
            }
        });
        ByteBuf blocks = Transport.BUFFERS.directBuffer(8).writeLong(1);
        AtomicBoolean released = new AtomicBoolean();

        channel.send(1, new Credit(5));
        channel.sendBlocks(1, List.of(blocks), 8, () -> released.set(true));
        socket.runPendingTasks();

        assertThat(closed.getNow(null)).hasMessage("no buffer space");
        assertThat(blocks.refCnt()).isZero();
        assertThat(released).isTrue();
    }
}
