package io.dovetail.worker.server;

import io.dovetail.api.net.Loop;
import io.dovetail.api.net.Transport;
import io.dovetail.worker.tls.ServerTls;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Listens on the data port, and owns the event loops of its connections. */
public final class DataServer implements AutoCloseable {
    private final EventLoopGroup loops;
    private final int port;

    private DataServer(EventLoopGroup loops, int port) {
        this.loops = loops;
        this.port = port;
    }

    public static DataServer start(InetSocketAddress address, RequestDispatcher dispatcher, ServerTls tls)
            throws IOException {
        int threads = Math.max(1, Math.min(16, Runtime.getRuntime().availableProcessors()));
        EventLoopGroup loops = Transport.newGroup("dovetail-data", threads);
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(Transport.serverChannel())
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.ALLOCATOR, Transport.BUFFERS)
                .childOption(ChannelOption.TCP_NODELAY, true)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        String peer = String.valueOf(channel.remoteAddress());
                        tls.addToDataPort(channel.pipeline());
                        channel.pipeline().addLast(dispatcher.accept(Loop.of(channel.eventLoop()), peer));
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            Transport.shutDown(loops);
            throw new IOException(bound.cause().getMessage(), bound.cause());
        }
        return new DataServer(loops, ((InetSocketAddress) bound.channel().localAddress()).getPort());
    }

    public int port() {
        return port;
    }

    @Override
    public void close() {
        Transport.shutDown(loops);
    }
}
