package io.dovetail.worker.config;

import static com.google.common.base.Preconditions.checkArgument;

import io.dovetail.api.WorkerAddress;
import io.dovetail.api.WorkerLocation;
import io.dovetail.worker.store.FileAccess;
import io.dovetail.worker.store.Quotas;
import io.dovetail.worker.tls.TlsFiles;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How to run a worker. Port 0 means any free port.
 *
 * @param site its advertised address has port 0 for the data port
 * @param memoryBytes the direct memory for frames on their way to or from the disks
 * @param peers other workers' data ports, beyond those that masters tell of; the list may include this worker
 * @param restartWait for how long it asks to be waited for when it is told to stop
 * @param jobStoreCacheBytes the heap for the details of ended jobs
 * @param jobStoreExpiration how long an ended job is kept
 * @param keys the keys file; without one, anyone may do anything
 * @param insecure whether it may listen beyond loopback without keys
 * @param tenantQuotaBytes what one tenant may store here
 * @param jobQuotaBytes what one job may store here
 */
public record WorkerConfig(
        InetAddress bind,
        int port,
        int httpPort,
        WorkerLocation site,
        TlsFiles tls,
        List<Path> dirs,
        long memoryBytes,
        FileAccess fileAccess,
        List<WorkerAddress> peers,
        Optional<Path> keys,
        boolean insecure,
        long tenantQuotaBytes,
        long jobQuotaBytes,
        Duration restartWait,
        long jobStoreCacheBytes,
        Duration jobStoreExpiration) {
    public static final int DEFAULT_HTTP_PORT = 7471;
    public static final Duration DEFAULT_RESTART_WAIT = Duration.ofMinutes(5);
    public static final long DEFAULT_JOB_STORE_CACHE_BYTES = 50L << 20;
    public static final Duration DEFAULT_JOB_STORE_EXPIRATION = Duration.ofHours(1);

    public WorkerConfig {
        checkArgument(!dirs.isEmpty(), "a worker needs a folder");
        checkArgument(jobStoreCacheBytes >= 0, "the job store's cache size is negative");
        checkArgument(jobStoreExpiration.compareTo(Duration.ZERO) > 0, "the job store's expiration is not positive");
        dirs = List.copyOf(dirs);
        peers = List.copyOf(peers);
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Starts from the defaults: loopback, the default ports, and half of the JVM's direct memory. */
    public static final class Builder {
        private InetAddress bind = InetAddress.getLoopbackAddress();
        private int port = WorkerAddress.DEFAULT_PORT;
        private int httpPort = DEFAULT_HTTP_PORT;
        private WorkerLocation site = WorkerLocation.UNSTATED;
        private TlsFiles tls = TlsFiles.NONE;
        private List<Path> dirs = List.of();

        /** The other half covers merging, what the buffer pool loses to rounding, and the sockets' buffers. */
        private long memoryBytes = Math.min(io.netty.util.internal.PlatformDependent.maxDirectMemory() / 2, 1L << 30);

        private FileAccess fileAccess = FileAccess.SYSTEM;
        private List<WorkerAddress> peers = List.of();
        private Optional<Path> keys = Optional.empty();
        private boolean insecure;
        private long tenantQuotaBytes = Quotas.UNLIMITED;
        private long jobQuotaBytes = Quotas.UNLIMITED;
        private Duration restartWait = DEFAULT_RESTART_WAIT;
        private long jobStoreCacheBytes = DEFAULT_JOB_STORE_CACHE_BYTES;
        private Duration jobStoreExpiration = DEFAULT_JOB_STORE_EXPIRATION;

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

        public Builder zone(String value) {
            site = new WorkerLocation(value, site.advertised());
            return this;
        }

        public Builder advertise(Optional<WorkerAddress> value) {
            site = new WorkerLocation(site.zone(), value);
            return this;
        }

        public Builder tlsCert(Optional<Path> value) {
            tls = new TlsFiles(value, tls.key(), tls.ca());
            return this;
        }

        public Builder tlsKey(Optional<Path> value) {
            tls = new TlsFiles(tls.cert(), value, tls.ca());
            return this;
        }

        public Builder tlsCa(Optional<Path> value) {
            tls = new TlsFiles(tls.cert(), tls.key(), value);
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

        public Builder peers(List<WorkerAddress> value) {
            peers = value;
            return this;
        }

        public Builder keys(Path value) {
            keys = Optional.of(value);
            return this;
        }

        public Builder insecure(boolean value) {
            insecure = value;
            return this;
        }

        public Builder tenantQuotaBytes(long value) {
            tenantQuotaBytes = value;
            return this;
        }

        public Builder jobQuotaBytes(long value) {
            jobQuotaBytes = value;
            return this;
        }

        public Builder restartWait(Duration value) {
            restartWait = value;
            return this;
        }

        public Builder jobStoreCacheBytes(long value) {
            jobStoreCacheBytes = value;
            return this;
        }

        public Builder jobStoreExpiration(Duration value) {
            jobStoreExpiration = value;
            return this;
        }

        public WorkerConfig build() {
            return new WorkerConfig(
                    bind,
                    port,
                    httpPort,
                    site,
                    tls,
                    dirs,
                    memoryBytes,
                    fileAccess,
                    peers,
                    keys,
                    insecure,
                    tenantQuotaBytes,
                    jobQuotaBytes,
                    restartWait,
                    jobStoreCacheBytes,
                    jobStoreExpiration);
        }
    }
}
