package io.dovetail.worker.store;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.primitives.Longs;
import io.dovetail.api.history.WorkerInfo.DiskInfo;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One data directory with its own threads, files and memory, so that a slow disk slows no other. Thread-safe. */
public final class Disk {
    private static final Logger LOG = LoggerFactory.getLogger(Disk.class);
    private static final int PROBE_SECONDS = 2;
    private static final int STALLED_SECONDS = 20;
    private static final int MIN_OPERATIONS_PER_SECOND = 4;
    private static final int MAX_FAILED_READ_PROBES = 3;
    private static final int PROBES_PER_MEASUREMENT = 5;

    /** Why the last write or probe failed. */
    private record Problem(String text, boolean isNoSpace) {}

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
    final DiskSpace space;

    /** True until the partitions that the disk already has are known. */
    volatile boolean isLoading;

    private final Path directory;
    private final OpenFiles.PathCheck notReplaced;
    private volatile @Nullable Problem problem;
    private volatile int failedReadProbes;
    private volatile boolean probing;
    private volatile boolean stalled;
    private long operationsAtLastTick;
    private int secondsInProbe;
    private int secondsSinceProbe;
    private long probes;
    private String loggedReason = "";

    /** {@code io} runs blocking tasks. It must never interrupt its threads, because that closes shared files. */
    public Disk(Path directory, Executor io, FileAccess access, long memoryBytes, int maxOpenFiles) {
        this(directory, () -> {}, new DiskSpace(), io, access, memoryBytes, maxOpenFiles, DirectoryUsage.NO_LIMIT);
    }

    Disk(
            Path directory,
            OpenFiles.PathCheck notReplaced,
            DiskSpace space,
            Executor io,
            FileAccess access,
            long memoryBytes,
            int maxOpenFiles,
            long limitBytes) {
        this.directory = directory;
        this.notReplaced = notReplaced;
        this.space = space;
        this.io = io;
        this.access = access;
        this.files = new OpenFiles(access, notReplaced, io, maxOpenFiles, new DirectoryUsage(limitBytes));
        this.writeMemory = new MemoryPool(memoryBytes / 2);
        this.readMemory = new MemoryPool(memoryBytes / 2);
        this.mergeBytes = (int) Longs.constrainToRange(memoryBytes / 8, 1 << 20, 64 << 20);
        this.mergeMemory = new MemoryPool(mergeBytes);
    }

    Path directory() {
        return directory;
    }

    void countWriters(int change) {
        writers.addAndGet(change);
        space.writers.addAndGet(change);
    }

    boolean sharesSpaceWith(Disk other) {
        return space.equals(other.space);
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
        synchronized (space.sampling) {
            long allocatedBefore = space.allocatedBytes();
            FileAccess.Space sample = files.usage.limit(access.space(directory));
            // An empty mount point reports the space of another file system.
            checkPresent();
            if (sample.totalBytes() == 0 && space.totalBytes() > 0) {
                throw new IOException("its file system does not report its size any more");
            }
            space.onSample(sample, allocatedBefore);
        }
    }

    /** Runs on a disk thread that has just freed space, which other writers may be waiting for. */
    void sampleSpaceIfLow() {
        if (space.spareBytes() <= 0) {
            sampleSpaceOrReport();
        }
    }

    void sampleSpaceOrReport() {
        try {
            sampleSpace();
        } catch (IOException e) {
            onWriteFailed(e);
        }
    }

    /** Throws if the directory is renamed or unmounted. See {@link DirectoryMarker}. */
    void checkPresent() throws IOException {
        DirectoryMarker.require(directory);
        notReplaced.run();
    }

    /** Returns why the disk takes no new partitions, or an empty string if it takes them. */
    String unavailableReason() {
        Problem last = problem;
        if (stalled) {
            return directory + " has not answered for " + STALLED_SECONDS + " s";
        }
        if (isLoading) {
            return directory + " is being loaded";
        }
        boolean isFull = last == null
                ? freeBytes() == 0 && !space.canOverflow()
                : last.isNoSpace && (freeBytes() == 0 || space.totalBytes() == 0);
        if (isFull) {
            return DiskInfo.full(directory.toString());
        }
        return last == null ? "" : last.text;
    }

    /** While this is false, the disk's partitions are left out of reports, and masters wait for them to return. */
    boolean isServing() {
        return !isLoading && !stalled && failedReadProbes < MAX_FAILED_READ_PROBES;
    }

    /** Whether files can be written, if space is made for them. */
    boolean isWritable() {
        Problem last = problem;
        return isServing() && (last == null || last.isNoSpace);
    }

    /** Runs on a disk thread. */
    void onWriteFailed(IOException cause) {
        onFailed("written", cause);
    }

    private void onFailed(String verb, IOException cause) {
        Exception reason = trueCause(cause);
        String why = DiskErrors.describe(reason);
        boolean isNoSpace = DiskErrors.isNoSpace(cause);
        String hint = isNoSpace ? ", although space is free; it may be out of inodes (df -i) or over a quota" : "";
        String text = reason instanceof UnavailableDirectoryException
                ? why
                : directory + " cannot be " + verb + ": " + why + hint;
        problem = new Problem(text, isNoSpace);
    }

    /** Says why an operation failed. May block. */
    String explain(Exception cause) {
        return DiskErrors.describe(trueCause(cause));
    }

    /** A missing file means little if the whole directory is away. */
    private Exception trueCause(Exception cause) {
        try {
            checkPresent();
            return cause;
        } catch (IOException away) {
            return away;
        }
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
        if (!isLoading) {
            logChange();
        }
    }

    private void logChange() {
        String unavailableReason = unavailableReason();
        if (!unavailableReason.equals(loggedReason)) {
            if (unavailableReason.isEmpty()) {
                LOG.info("{} takes new partitions again.", directory);
            } else {
                LOG.warn("{}. It takes no new partitions until that ends.", unavailableReason);
            }
            loggedReason = unavailableReason;
        }
    }

    /** Rechecks whether the disk takes new partitions, so a full or failing disk recovers by itself. */
    synchronized void probe() {
        try (FileChannel marker = access.open(directory.resolve(DirectoryMarker.NAME), READ)) {
            marker.read(ByteBuffer.allocate(1), 0);
            if (probes++ % PROBES_PER_MEASUREMENT == 0) {
                files.usage.measureOthers(directory);
            }
            sampleSpace();
            failedReadProbes = 0;
        } catch (IOException e) {
            failedReadProbes = Math.min(MAX_FAILED_READ_PROBES, failedReadProbes + 1);
            onFailed("read", e);
            return;
        }
        Path probe = directory.resolve(DirectoryLayout.PROBE);
        try {
            try (FileChannel channel = access.open(probe, CREATE, WRITE)) {
                channel.write(ByteBuffer.allocate(4096), 0);
            }
            Files.deleteIfExists(probe);
            problem = null;
        } catch (IOException e) {
            onWriteFailed(e);
        }
    }
}
