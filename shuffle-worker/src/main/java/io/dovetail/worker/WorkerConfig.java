package io.dovetail.worker;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.WorkerAddress;
import io.dovetail.worker.store.FileAccess;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;

/**
 * How to run a worker. Port 0 means any free port.
 *
 * @param memoryBytes the direct memory for frames on their way to or from the disks
 */
public record WorkerConfig(
        InetAddress bind, int port, int httpPort, List<Path> dirs, long memoryBytes, FileAccess fileAccess) {
    public static final int DEFAULT_HTTP_PORT = 7471;

    public WorkerConfig {
        checkArgument(!dirs.isEmpty(), "a worker needs a folder");
        dirs = List.copyOf(dirs);
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Starts from the defaults: loopback, the default ports, and half of the JVM's direct memory. */
    public static final class Builder {
        private InetAddress bind = InetAddress.getLoopbackAddress();
        private int port = WorkerAddress.DEFAULT_PORT;
        private int httpPort = DEFAULT_HTTP_PORT;
        private List<Path> dirs = List.of();

        /** The other half covers what the buffer pool loses to rounding, and the sockets' own buffers. */
        private long memoryBytes = Math.min(io.netty.util.internal.PlatformDependent.maxDirectMemory() / 2, 1L << 30);

        private FileAccess fileAccess = FileAccess.SYSTEM;

        private Builder() {}

        public Builder bind(InetAddress value) {
            bind = value;
            return this;
        }

        public Builder port(int value) {
            port = value;
            return this;
        }

        public Builder httpPort(int value) {
            httpPort = value;
            return this;
        }

        public Builder dirs(List<Path> value) {
            dirs = value;
            return this;
        }

        public Builder memoryBytes(long value) {
            memoryBytes = value;
            return this;
        }

        public Builder fileAccess(FileAccess value) {
            fileAccess = value;
            return this;
        }

        public WorkerConfig build() {
            return new WorkerConfig(bind, port, httpPort, dirs, memoryBytes, fileAccess);
        }
    }
}
