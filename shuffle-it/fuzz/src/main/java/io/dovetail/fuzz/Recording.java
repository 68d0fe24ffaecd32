package io.dovetail.fuzz;

import io.dovetail.api.wire.Protocol;
import io.dovetail.sim.Clock;
import io.dovetail.sim.rig.Frame;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Records what one side of a real conversation sent after the handshake, and when, as the steps of a seed. */
final class Recording implements Predicate<Frame> {
    private final Clock clock;
    private final List<Step> steps = new ArrayList<>();
    private long time;

    Recording(Clock clock) {
        this.clock = clock;
        this.time = clock.now();
    }

    @Override
    public boolean test(Frame frame) {
        int tenths = (int) ((clock.now() - time + 99) / 100);
        if (frame.stream() != Protocol.CONNECTION_STREAM) {
            if (tenths > 0) {
                steps.add(Step.of(Step.WAIT, tenths));
                time += 100L * tenths;
            }
            steps.add(Step.of(frame));
        }
        return true;
    }

    List<Step> steps() {
        return List.copyOf(steps);
    }
}
