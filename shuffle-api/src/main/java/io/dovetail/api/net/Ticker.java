package io.dovetail.api.net;

/**
 * Repeats a task on a loop, to which it is confined. Timeouts that count ticks stand still while this process is
 * paused, so a long garbage collection or a frozen machine is not blamed on the peer.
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

    /** Must be called only once. */
    public void start() {
        cancel = loop.schedule(periodMillis, () -> {
            if (!stopped) {
                start();
                task.run();
            }
        });
    }

    public void stop() {
        stopped = true;
        cancel.run();
    }
}
