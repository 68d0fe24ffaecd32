package io.dovetail.api.net;

/**
 * Repeats a task on a loop until stopped. Deadlines that count ticks do not run while this process is paused, so a
 * long garbage collection or a frozen machine is not blamed on the peer.
 */
public final class Ticker {
    private final Loop loop;
    private final long periodMillis;
    private final Runnable task;
    private Runnable cancel = () -> {};
    private boolean stopped;

    public Ticker(Loop loop, long periodMillis, Runnable task) {
        this.loop = loop;
        this.periodMillis = periodMillis;
        this.task = task;
    }

    /** Call once, on the loop. */
    public void start() {
        cancel = loop.schedule(periodMillis, () -> {
            if (!stopped) {
                start();
                task.run();
            }
        });
    }

    /** Call on the loop. */
    public void stop() {
        stopped = true;
        cancel.run();
    }
}
