package io.dovetail.worker.store;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.io.IOException;
import java.util.Collection;
import java.util.Comparator;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;

/** Frees space on a file system that is too full for a write. Runs on disk threads, which must not hold an epoch's lock. */
final class Eviction {
    private final Collection<EpochCatalog> epochs;
    /** The last eviction on each file system. The reference also serves as its eviction lock. */
    private final Map<DiskSpace, AtomicReference<CompletableFuture<?>>> lastEvictions = new ConcurrentHashMap<>();

    Eviction(Collection<EpochCatalog> epochs) {
        this.epochs = epochs;
    }

    /** Any thread may call this. */
    void dropMergedFilesIfLowOnSpace(Disk disk) {
        if (disk.space.hasMergedFiles() && disk.space.spareBytes() < 0) {
            dropMergedFiles(disk);
        }
    }

    private void dropMergedFiles(Disk disk) {
        epochs.forEach(epoch -> epoch.dropMergedSegmentsOn(disk));
    }

    /** Returns the error for the requester's write: {@code TRY_AGAIN} while space is being freed, or a final one. */
    RefusedException freeSpaceFor(PartitionFileWriter requester, int bytes) throws IOException {
        Disk disk = requester.disk;
        AtomicReference<CompletableFuture<?>> last = lastEvictions.computeIfAbsent(
                disk.space, key -> new AtomicReference<>(CompletableFuture.completedFuture(null)));
        synchronized (last) {
            RefusedException tryAgain =
                    new RefusedException(Reason.TRY_AGAIN, disk.directory() + " is full, and space is being freed");
            // Merged segments go first, then replicas that are still being copied, and then the largest open write.
            if (disk.space.hasMergedFiles()) {
                dropMergedFiles(disk);
                return tryAgain;
            }
            if (disk.space.canOverflow()) {
                return tryAgain;
            }
            if (requester.isCopying()) {
                return noSpaceError(requester);
            }
            if (!requireNonNull(last.get()).isDone()) {
                return tryAgain;
            }
            // Another thread may have freed space since the requester's allocation failed.
            disk.sampleSpace();
            if (disk.space.fits(bytes, DiskSpace.Use.PRODUCER)) {
                return tryAgain;
            }

            PartitionFileWriter victim = epochs.stream()
                    .flatMap(epoch -> epoch.writesOn(disk.space).stream())
                    .filter(write -> write.bytesOnDisk() > 0)
                    .max(Comparator.comparing(PartitionFileWriter::isCopying)
                            .thenComparingLong(PartitionFileWriter::bytesOnDisk))
                    .orElse(requester);
            RefusedException error = noSpaceError(victim);
            last.set(victim.epoch.evict(victim, error));
            return victim.equals(requester) ? error : tryAgain;
        }
    }

    private RefusedException noSpaceError(PartitionFileWriter victim) {
        Disk disk = victim.disk;
        String full = disk.directory() + " (" + (disk.space.totalBytes() >> 20) + " MB) is full";
        if (victim.isCopying()) {
            return new RefusedException(Reason.NO_ROOM, full + ", and a copied replica may not use its reserve");
        }
        // Any other data on the disk, whether of another job or of none, may be gone by the next attempt.
        if (2 * victim.epoch.jobBytesOn(disk, epochs) >= disk.space.usedBytes()) {
            String advice = "raise the producer's parallelism, or add workers or larger disks";
            return new RefusedException(Reason.TOO_LARGE, full + " of this job's data; " + advice);
        }
        return new RefusedException(
                Reason.NO_ROOM, full + ", mostly of other data, and this is its largest open write");
    }
}
