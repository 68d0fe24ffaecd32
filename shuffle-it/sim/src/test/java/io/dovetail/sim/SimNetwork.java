package io.dovetail.sim;

import com.google.common.net.InetAddresses;
import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.net.Loop;
import io.dovetail.api.net.Network;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.SessionMessages.ErrorResponse;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The addresses at which workers listen, the one name that resolves to them, and all connections. */
final class SimNetwork {
    static final String NAME = "workers";

    private record Listener(SimProcess process, Supplier<ChannelHandler> accept) {}

    private record Cached(long expiresAt, List<Endpoint> addresses) {}

    /** For how long a process keeps the answer to a name lookup, as the JDK does. */
    long nameCacheMillis;

    private final Clock clock;
    private final Map<Endpoint, Listener> listeners = new HashMap<>();
    private final Set<Endpoint> listed = new LinkedHashSet<>();
    private final Set<Endpoint> vanished = new HashSet<>();
    private final Map<String, Endpoint> otherNames = new HashMap<>();
    private final List<SimSocket> sockets = new ArrayList<>();
    private int hosts;

    SimNetwork(Clock clock) {
        this.clock = clock;
    }

    Endpoint newHost() {
        hosts++;
        return new Endpoint(NAME, "10.0." + hosts / 256 + "." + hosts % 256, WorkerAddress.DEFAULT_PORT);
    }

    /** What the operator would put in {@code dovetail.workers}. */
    List<WorkerAddress> seeds() {
        return listed.stream()
                .map(address -> new WorkerAddress(NAME, address.port()))
                .distinct()
                .toList();
    }

    void listen(Endpoint address, SimProcess process, Supplier<ChannelHandler> accept) {
        listeners.put(address, new Listener(process, accept));
        listed.add(address);
        vanished.remove(address);
    }

    List<Endpoint> listed() {
        return List.copyOf(listed);
    }

    /** Makes a listener reachable at a second address, which is not listed. */
    void forward(Endpoint from, Endpoint to) {
        listeners.put(from, listeners.get(to));
    }

    /** Makes the address's name resolve to it. */
    void addName(Endpoint address) {
        otherNames.put(address.name(), address);
    }

    private List<Endpoint> lookUp(WorkerAddress name) {
        if (name.host().equals(NAME)) {
            return listed.stream()
                    .filter(address -> address.port() == name.port())
                    .toList();
        }
        return InetAddresses.isInetAddress(name.host())
                ? List.of(Endpoint.of(name.host(), name.port()))
                : Stream.ofNullable(otherNames.get(name.host())).toList();
    }

    void unlist(Endpoint address) {
        listed.remove(address);
    }

    /** The host no longer even refuses connections. */
    void vanish(Endpoint address) {
        vanished.add(address);
    }

    List<SimSocket> socketsOf(SimProcess process) {
        sockets.removeIf(SimSocket::isClosed);
        return sockets.stream().filter(socket -> socket.belongsTo(process)).toList();
    }

    Network seenFrom(SimProcess process) {
        return new Network() {
            private final Map<WorkerAddress, Cached> cache = new HashMap<>();

            private List<Endpoint> lookUpWithCache(WorkerAddress name) {
                cache.values().removeIf(cached -> cached.expiresAt <= clock.now());
                return cache.computeIfAbsent(name, key -> new Cached(clock.now() + nameCacheMillis, lookUp(name)))
                        .addresses;
            }

            @Override
            public long nameCacheMillis() {
                return nameCacheMillis;
            }

            @Override
            public Loop loop() {
                return process;
            }

            @Override
            public ChannelFuture connect(Endpoint address, ChannelHandler handler) {
                process.onConnecting();
                process.dialled.add(address);
                SimSocket socket = open(process, handler);
                ChannelPromise connected = socket.newPromise();
                clock.after(clock.between(0, 2), () -> tryToAccept(process, socket, address, connected));
                return connected;
            }

            @Override
            public CompletableFuture<List<Endpoint>> resolve(WorkerAddress name) {
                CompletableFuture<List<Endpoint>> found = new CompletableFuture<>();
                process.schedule(clock.between(0, 3), () -> found.complete(lookUpWithCache(name)));
                return found;
            }

            @Override
            public void close() {}
        };
    }

    private SimSocket open(SimProcess process, ChannelHandler handler) {
        SimSocket socket = new SimSocket(clock, process, handler);
        sockets.add(socket);
        return socket;
    }

    private void tryToAccept(SimProcess client, SimSocket socket, Endpoint address, ChannelPromise connected) {
        if (socket.isClosed()) {
            return;
        }
        Listener listener = listeners.get(address);
        SimProcess server = listener.process;
        boolean isUnanswered = !client.reaches(server) || vanished.contains(address) || server.isFrozen();
        if (isUnanswered && !client.isDead()) {
            clock.after(SimSocket.RETRANSMIT_MILLIS, () -> tryToAccept(client, socket, address, connected));
        } else if (client.isDead() || server.isDead()) {
            client.execute(() -> connected.setFailure(new ConnectException("Connection refused")));
        } else {
            socket.join(open(server, client.hasOldSecret ? new KeyRefuser() : listener.accept.get()));
            client.execute(connected::setSuccess);
        }
    }

    /** Answers as a worker does to a client with a wrong secret. Simulated workers have no keys. */
    private static final class KeyRefuser extends ChannelInboundHandlerAdapter {
        @Override
        public void channelRead(ChannelHandlerContext context, Object bytes) {
            ((ByteBuf) bytes).release();
            ErrorResponse error = new ErrorResponse(Reason.BAD_KEY, "the name is unknown or the secret is wrong");
            context.writeAndFlush(Unpooled.wrappedBuffer(Protocol.greetAndRefuse(error)));
            context.close();
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            context.close();
        }
    }
}
