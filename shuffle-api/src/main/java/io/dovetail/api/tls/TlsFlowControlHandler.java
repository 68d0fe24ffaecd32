package io.dovetail.api.tls;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.UnaryOperator;

/**
 * Passes buffers (not file regions) to Netty's TLS handler no faster than the socket takes its output. That handler
 * would otherwise encrypt all writes at once, and so duplicate for each replica the frames that memory budgets count
 * once. This handler frees the buffers that it queues, and is confined to the channel's loop.
 */
public final class TlsFlowControlHandler extends ChannelDuplexHandler {
    static final int MAX_UNSENT_BYTES = 128 * 1024;

    private record Write(ByteBuf bytes, ChannelPromise promise) {}

    private final UnaryOperator<IOException> explain;
    private final Deque<Write> waiting = new ArrayDeque<>();
    private int unsentBytes;
    private boolean flushScheduled;

    TlsFlowControlHandler(UnaryOperator<IOException> explain) {
        this.explain = explain;
    }

    /** Adds TLS. Handlers that are added later see plain text, and failures as {@code explain} translates them. */
    public static void addTo(ChannelPipeline pipeline, SslHandler tls, UnaryOperator<IOException> explain) {
        // Every connection has its own timeout for a silent peer.
        tls.setHandshakeTimeoutMillis(0);
        // Joining writes into whole records would copy every frame of blocks behind its header.
        tls.setWrapDataSize(0);
        pipeline.addLast(tls, new TlsFlowControlHandler(explain));
    }

    @Override
    public void write(ChannelHandlerContext context, Object bytes, ChannelPromise promise) {
        waiting.add(new Write((ByteBuf) bytes, promise));
    }

    @Override
    public void flush(ChannelHandlerContext context) {
        while (!waiting.isEmpty() && unsentBytes < MAX_UNSENT_BYTES) {
            Write next = waiting.getFirst();
            int length = Math.min(next.bytes.readableBytes(), MAX_UNSENT_BYTES - unsentBytes);
            // This must be a slice: replicas share a frame, and Netty may append to a buffer with spare capacity.
            ByteBuf piece = next.bytes.readRetainedSlice(length);
            boolean isLast = !next.bytes.isReadable();
            if (isLast) {
                waiting.removeFirst().bytes.release();
            }
            unsentBytes += length;
            context.write(piece).addListener(done -> {
                unsentBytes -= length;
                if (!done.isSuccess()) {
                    fail(done.cause());
                    next.promise.tryFailure(explainFailure(done.cause()));
                } else if (isLast) {
                    next.promise.trySuccess();
                }
                scheduleFlush(context);
            });
        }
        context.flush();
    }

    /** Flushes from a later task, so that the loop's other connections are not starved. */
    private void scheduleFlush(ChannelHandlerContext context) {
        if (!flushScheduled && !waiting.isEmpty()) {
            flushScheduled = true;
            context.executor().execute(() -> {
                flushScheduled = false;
                flush(context);
            });
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.fireExceptionCaught(explainFailure(cause));
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        fail(new ClosedChannelException());
    }

    private void fail(Throwable cause) {
        while (!waiting.isEmpty()) {
            Write dropped = waiting.removeFirst();
            dropped.bytes.release();
            dropped.promise.tryFailure(explainFailure(cause));
        }
    }

    private Throwable explainFailure(Throwable failure) {
        Throwable cause = failure instanceof DecoderException ? failure.getCause() : failure;
        return cause instanceof IOException io ? explain.apply(io) : failure;
    }
}
