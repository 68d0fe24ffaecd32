package io.dovetail.worker.store;

import java.nio.file.Path;
import java.util.concurrent.Executor;

/** Shows the simulation where things are stored, which the store keeps to itself. */
public final class StoreAccess {
    private StoreAccess() {}

    public static Path directoryOf(Disk disk) {
        return disk.directory();
    }

    public static Path directoryOf(StoredPartition partition) {
        return partition.disk().directory();
    }

    /** Returns a disk with a {@code --disk-limit}, which may be far smaller than the flag allows. */
    public static Disk newDisk(Path directory, Executor io, FileAccess access, long limitBytes) {
        return new Disk(directory, () -> {}, new DiskSpace(), io, access, 64 << 20, 4, limitBytes);
    }

    public static long setAsideBytes(PartitionStore store) {
        return store.disks.stream()
                .mapToLong(disk -> Math.abs(disk.space.setAsideBytes()))
                .sum();
    }

    public static boolean isInBucket(EpochCatalog epoch, int partition) {
        return epoch.bucket.isComplete(partition);
    }
}
