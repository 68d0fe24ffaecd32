package io.dovetail.worker.store;

import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/**
 * Tells a disk that has not been mounted from a new one. Both leave an empty directory, but the first would fill the
 * file system below the mount point, and the disk would hide that data on its return.
 */
final class MountPoints {
    private MountPoints() {}

    /** Returns the mount point of the file system that holds a real path. */
    static Path of(Path directory) throws IOException {
        Path point = directory;
        while (point.getParent() != null && deviceOf(point).equals(deviceOf(point.getParent()))) {
            point = point.getParent();
        }
        return point;
    }

    /** Returns a value that is equal for the directories of one file system. */
    static Object fileSystemOf(Path directory) throws IOException {
        Object device = deviceOf(directory);
        try {
            FileStore store = Files.getFileStore(directory);
            // Btrfs gives each subvolume a device number of its own.
            return store.type().equals("btrfs") ? store.name() : device;
        } catch (IOException mountNotListed) {
            return device;
        }
    }

    private static Object deviceOf(Path path) throws IOException {
        return Files.getAttribute(path, "unix:dev");
    }

    /** Throws if the directory, which need not exist, is below a former mount point that is not one now. */
    static void checkMounted(Path directory, Set<Path> former) throws IOException {
        Path existing = DiskErrors.nearestExisting(directory);
        Path real = existing.toRealPath();
        Path target = real.resolve(existing.relativize(directory.toAbsolutePath()));
        Path current = of(real);
        for (Path point : former) {
            if (target.startsWith(point) && !current.startsWith(point)) {
                throw new IOException("its disk is not mounted at " + point
                        + " any more; mount it, or start the worker once without this --dir");
            }
        }
    }
}
