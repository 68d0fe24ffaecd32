package io.dovetail.api.net;

import com.google.common.net.InetAddresses;
import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Real sockets and name lookups, on one event loop of its own. */
public final class SocketNetwork implements Network {
    private final EventLoopGroup group;
    private final Loop loop;
    private final ExecutorService resolver;

    public SocketNetwork(String name) {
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
                .handler(handler)
                .connect(endpoint.socketAddress());
    }

    @Override
    public CompletableFuture<List<Endpoint>> resolve(WorkerAddress address) {
        return CompletableFuture.supplyAsync(() -> lookUp(address), resolver).whenCompleteAsync((all, e) -> {}, loop);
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
        Transport.shutDown(group);
        resolver.shutdownNow();
    }
}
