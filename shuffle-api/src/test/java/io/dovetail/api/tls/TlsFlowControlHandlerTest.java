package io.dovetail.api.tls;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.embedded.EmbeddedChannel;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TlsFlowControlHandlerTest {
    private static final int LIMIT = TlsFlowControlHandler.MAX_UNSENT_BYTES;

    private final ByteArrayOutputStream taken = new ByteArrayOutputStream();
    private final Deque<ChannelPromise> unsent = new ArrayDeque<>();
    private final EmbeddedChannel channel = new EmbeddedChannel(
            new ChannelOutboundHandlerAdapter() {
                @Override
                public void write(ChannelHandlerContext context, Object bytes, ChannelPromise promise) {
                    taken.writeBytes(ByteBufUtil.getBytes((ByteBuf) bytes));
                    ((ByteBuf) bytes).release();
                    unsent.add(promise);
                }
            },
            new TlsFlowControlHandler(failure -> new IOException("explained")));

    @Test
    void aSlowSocketGetsAllBytesInOrderWithinTheLimit() {
        byte[] content = new byte[3 * LIMIT + 100];
        new Random(1).nextBytes(content);
        ByteBuf large = Unpooled.copiedBuffer(content, 0, 3 * LIMIT);
        ChannelFuture first = channel.write(large);
        ChannelFuture second = channel.writeAndFlush(Unpooled.copiedBuffer(content, 3 * LIMIT, 100));

        for (int sent = 0; sent < 3; sent++) {
            assertThat(taken.size()).isEqualTo((sent + 1) * LIMIT);
            assertThat(first.isDone()).isFalse();
            unsent.remove().setSuccess();
            channel.runPendingTasks();
        }
        unsent.remove().setSuccess();

        assertThat(taken.toByteArray()).isEqualTo(content);
        assertThat(first.isSuccess() && second.isSuccess()).isTrue();
        assertThat(large.refCnt()).isZero();
    }

    @Test
    void aFailureReachesEveryWriteAndFreesItsBuffer() {
        ByteBuf large = Unpooled.wrappedBuffer(new byte[2 * LIMIT]);
        ChannelFuture first = channel.write(large);
        ChannelFuture second = channel.writeAndFlush(Unpooled.wrappedBuffer(new byte[1]));

        unsent.remove().setFailure(new IOException("raw"));

        assertThat(first.cause()).hasMessage("explained");
        assertThat(second.cause()).hasMessage("explained");
        assertThat(large.refCnt()).isZero();
    }

    @Test
    void closingFreesQueuedBuffers() {
        ByteBuf large = Unpooled.wrappedBuffer(new byte[2 * LIMIT]);
        ChannelFuture written = channel.writeAndFlush(large);

        channel.close();
        channel.runPendingTasks();

        assertThat(written.cause()).isNotNull();
        assertThat(large.refCnt()).isZero();
    }
}
