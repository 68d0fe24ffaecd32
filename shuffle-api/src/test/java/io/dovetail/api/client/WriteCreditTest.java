package io.dovetail.api.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.Message;
import io.dovetail.api.wire.SessionMessages.Credit;
import io.dovetail.api.wire.WriteMessages.Reserve;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The test plays the loop, the writer, and a worker that grants all requested credit in each round trip. */
class WriteCreditTest implements WriteCredit.Output, Loop {
    private static final int FRAME = 1000;

    private final WriteCredit credit = new WriteCredit(this, this);
    private final Deque<Integer> asked = new ArrayDeque<>();
    private final Deque<Integer> granted = new ArrayDeque<>();
    private final List<Integer> sent = new ArrayList<>();
    private final Map<Runnable, Long> timers = new HashMap<>();
    private long now;
    private boolean producerWaits;

    @Test
    void aProducerThatHasWaitedSendsAWholeWindowInEachRoundTrip() throws ProtocolException {
        producerWaits = true;
        offer(16);
        roundTrip();
        // Grants come in bursts, and a producer with memory for several frames waits only at the last.
        producerWaits = false;

        for (int trips = 2; trips <= 5; trips++) {
            roundTrip();
            offer(16);
            assertThat(sent).hasSize(16 * trips);
            assertThat(asked).as("no more ahead than the window").hasSize(16);
        }
    }

    @Test
    void aProducerThatDoesNotWaitAsksOnlyForFramesThatItHas() throws ProtocolException {
        offer(3);
        roundTrip();

        assertThat(sent).hasSize(3);
        assertThat(asked).isEmpty();
        assertThat(granted).isEmpty();
    }

    @Test
    void aLargeFrameAsksAheadSoThatTheNextLeavesAtOnce() throws ProtocolException {
        credit.offer(Unpooled.wrappedBuffer(new byte[WriteCredit.LARGE_FRAME_BYTES]));
        roundTrip();
        roundTrip();

        offer(1);

        assertThat(sent).hasSize(2);
    }

    @Test
    void unusedCreditIsReturnedOnExpiryAndRequestingAheadStops() throws ProtocolException {
        producerWaits = true;
        offer(4);
        roundTrip();
        roundTrip();
        producerWaits = false;
        advance(WriteCredit.KEEP_MILLIS - 1);
        offer(1);
        assertThat(granted).hasSize(3);

        advance(1);

        assertThat(granted).isEmpty();
        offer(1);
        roundTrip();
        assertThat(asked).isEmpty();
        assertThatThrownBy(() -> credit.onCredit(new Credit(FRAME))).isInstanceOf(ProtocolException.class);
    }

    @Test
    void framesOfAnySizesLeaveInOrderAndNoCreditIsHeldWhileOneWaits() throws ProtocolException {
        Random random = new Random(1);
        List<Integer> offered = new ArrayList<>();
        for (int step = 0; step < 5_000; step++) {
            producerWaits = random.nextBoolean();
            if (random.nextInt(3) == 0 && offered.size() < sent.size() + 16) {
                offered.add(1 + random.nextInt(FRAME));
                credit.offer(Unpooled.wrappedBuffer(new byte[offered.get(offered.size() - 1)]));
            } else if (!asked.isEmpty()) {
                grant();
            }
            assertThat(credit.hasSentAll() || (granted.isEmpty() && !asked.isEmpty()))
                    .isTrue();
        }
        for (int trips = 0; trips < 17; trips++) {
            roundTrip();
        }

        assertThat(sent).isEqualTo(offered).hasSizeGreaterThan(500);
    }

    private void offer(int frames) {
        for (int i = 0; i < frames; i++) {
            credit.offer(Unpooled.buffer(FRAME).writeZero(FRAME - i));
        }
    }

    private void advance(long millis) {
        now += millis;
        Map.copyOf(timers).forEach((task, dueAt) -> {
            if (dueAt <= now) {
                timers.remove(task);
                task.run();
            }
        });
    }

    private void roundTrip() throws ProtocolException {
        for (int left = asked.size(); left > 0; left--) {
            grant();
        }
    }

    private void grant() throws ProtocolException {
        granted.add(asked.removeFirst());
        credit.onCredit(new Credit(granted.getLast()));
    }

    @Override
    public void send(Message message) {
        if (message instanceof Reserve reserve) {
            asked.add(reserve.bytes());
        } else {
            assertThat(message).isEqualTo(new Credit(granted.removeFirst()));
        }
    }

    @Override
    public void sendFrame(ByteBuf frame) {
        assertThat(frame.readableBytes()).isLessThanOrEqualTo(granted.removeFirst());
        sent.add(frame.readableBytes());
        frame.release();
    }

    @Override
    public boolean producerWaits() {
        return producerWaits;
    }

    @Override
    public Runnable schedule(long delayMillis, Runnable task) {
        timers.put(task, now + delayMillis);
        return () -> timers.remove(task);
    }

    @Override
    public void execute(Runnable task) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean tryExecute(Runnable task) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long millis() {
        return now;
    }
}
