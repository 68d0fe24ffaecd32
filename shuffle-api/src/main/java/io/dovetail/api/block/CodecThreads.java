package io.dovetail.api.block;

import com.google.common.primitives.Ints;
import com.sun.management.OperatingSystemMXBean;
import io.dovetail.api.Threads;
import java.lang.management.ManagementFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;

/**
 * Threads that compress and decompress beside the tasks of a process, while it has idle cores. On a busy machine they
 * would only add hand-overs. Thread-safe.
 */
public final class CodecThreads implements AutoCloseable {
    /** A task cannot gather or consume blocks faster than this many threads process them. */
    private static final int MAX_THREADS = 8;

    private static final int MAX_QUEUED = 256;

    /** Linux counts CPU time in ticks of 10 ms, so a much shorter sample would be too coarse. */
    private static final long SAMPLE_MILLIS = 200;

    // The threads use up idle time themselves, so they stop only when hardly any is left.
    private static final double IDLE_CORES_TO_START = 0.5;
    private static final double IDLE_CORES_TO_CONTINUE = 0.15;

    private final ThreadPoolExecutor pool;
    private final DoubleSupplier idleCores;
    private final LongSupplier clock;
    private final AtomicLong sampledAt;
    private volatile boolean available;

    /** {@code idleCores} returns the average since its previous call, and {@code clock} returns milliseconds. */
    public CodecThreads(int threads, DoubleSupplier idleCores, LongSupplier clock) {
        this.idleCores = idleCores;
        this.clock = clock;
        this.sampledAt = new AtomicLong(clock.getAsLong());
        this.pool = Threads.newPool("dovetail-codec", threads, MAX_QUEUED);
        // A step that the pool drops is run by its own task; see WorkAhead.
        pool.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    }

    /** In a container, the JVM counts cores and load against the container's limits. */
    public static CodecThreads ofThisProcess() {
        int cores = Runtime.getRuntime().availableProcessors();
        DoubleSupplier idleCores = () -> {
            double load = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                    .getCpuLoad();
            return cores > 1 && load >= 0 ? cores * (1 - load) : 0;
        };
        return new CodecThreads(
                Ints.constrainToRange(cores - 1, 1, MAX_THREADS), idleCores, () -> System.nanoTime() / 1_000_000);
    }

    /** Returns whether new work should go to these threads. */
    public boolean areAvailable() {
        long now = clock.getAsLong();
        long before = sampledAt.get();
        if (now - before >= SAMPLE_MILLIS && sampledAt.compareAndSet(before, now)) {
            available = idleCores.getAsDouble() >= (available ? IDLE_CORES_TO_CONTINUE : IDLE_CORES_TO_START);
        }
        return available;
    }

    /** The step may never run. */
    void offer(Runnable step) {
        pool.execute(step);
    }

    @Override
    public void close() {
        pool.shutdownNow();
    }
}
