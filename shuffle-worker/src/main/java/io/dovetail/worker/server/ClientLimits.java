package io.dovetail.worker.server;

import com.google.common.primitives.Ints;
import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/**
 * What all clients of the data port may have together.
 *
 * @param connections those that have authenticated
 * @param unauthenticated connections that have not yet
 * @param heapBytes for messages on their way in and out, and for open streams
 */
public record ClientLimits(int connections, int unauthenticated, long heapBytes) {
    private static final long HEAP_PER_CONNECTION = 16 * 1024;

    /** For data files, HTTP, other workers and the JVM. */
    private static final long RESERVED_DESCRIPTORS = 4096;

    public static ClientLimits ofThisProcess() {
        long descriptors = ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount()
                : -1;
        long directBytes = io.netty.util.internal.PlatformDependent.maxDirectMemory();
        return of(Runtime.getRuntime().maxMemory(), directBytes, descriptors > 0 ? descriptors : Integer.MAX_VALUE);
    }

    static ClientLimits of(long heapBytes, long directBytes, long descriptors) {
        long sockets = descriptors - Math.min(descriptors / 2, RESERVED_DESCRIPTORS);
        int connections = Ints.saturatedCast(Math.min(heapBytes / HEAP_PER_CONNECTION, sockets - sockets / 9));
        // An answer that waits for its socket is in direct memory.
        return new ClientLimits(connections, connections / 8, Math.min(heapBytes / 4, directBytes / 2));
    }
}
