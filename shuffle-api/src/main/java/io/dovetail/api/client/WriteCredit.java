package io.dovetail.api.client;

import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.Protocol;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.WriteMessages.Reserve;
import io.netty.buffer.ByteBuf;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Sends a replica's frames as its worker grants credit, and frees those that are unsent at {@link #close}. Requesting
 * credit costs a round trip, which wakes both sides and would halve the speed on a long link. So once the producer has
 * had to wait or has filled a large frame, each sent frame requests credit for the next, until some credit expires
 * unused. Confined to the client's loop.
 */
final class WriteCredit {
    /** Unused credit is returned after this time, since it holds worker memory that other writers may need. */
    static final long KEEP_MILLIS = 10;

    /** A frame of this size is seldom the last of its spill. */
    static final int LARGE_FRAME_BYTES = 384 * 1024;

    /** The replica's write stream. */
    interface Output {
        void send(Message message);

        /** Takes over the frame's reference. */
        void sendFrame(ByteBuf frame);

        boolean producerWaits();
    }

    private record UnusedCredit(int bytes, long expiresAt) {}

    private final Loop loop;
    private final Output output;
    private final Deque<ByteBuf> waiting = new ArrayDeque<>();
    private final Deque<Integer> requested = new ArrayDeque<>();
    private final Deque<UnusedCredit> unused = new ArrayDeque<>();
    private Runnable cancelExpiry = () -> {};
    private boolean requestsAhead;

    WriteCredit(Loop loop, Output output) {
        this.loop = loop;
        this.output = output;
    }

    /** Takes over the frame's reference. */
    void offer(ByteBuf frame) {
        requestsAhead |= output.producerWaits() || frame.readableBytes() >= LARGE_FRAME_BYTES;
        waiting.add(frame);
        if (requested.size() + unused.size() < waiting.size()) {
            request(frame.readableBytes());
        }
        sendWaitingFrames();
    }

    void onCredit(Credit credit) throws ProtocolException {
        if (requested.isEmpty() || requested.getFirst() != credit.bytes()) {
            throw new ProtocolException("the worker sent an unexpected Credit");
        }
        unused.add(new UnusedCredit(requested.removeFirst(), loop.millis() + KEEP_MILLIS));
        sendWaitingFrames();
    }

    boolean hasSentAll() {
        return waiting.isEmpty();
    }

    private void sendWaitingFrames() {
        while (!unused.isEmpty() && !waiting.isEmpty()) {
            int creditBytes = unused.removeFirst().bytes;
            int length = waiting.getFirst().readableBytes();
            if (length > creditBytes) {
                // Credit that is too small goes back, or such remnants of many writers could fill the worker's memory.
                output.send(new Credit(creditBytes));
                if (requested.size() + unused.size() < waiting.size()) {
                    request(length);
                }
            } else {
                int likelyNext = Math.min(waiting.getFirst().capacity(), Protocol.MAX_BLOCKS_BYTES);
                output.sendFrame(waiting.removeFirst());
                if (requestsAhead) {
                    request(likelyNext);
                }
            }
        }
        cancelExpiry.run();
        cancelExpiry = unused.isEmpty()
                ? () -> {}
                : loop.schedule(Math.max(0, unused.getFirst().expiresAt - loop.millis()), this::returnUnused);
    }

    private void request(int bytes) {
        requested.add(bytes);
        output.send(new Reserve(bytes));
    }

    private void returnUnused() {
        requestsAhead = false;
        while (!unused.isEmpty()) {
            output.send(new Credit(unused.removeFirst().bytes));
        }
    }

    /** Called when the stream has ended, which also voids its credit. */
    void close() {
        cancelExpiry.run();
        unused.clear();
        waiting.forEach(ByteBuf::release);
        waiting.clear();
    }
}
