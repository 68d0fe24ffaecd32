package io.dovetail.fuzz;

import com.google.common.primitives.Bytes;
import io.dovetail.api.wire.DrainMessages.WorkerStateChanged;
import io.dovetail.api.wire.Message;
import io.dovetail.sim.Clock;
import io.dovetail.sim.SimSocket;
import io.dovetail.sim.rig.Checks;
import io.dovetail.sim.rig.Frame;
import io.dovetail.sim.rig.Rig;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One part of a wire target's input: a byte of type, a byte of stream, and a body. Most types are those of frames. */
record Step(int type, int stream, byte[] body) {

    /** Lets {@code stream} tenths of a second pass. */
    static final int WAIT = 0xF0;
    /** The body is sent as it is, with no frame around it. */
    static final int RAW = 0xF1;
    /** The fuzzer's side stops reading. */
    static final int STALL = 0xF2;
    /** Goes on with a new connection, after a real handshake. */
    static final int CONNECT = 0xF3;
    /** Goes on with a new connection, on which the fuzzer makes the handshake. */
    static final int GREET = 0xF4;

    private static final int MAX_STEPS = 64;
    private static final long MAX_MILLIS = 70_000;

    static Step of(int type, int stream) {
        return new Step(type, stream, new byte[0]);
    }

    static Step of(int stream, Message message) {
        return of(Frame.of(stream, message));
    }

    static Step of(Frame frame) {
        return new Step(frame.type(), frame.stream(), frame.body());
    }

    static byte[] join(List<Step> steps) {
        return Inputs.join(steps.stream()
                .map(step -> Bytes.concat(new byte[] {(byte) step.type, (byte) step.stream}, step.body))
                .toList());
    }

    /**
     * Plays an input against one side, through its current socket. {@code reconnect} replaces that socket, with a real
     * handshake if it is given true.
     */
    static void play(byte[] input, Clock clock, Supplier<SimSocket> socket, Consumer<Boolean> reconnect) {
        for (byte[] part : Inputs.split(input, MAX_STEPS)) {
            if (part.length < 2) {
                continue;
            }
            Step step = new Step(part[0] & 0xFF, part[1] & 0xFF, Arrays.copyOfRange(part, 2, part.length));
            switch (step.type) {
                case WAIT -> clock.run(clock.now() < MAX_MILLIS ? 100L * step.stream : 0);
                case RAW -> socket.get().receive(step.body);
                case STALL -> socket.get().stall();
                case CONNECT, GREET -> reconnect.accept(step.type == CONNECT);
                default -> socket.get().receive(step.asksForLongWait() ? new byte[0] : step.encode());
            }
            clock.run(0);
            Allocation.endStep();
        }
    }

    /** A worker that restarts may ask to be waited for up to a day, which a target has no time for. */
    private boolean asksForLongWait() {
        return frame().decode().orElse(null) instanceof WorkerStateChanged announced
                && announced.waitMillis() > MAX_MILLIS;
    }

    private byte[] encode() {
        if (type == Frame.BLOCKS) {
            Inputs.sealBlocks(Unpooled.wrappedBuffer(body), Rig.EPOCH);
        } else {
            frame().decode().ifPresent(Step::checkRoundTrip);
        }
        return frame().encode();
    }

    private Frame frame() {
        return new Frame(type, stream, body);
    }

    private static void checkRoundTrip(Message message) {
        Frame once = Frame.of(1, message);
        Message again = once.decode().orElseThrow(() -> new AssertionError("Cannot read back " + message));
        Checks.check(
                again.equals(message)
                        || Arrays.equals(once.body(), Frame.of(1, again).body()),
                "A round trip changes it");
    }
}
