package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Futures;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The directories of one epoch, at most one on each disk. Guarded by the lock of its {@link EpochCatalog}. */
final class EpochDirectories {
    private final EpochCatalog epoch;
    private final Map<Disk, DirectoryMaintenance> byDisk = new LinkedHashMap<>();

    EpochDirectories(EpochCatalog epoch) {
        this.epoch = epoch;
    }

    /** A directory that comes after the end of the lease is deleted at once. */
    void add(EpochDirectory directory) {
        if (!byDisk.containsKey(directory.disk)) {
            DirectoryMaintenance maintenance = new DirectoryMaintenance(epoch, directory);
            byDisk.put(directory.disk, maintenance);
            if (epoch.hasEnded()) {
                maintenance.deleteAfter(CompletableFuture.completedFuture(null));
            }
        }
    }

    /** Adds the directory if it is new. */
    EpochDirectory on(Disk disk) {
        if (!byDisk.containsKey(disk)) {
            add(new EpochDirectory(disk, epoch.id()));
        }
        return requireNonNull(byDisk.get(disk)).directory;
    }

    boolean isUnreadableOn(Disk disk) {
        DirectoryMaintenance maintenance = byDisk.get(disk);
        return maintenance != null && maintenance.directory.unreadable;
    }

    boolean isAnyUnreadable() {
        return byDisk.values().stream().anyMatch(each -> each.directory.unreadable);
    }

    void recordLease() {
        byDisk.values().forEach(DirectoryMaintenance::recordLease);
    }

    void tick() {
        byDisk.values().forEach(DirectoryMaintenance::tick);
    }

    CompletableFuture<Void> deleteAfter(CompletableFuture<Void> writersGone) {
        return Futures.allOf(byDisk.values().stream().map(directory -> directory.deleteAfter(writersGone)));
    }
}
