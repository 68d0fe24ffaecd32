package io.dovetail.worker.http;

import com.google.common.base.Throwables;
import io.dovetail.api.Threads;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.tls.ServerTls;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerExpectContinueHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;

/** Serves routes over HTTP/1.1, on threads of its own so that no client can slow the data port. */
public final class HttpServer implements AutoCloseable {
    static final int MAX_CONNECTIONS = 256;

    private static final int HANDLER_THREADS = 4;
    private static final Duration CONNECTION_TIME_LIMIT = Duration.ofSeconds(30);

    private final EventLoopGroup eventLoop = new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory("dovetail-http", true), NioIoHandler.newFactory());
    private final ExecutorService handlers = Threads.newPool("dovetail-http-handler", HANDLER_THREADS, MAX_CONNECTIONS);
    private final int port;

    /** Listens on the address, where port 0 means any free port. Throws if it is in use or is not this host's. */
    public static HttpServer start(InetSocketAddress address, List<Route> routes, Keys keys, ServerTls tls)
            throws IOException {
        return start(address, routes, keys, tls, CONNECTION_TIME_LIMIT);
    }

    static HttpServer start(InetSocketAddress address, List<Route> routes, Keys keys, ServerTls tls, Duration timeLimit)
            throws IOException {
        return new HttpServer(address, routes, keys, tls, timeLimit);
    }

    private HttpServer(InetSocketAddress address, List<Route> routes, Keys keys, ServerTls tls, Duration timeLimit)
            throws IOException {
        HttpAuthenticator authenticator = new HttpAuthenticator(keys, InstantSource.system());
        Router router = new Router(List.copyOf(routes), authenticator, new CrossOriginGuard(keys.isEnabled(), address));
        HttpConnections connections = new HttpConnections(MAX_CONNECTIONS);
        HttpDecoderConfig limits = new HttpDecoderConfig()
                .setMaxInitialLineLength(HttpConnectionHandler.MAX_LINE_BYTES)
                .setMaxHeaderSize(HttpConnectionHandler.MAX_HEADER_BYTES);

        ChannelFuture bound = new ServerBootstrap()
                .group(eventLoop)
                .channel(NioServerSocketChannel.class)
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.ALLOW_HALF_CLOSURE, true)
                .childHandler(new ChannelInitializer<SocketChannel>() {
                    @Override
                    protected void initChannel(SocketChannel channel) {
                        Optional<ChannelHandler> tracker = connections.admit(channel);
                        if (tracker.isEmpty()) {
                            channel.close();
                            return;
                        }
                        HttpConnectionHandler handler = new HttpConnectionHandler(router, handlers, timeLimit);
                        tls.addToHttpPort(channel.pipeline());
                        channel.pipeline()
                                .addLast(new HttpServerCodec(limits), tracker.get())
                                .addLast(new HttpServerExpectContinueHandler())
                                .addLast(handler.newAggregator(), handler);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            close();
            Throwables.throwIfInstanceOf(bound.cause(), IOException.class);
            throw new IOException("Cannot listen on " + address + ": " + bound.cause(), bound.cause());
        }
        port = ((InetSocketAddress) bound.channel().localAddress()).getPort();
    }

    public int port() {
        return port;
    }

    /** Closes every connection, and returns once the port is free. May be called twice. */
    @Override
    public void close() {

        // Handlers are not interrupted, since that would close any file channel that they are reading.
        handlers.shutdown();
        eventLoop.shutdownGracefully(0, 5, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
