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

/**
 * Decides what gives way on a disk that has no room for a write: merged files, then copies on which no task depends
 * yet, and then the largest open write. For disk threads, which must hold no epoch's lock.
 */
final class Eviction {
    private final Collection<EpochCatalog> epochs;
    /** For each disk its last eviction. The holder is that disk's lock. */
    private final Map<Disk, AtomicReference<CompletableFuture<?>>> lastEvictions = new ConcurrentHashMap<>();

    Eviction(Collection<EpochCatalog> epochs) {
        this.epochs = epochs;
    }

    /** For any thread. */
    void dropMergedFilesIfLowOnSpace(Disk disk) {
        if (disk.space.hasMergedFiles() && disk.space.spareBytes() < 0) {
            dropMergedFiles(disk);
        }
    }

    private void dropMergedFiles(Disk disk) {
        epochs.forEach(epoch -> epoch.dropMergedSegmentsOn(disk));
    }

    /** Returns the refusal of the asker's write: for now if room is being made, and else for good. */
    RefusedException freeSpaceFor(PartitionFileWriter requester, int bytes) throws IOException {
        Disk disk = requester.disk;
        AtomicReference<CompletableFuture<?>> last = lastEvictions.computeIfAbsent(
                disk, key -> new AtomicReference<>(CompletableFuture.completedFuture(null)));
        synchronized (last) {
            RefusedException tryAgain =
                    new RefusedException(Reason.TRY_AGAIN, disk.directory() + " is full, and room is being made");
            if (disk.space.hasMergedFiles()) {
                dropMergedFiles(disk);
                return tryAgain;
            }
            if (requester.isCopying()) {
                return noSpaceError(requester);
            }
            if (!requireNonNull(last.get()).isDone()) {
                return tryAgain;
            }
            // Another thread may have made room since the asker looked.
            disk.sampleSpace();
            if (disk.space.fits(bytes, DiskSpace.Use.PRODUCER)) {
                return tryAgain;
            }

            PartitionFileWriter victim = epochs.stream()
                    .flatMap(epoch -> epoch.writesOn(disk).stream())
                    .filter(write -> write.bytes() > 0)
                    .max(Comparator.comparing(PartitionFileWriter::isCopying)
                            .thenComparingLong(PartitionFileWriter::bytes))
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
            return new RefusedException(Reason.NO_ROOM, full + ", and a copy may not take its reserve");
        }
        // Whatever else is on the disk, another job's or no job's, may be gone by the next attempt.
        if (2 * victim.epoch.jobBytesOn(disk, epochs) >= disk.space.usedBytes()) {
            String advice = "raise the producer's parallelism, or add workers or larger disks";
            return new RefusedException(Reason.TOO_LARGE, full + " of this job's data; " + advice);
        }
        return new RefusedException(
                Reason.NO_ROOM, full + ", mostly of other data, and this is its largest open write");
    }
}
