package io.dovetail.sim;

import io.dovetail.api.Endpoint;
import io.dovetail.api.net.Loop;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Set;

/** A process with one event loop on a virtual clock, and the state of the network around it. */
public final class SimProcess implements Loop {
    /** While set, nothing gets in or out. What was sent arrives afterwards, as TCP sends it again. */
    boolean isCutOff;

    /** While set, a connection goes silent for good at the first large packet, as on a path with a wrong MTU. */
    boolean losesLargePackets;

    /** Processes to which it has no route, as with {@link #isCutOff}. */
    final Set<SimProcess> cutFrom = new LinkedHashSet<>();

    /** While set, every worker refuses its new connections for their key. */
    boolean hasOldSecret;

    /** While set, what it sends arrives whole and without delay, so that only timeouts take time. */
    public boolean sendsInstantly;

    int extraLatencyMillis;
    int bitsToFlip;

    /** Every address that it has tried to connect to. */
    final Set<Endpoint> dialled = new LinkedHashSet<>();

    private final Clock clock;
    private final Deque<Runnable> overdue = new ArrayDeque<>();
    private boolean frozen;
    private boolean dead;
    private long windDownMillis;
    private long timersEndAt = Long.MAX_VALUE;

    public SimProcess(Clock clock) {
        this.clock = clock;
    }

    @Override
    public void execute(Runnable task) {
        clock.after(0, () -> runUnlessFrozen(task));
    }

    @Override
    public boolean tryExecute(Runnable task) {
        execute(task);
        return true;
    }

    @Override
    public Runnable schedule(long delayMillis, Runnable task) {
        boolean[] cancelled = {false};
        clock.after(
                delayMillis,
                () -> runUnlessFrozen(() -> {
                    if (!cancelled[0] && clock.now() < timersEndAt) {
                        task.run();
                    }
                }));
        return () -> cancelled[0] = true;
    }

    @Override
    public long millis() {
        return clock.now();
    }

    void runUnlessFrozen(Runnable task) {
        if (frozen) {
            overdue.add(task);
        } else {
            task.run();
        }
    }

    void freeze() {
        frozen = !dead;
    }

    void thaw() {
        frozen = false;
        while (!frozen && !overdue.isEmpty()) {
            overdue.remove().run();
        }
    }

    boolean isFrozen() {
        return frozen;
    }

    /**
     * A dead process can reach nobody, but its code runs on for a while. It shares the buffer pool with the other
     * processes, so it must release its buffers before theirs can be counted.
     */
    void die(long windDownMillis) {
        dead = true;
        this.windDownMillis = windDownMillis;
        onConnecting();
        thaw();
    }

    /** Extends the wind-down, since a dead worker that starts its next transfer needs time to abandon that one too. */
    void onConnecting() {
        if (dead) {
            timersEndAt = clock.now() + windDownMillis;
        }
    }

    boolean isDead() {
        return dead;
    }

    boolean reaches(SimProcess other) {
        return !isCutOff && !other.isCutOff && !cutFrom.contains(other) && !other.cutFrom.contains(this);
    }
}
