package io.dovetail.api.net;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.net.InetAddresses;
import com.google.common.primitives.Ints;
import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.tls.ClientTls;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.Security;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Real sockets and name lookups, on one event loop of its own. */
public final class SocketNetwork implements Network {
    private static final int DEFAULT_NAME_CACHE_SECONDS = 30;
    private static final int MAX_NAME_CACHE_SECONDS = 60;

    private final EventLoopGroup group;
    private final Loop loop;
    private final ExecutorService resolver;
    private final ClientTls tls;
    private final Runnable stopWatching;

    public SocketNetwork(String name) {
        this(name, ClientTls.OFF);
    }

    public SocketNetwork(String name, ClientTls tls) {
        this.tls = tls;
        stopWatching = tls.watch();
        group = Transport.newGroup(name, 1);
        loop = Loop.of(group.next());
        resolver = Executors.newCachedThreadPool(new DefaultThreadFactory(name + "-resolver", true));
    }

    @Override
    public Loop loop() {
        return loop;
    }

    @Override
    public ChannelFuture connect(Endpoint endpoint, ChannelHandler handler) {
        return new Bootstrap()
                .group(group)
                .channel(Transport.clientChannel())
                .option(ChannelOption.ALLOCATOR, Transport.BUFFERS)
                .option(ChannelOption.TCP_NODELAY, true)
                .disableResolver()
                .handler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        tls.addTo(channel.pipeline(), endpoint);
                        channel.pipeline().addLast(handler);
                    }
                })
                .connect(endpoint.socketAddress());
    }

    @Override
    public CompletableFuture<List<Endpoint>> resolve(WorkerAddress address) {
        return CompletableFuture.supplyAsync(() -> lookUp(address), resolver).whenCompleteAsync((all, e) -> {}, loop);
    }

    /** Returns the JVM's DNS cache time, but at most {@link #MAX_NAME_CACHE_SECONDS}, even if it caches for ever. */
    @Override
    public long nameCacheMillis() {
        // The JDK reads these two properties, in this order.
        Integer securityTtl = Ints.tryParse(Strings.nullToEmpty(Security.getProperty("networkaddress.cache.ttl")));
        Integer systemTtl = Ints.tryParse(System.getProperty("sun.net.inetaddr.ttl", ""));
        int seconds = securityTtl != null ? securityTtl : requireNonNullElse(systemTtl, DEFAULT_NAME_CACHE_SECONDS);
        return 1000L * (seconds < 0 ? MAX_NAME_CACHE_SECONDS : Math.min(seconds, MAX_NAME_CACHE_SECONDS));
    }

    private static List<Endpoint> lookUp(WorkerAddress address) {
        try {
            return Arrays.stream(InetAddress.getAllByName(address.host()))
                    .map(ip -> new Endpoint(address.host(), InetAddresses.toAddrString(ip), address.port()))
                    .toList();
        } catch (UnknownHostException e) {
            throw new CompletionException(new UnknownHostException("the name does not resolve"));
        }
    }

    @Override
    public void close() {
        stopWatching.run();
        Transport.shutDown(group);
        resolver.shutdownNow();
    }
}
