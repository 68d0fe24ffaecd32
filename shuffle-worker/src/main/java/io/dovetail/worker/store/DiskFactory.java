package io.dovetail.worker.store;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a worker's disks, dividing its memory and open files among them. Thread-safe. */
public final class DiskFactory {
    private static final Logger LOG = LoggerFactory.getLogger(DiskFactory.class);
    private static final int MAX_CACHED_FILES = 512;

    private record Made(Object fileSystem, Disk disk) {}

    private final FileAccess access;
    private final long memoryBytes;
    private final int cachedFiles;
    private final long limitBytes;
    private final List<Made> made = new ArrayList<>();

    /** {@code limitBytes} applies to each directory, and is {@link Long#MAX_VALUE} for no limit. */
    public DiskFactory(FileAccess access, long memoryBytes, int disks, long limitBytes) {
        this.limitBytes = limitBytes;
        this.access = access;
        this.memoryBytes = memoryBytes / disks;
        this.cachedFiles = Math.max(16, MAX_CACHED_FILES / disks);
    }

    public Disk create(DataDirectory directory) throws IOException {
        FileAccess.Space sample = new DirectoryUsage(limitBytes).limit(access.space(directory.path()));
        if (sample.totalBytes() == 0) {
            LOG.warn(
                    "The file system of {} reports no size, so the worker cannot tell when it is nearly full.",
                    directory.path());
        }
        return create(directory, sample);
    }

    /**
     * Directories on one file system share the count of its space, unless each has a limit. This does no I/O, so no disk
     * can hold the lock.
     */
    private synchronized Disk create(DataDirectory directory, FileAccess.Space sample) {
        DiskSpace space = made.stream()
                .filter(other -> limitBytes == DirectoryUsage.NO_LIMIT
                        && other.fileSystem.equals(directory.fileSystem)
                        && hasSize(other.disk, sample.totalBytes()))
                .map(other -> other.disk.space)
                .findFirst()
                .orElseGet(DiskSpace::new);
        space.onSample(sample, space.allocatedBytes());
        Disk disk = new Disk(
                directory.path(),
                directory::checkNotReplaced,
                space,
                directory.io,
                access,
                memoryBytes,
                cachedFiles,
                limitBytes);
        directory.progress = disk.files::progress;
        made.add(new Made(directory.fileSystem, disk));
        return disk;
    }

    /** Project quotas give parts of one device sizes of their own. The size of a ZFS dataset varies a little. */
    private static boolean hasSize(Disk disk, long totalBytes) {
        return Math.abs(disk.space.totalBytes() - totalBytes) <= totalBytes / 100;
    }
}
