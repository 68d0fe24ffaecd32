package io.dovetail.worker.store;

import java.nio.file.Path;

/** Shows the simulation where things are stored, which the store keeps to itself. */
public final class StoreAccess {
    private StoreAccess() {}

    public static Path directoryOf(Disk disk) {
        return disk.directory();
    }

    public static Path directoryOf(StoredPartition partition) {
        return partition.disk().directory();
    }
}
