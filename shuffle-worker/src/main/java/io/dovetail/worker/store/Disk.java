package io.dovetail.worker.store;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.primitives.Longs;
import io.dovetail.api.Failures;
import io.dovetail.api.history.WorkerInfo.DiskInfo;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One data directory with its own threads, files and memory, so that a slow disk slows no other. Thread-safe. */
public final class Disk {
    private static final Logger LOG = LoggerFactory.getLogger(Disk.class);
    private static final int PROBE_SECONDS = 2;
    private static final int STALLED_SECONDS = 20;
    private static final int MIN_OPERATIONS_PER_SECOND = 4;
    private static final int MAX_FAILED_READ_PROBES = 3;

    final Executor io;
    final FileAccess access;
    final OpenFiles files;
    final MemoryPool writeMemory;
    final MemoryPool readMemory;
    final MemoryPool mergeMemory;
    final int mergeBytes;

    /** Grows while any merge on this disk makes progress. */
    final AtomicLong mergeSteps = new AtomicLong();

    final AtomicInteger writers = new AtomicInteger();
    final DiskSpace space = new DiskSpace();
    private final Path directory;
    private final Object sampling = new Object();
    private volatile String writeProblem = "";
    private volatile int failedReadProbes;
    private volatile boolean probing;
    private volatile boolean stalled;
    private long operationsAtLastTick;
    private int secondsInProbe;
    private int secondsSinceProbe;
    private String loggedReason = "";

    /** {@code io} runs blocking tasks. It must never interrupt its threads, because that closes shared files. */
    public Disk(Path directory, Executor io, FileAccess access, long memoryBytes, int maxOpenFiles) {
        this.directory = directory;
        this.io = io;
        this.access = access;
        this.files = new OpenFiles(access, io, maxOpenFiles);
        this.writeMemory = new MemoryPool(memoryBytes / 2);
        this.readMemory = new MemoryPool(memoryBytes / 2);
        this.mergeBytes = (int) Longs.constrainToRange(memoryBytes / 8, 1 << 20, 64 << 20);
        this.mergeMemory = new MemoryPool(mergeBytes);
    }

    Path directory() {
        return directory;
    }

    /** Returns the space that is available to new partitions. */
    long freeBytes() {
        return space.freeBytes();
    }

    /** Allocates space for a write, measuring the free space again before it refuses. Runs on a disk thread. */
    boolean tryAllocate(long bytes, DiskSpace.Use use) throws IOException {
        if (space.tryAllocate(bytes, use)) {
            return true;
        }
        sampleSpace();
        return space.tryAllocate(bytes, use);
    }

    void sampleSpace() throws IOException {
        synchronized (sampling) {
            // An empty mount point would report the space of another file system.
            checkPresent();
            long allocatedBefore = space.allocatedBytes();
            space.onSample(access.space(directory), allocatedBefore);
        }
    }

    /** Runs on a disk thread that has just freed space, which other writers may be waiting for. */
    void sampleSpaceIfLow() {
        try {
            if (space.spareBytes() <= 0) {
                sampleSpace();
            }
        } catch (IOException e) {
            onWriteFailed(e);
        }
    }

    /** Throws if the directory is renamed or unmounted. See {@link DirectoryMarker}. */
    void checkPresent() throws IOException {
        DirectoryMarker.require(directory);
    }

    /** Returns why the disk takes no new partitions, or an empty string if it takes them. */
    String unavailableReason() {
        String problem = writeProblem;
        if (!isServing()) {
            return directory + (stalled ? " has not answered for " + STALLED_SECONDS + " s" : " cannot be read");
        }
        if (freeBytes() == 0) {
            return DiskInfo.full(directory.toString());
        }
        return problem.isEmpty() ? "" : directory + " is failing: " + problem;
    }

    /** While this is false, the disk's partitions are left out of reports, and masters wait for them to return. */
    boolean isServing() {
        return !stalled && failedReadProbes < MAX_FAILED_READ_PROBES;
    }

    DiskInfo describe() {
        return new DiskInfo(directory.toString(), space.totalBytes(), freeBytes(), unavailableReason());
    }

    void onWriteFailed(IOException cause) {
        writeProblem = cause.getClass() == IOException.class ? Failures.describe(cause) : cause.toString();
    }

    /** One thread calls this once a second. */
    void tick() {
        long operations = files.operationsDone();
        // The probe queues behind all other work, so its wait counts only while the disk makes almost no progress.
        boolean isWorking = operations - operationsAtLastTick >= MIN_OPERATIONS_PER_SECOND;
        operationsAtLastTick = operations;
        if (probing) {
            secondsInProbe += isWorking ? 0 : 1;
            stalled |= secondsInProbe > STALLED_SECONDS;
        } else if (++secondsSinceProbe >= PROBE_SECONDS) {
            // A disk stays marked as stalled until a probe completes quickly.
            stalled &= secondsInProbe > PROBE_SECONDS;
            secondsInProbe = 0;
            secondsSinceProbe = 0;
            probing = true;
            io.execute(() -> {
                try {
                    probe();
                } finally {
                    probing = false;
                }
            });
        }
        logChange();
    }

    private void logChange() {
        String unavailableReason = unavailableReason();
        if (!unavailableReason.equals(loggedReason)) {
            if (unavailableReason.isEmpty()) {
                LOG.info("{} takes new partitions again.", directory);
            } else {
                LOG.warn("{}; it takes no new partitions until that ends.", unavailableReason);
            }
            loggedReason = unavailableReason;
        }
    }

    /** Rechecks whether the disk takes new partitions, so a full or failing disk recovers by itself. */
    synchronized void probe() {
        try (FileChannel marker = access.open(directory.resolve(DirectoryMarker.NAME), READ)) {
            marker.read(ByteBuffer.allocate(1), 0);
            sampleSpace();
            failedReadProbes = 0;
        } catch (IOException e) {
            failedReadProbes = Math.min(MAX_FAILED_READ_PROBES, failedReadProbes + 1);
            onWriteFailed(e);
            return;
        }
        Path probe = directory.resolve("probe");
        try {
            try (FileChannel channel = access.open(probe, CREATE, WRITE)) {
                channel.write(ByteBuffer.allocate(4096), 0);
            }
            Files.deleteIfExists(probe);
            writeProblem = "";
        } catch (IOException e) {
            onWriteFailed(e);
        }
    }
}
