package io.dovetail.worker.http;

import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Limits the open connections and the bytes of unread responses. At a limit it closes the oldest connection that waits
 * for its client, so stalled clients cannot keep out a health check. For the event loop only.
 */
final class HttpConnections {
    private static final long MAX_UNSENT_BYTES = 8 << 20;

    private final int limit;
    private final Set<TrackedConnection> open = new LinkedHashSet<>();

    HttpConnections(int limit) {
        this.limit = limit;
    }

    /** Returns the handler that belongs after the HTTP codec, or nothing if every connection awaits its response. */
    Optional<ChannelHandler> admit(Channel channel) {
        if (open.size() >= limit && !closeOldest(connection -> !connection.awaitsAnswer)) {
            return Optional.empty();
        }
        TrackedConnection connection = new TrackedConnection(channel);
        open.add(connection);
        channel.closeFuture().addListener(closed -> open.remove(connection));
        return Optional.of(connection);
    }

    private boolean closeOldest(Predicate<TrackedConnection> among) {
        Optional<TrackedConnection> oldest = open.stream().filter(among).findFirst();
        oldest.ifPresent(connection -> {
            open.remove(connection);
            // This bypasses the TLS handler, which would wait for the client to read its close_notify.
            connection.channel.unsafe().close(connection.channel.voidPromise());
        });
        return oldest.isPresent();
    }

    private void freeUnsentBytes(int bytes) {
        boolean mayFreeMore = true;
        while (mayFreeMore
                && open.stream().mapToLong(connection -> connection.unsentBytes).sum() + bytes > MAX_UNSENT_BYTES) {
            mayFreeMore = closeOldest(connection -> connection.unsentBytes > 0);
        }
    }

    private final class TrackedConnection extends ChannelDuplexHandler {
        final Channel channel;
        boolean awaitsAnswer;
        boolean answered;
        int unsentBytes;

        TrackedConnection(Channel channel) {
            this.channel = channel;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object part) {
            awaitsAnswer |= part instanceof LastHttpContent && !answered;
            context.fireChannelRead(part);
        }

        @Override
        public void write(ChannelHandlerContext context, Object part, ChannelPromise promise) {
            if (part instanceof FullHttpResponse response && response.status().code() >= 200) {
                freeUnsentBytes(response.content().readableBytes());
                awaitsAnswer = false;
                answered = true;
                unsentBytes = response.content().readableBytes();
                promise.addListener(sent -> unsentBytes = 0);
            }
            context.write(part, promise);
        }
    }
}
