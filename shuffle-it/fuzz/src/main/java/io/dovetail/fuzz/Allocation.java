package io.dovetail.fuzz;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Measures the heap that each step of an input allocates on the fuzzer's thread, garbage included. */
final class Allocation {
    static final long MAX_BYTES = 32 << 20;

    private static final ThreadMXBean THREADS = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);

    private static long mark;
    private static long most;

    private Allocation() {}

    static void start() {
        mark = THREADS.getCurrentThreadAllocatedBytes();
        most = 0;
    }

    /** Returns whether all steps since the start were within the limit. */
    static boolean endStep() {
        long now = THREADS.getCurrentThreadAllocatedBytes();
        most = Math.max(most, now - mark);
        mark = now;
        return most <= MAX_BYTES;
    }
}
