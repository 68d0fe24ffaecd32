package io.dovetail.worker.server;

import com.google.common.primitives.Ints;
import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/**
 * The limits on all clients of the data port together: on authenticated connections, on those that have not
 * authenticated yet, and on the memory for open streams and for incoming and outgoing messages.
 */
public record ClientLimits(int connections, int unauthenticated, long heapBytes) {
    private static final long HEAP_PER_CONNECTION = 16 * 1024;

    /** These are left for data files, HTTP, connections to other workers and the JVM. */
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
        // A response that waits for its socket is in direct memory.
        return new ClientLimits(connections, connections / 8, Math.min(heapBytes / 4, directBytes / 2));
    }
}
