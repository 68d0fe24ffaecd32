package io.dovetail.api.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.dovetail.api.Endpoint;
import io.dovetail.api.net.SocketNetwork;
import io.dovetail.api.testkit.NoLeaks;
import io.dovetail.api.wire.SessionMessages.Done;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.unix.IntegerUnixChannelOption;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Tests what depends on a real socket, and on the way in which the product sets up its channels. */
@ExtendWith(NoLeaks.class)
class FramedSocketTest implements FramedChannel.Listener {
    private final SocketNetwork network = new SocketNetwork("test");
    private final BlockingQueue<Object> received = new LinkedBlockingQueue<>();
    private final byte[] blocks = new byte[Protocol.MAX_BLOCKS_BYTES];
    private Channel channel;
    private Socket peer;

    @BeforeEach
    void connect() throws Exception {
        new Random(1).nextBytes(blocks);
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
            channel = network.connect(
                            Endpoint.of("127.0.0.1", server.getLocalPort()),
                            new FramedChannel(network.loop(), 60_000, this))
                    .sync()
                    .channel();
            peer = server.accept();
        }
        send(Protocol.greeting());
        send(Protocol.blocksHeader(1, blocks.length));
        peer.getOutputStream().write(blocks, 0, 100);
        assertThat(received.take()).isEqualTo("header");
    }

    @AfterEach
    void close() throws IOException {
        network.close();
        peer.close();
    }

    private void send(ByteBuf bytes) throws IOException {
        peer.getOutputStream().write(ByteBufUtil.getBytes(bytes));
        bytes.release();
    }

    @Test
    void blocksAreReadStraightIntoTheirFrame() throws Exception {
        List<Integer> capacities = new CopyOnWriteArrayList<>();
        channel.eventLoop()
                .submit(() -> channel.pipeline().addFirst(new ChannelInboundHandlerAdapter() {
                    @Override
                    public void channelRead(ChannelHandlerContext context, Object bytes) {
                        capacities.add(((ByteBuf) bytes).capacity());
                        context.fireChannelRead(bytes);
                    }
                }))
                .get();

        peer.getOutputStream().write(blocks, 100, blocks.length - 100);

        assertThat(received.take()).isEqualTo(blocks);
        assertThat(capacities.get(0)).as("all that the frame lacks").isGreaterThanOrEqualTo(blocks.length - 100);
    }

    @Test
    void theLowWaterMarkHoldsBackNeitherAFramesEndNorTheNextMessage() throws Exception {
        assumeTrue(Epoll.isAvailable());
        ChannelOption<Integer> lowWaterMark = new IntegerUnixChannelOption("SO_RCVLOWAT", 1, 18);
        // The mark is lifted each second, and set again by the next read.
        int[] sent = {100};
        await().until(() -> {
            boolean isSet = channel.config().getOption(lowWaterMark) > 1;
            peer.getOutputStream().write(blocks[sent[0]++]);
            return isSet;
        });

        peer.getOutputStream().write(blocks, sent[0], blocks.length - sent[0]);
        assertThat(received.take()).isEqualTo(blocks);

        assertThat(channel.eventLoop()
                        .submit(() -> channel.config().getOption(lowWaterMark))
                        .get())
                .isEqualTo(1);
        send(Protocol.encode(1, new Done()));
        assertThat(received.take()).isEqualTo(new Done());
    }

    @Override
    public void onMessage(int stream, Message message) {
        received.add(message);
    }

    @Override
    public boolean admitBlocks(int stream, int length) {
        return received.add("header");
    }

    @Override
    public void onBlocks(int stream, ByteBuf frame) {
        received.add(ByteBufUtil.getBytes(frame));
        frame.release();
    }

    @Override
    public void onClosed(Throwable cause) {
        received.add(cause);
    }
}
