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
 * Sends a copy's frames as its worker has room for them. Asking for a frame's credit costs a round trip in which the
 * frame only takes up memory, which would halve the speed on a long link. So once the producer has had to wait, each
 * frame that leaves asks for its successor's credit, until some goes unused and is given back. For the loop only.
 */
final class WriteCredit {
    /** Credit is the worker's memory, which other writers may be waiting for. */
    static final long KEEP_MILLIS = 10;

    /** The stream to the worker, and the writer behind it. */
    interface Output {
        void send(Message message);

        /** Takes over the frame's reference. */
        void sendFrame(ByteBuf frame);

        boolean producerWaits();
    }

    /** Credit with no frame to use it. */
    private record Spare(int bytes, long expiresAt) {}

    private final Loop loop;
    private final Output outlet;
    private final Deque<ByteBuf> waiting = new ArrayDeque<>();
    private final Deque<Integer> asked = new ArrayDeque<>();
    private final Deque<Spare> spare = new ArrayDeque<>();
    private Runnable cancelExpiry = () -> {};
    private boolean asksAhead;

    WriteCredit(Loop loop, Output outlet) {
        this.loop = loop;
        this.outlet = outlet;
    }

    /** Takes over the frame's reference. */
    void offer(ByteBuf frame) {
        asksAhead |= outlet.producerWaits();
        waiting.add(frame);
        if (asked.size() + spare.size() < waiting.size()) {
            ask(frame.readableBytes());
        }
        spend();
    }

    void onCredit(Credit credit) throws ProtocolException {
        if (asked.isEmpty() || asked.getFirst() != credit.bytes()) {
            throw new ProtocolException("the worker sent an unexpected Credit");
        }
        spare.add(new Spare(asked.removeFirst(), loop.millis() + KEEP_MILLIS));
        spend();
    }

    boolean hasSentAll() {
        return waiting.isEmpty();
    }

    private void spend() {
        while (!spare.isEmpty() && !waiting.isEmpty()) {
            int metadataLimiter = spare.removeFirst().bytes;
            int length = waiting.getFirst().readableBytes();
            if (length > metadataLimiter) {
                // Held until more came, such remnants of many writers could take all of the worker's memory.
                outlet.send(new Credit(metadataLimiter));
                if (asked.size() + spare.size() < waiting.size()) {
                    ask(length);
                }
            } else {
                send(waiting.removeFirst());
            }
        }
        cancelExpiry.run();
        cancelExpiry = spare.isEmpty()
                ? () -> {}
                : loop.schedule(Math.max(0, spare.getFirst().expiresAt - loop.millis()), this::giveBack);
    }

    private void send(ByteBuf frame) {
        int likelyNext = Math.min(frame.capacity(), Protocol.MAX_BLOCKS_BYTES);
        outlet.sendFrame(frame);
        if (asksAhead) {
            ask(likelyNext);
        }
    }

    private void ask(int bytes) {
        asked.add(bytes);
        outlet.send(new Reserve(bytes));
    }

    private void giveBack() {
        asksAhead = false;
        while (!spare.isEmpty()) {
            outlet.send(new Credit(spare.removeFirst().bytes));
        }
    }

    /** For a stream that has ended, and with it all credit. */
    void close() {
        cancelExpiry.run();
        spare.clear();
        waiting.forEach(ByteBuf::release);
        waiting.clear();
    }
}
