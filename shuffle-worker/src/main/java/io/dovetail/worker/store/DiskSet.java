package io.dovetail.worker.store;

import io.dovetail.api.history.WorkerInfo.DiskInfo;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Open;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Decides whether a worker takes new partitions, and which of its disks takes the next. Thread-safe. */
public final class DiskSet {
    /** A disk is skipped if another has more than this many times its free space. */
    private static final int MAX_FREE_SPACE_RATIO = 16;

    private final List<Disk> disks;
    private final MetadataLimiter metadataLimiter;
    private volatile String refusalReason = "";

    DiskSet(List<Disk> disks, MetadataLimiter metadataLimiter) {
        this.disks = disks;
        this.metadataLimiter = metadataLimiter;
    }

    /** Chooses a disk, and sets aside space on it for the bytes that are copied from another worker. */
    Disk choose(Open open, String owner, Predicate<Disk> isUsable) throws RefusedException {
        List<Disk> usable = available()
                .filter(disk -> refusalReason.isEmpty() && isUsable.test(disk))
                .toList();
        if (usable.isEmpty()) {
            throw noUsableDisk();
        }
        metadataLimiter.takePartition(owner);
        long maxFreeBytes = usable.stream().mapToLong(Disk::freeBytes).max().orElseThrow();
        Optional<Disk> chosen = usable.stream()
                .filter(disk -> disk.freeBytes() >= Math.max(open.knownBytes(), maxFreeBytes / MAX_FREE_SPACE_RATIO))
                .min(Comparator.<Disk>comparingInt(disk -> disk.writers.get())
                        .thenComparingLong(disk -> -disk.freeBytes()));
        if (chosen.isEmpty() || !chosen.get().space.trySetAside(open.copiedBytes())) {
            throw new RefusedException(
                    Reason.NO_ROOM, "it has no space for " + open.knownBytes() + " bytes on any one disk");
        }
        return chosen.get();
    }

    private RefusedException noUsableDisk() {
        String why = unavailableReason();
        if (why.isEmpty()) {
            return new RefusedException(Reason.UNAVAILABLE, "the job's directory cannot be read");
        }
        boolean lacksSpace = refusalReason.isEmpty()
                && describe().stream().anyMatch(disk -> disk.unavailableReason().equals(DiskInfo.full(disk.path())));
        return lacksSpace
                ? Shortage.SPACE.refusal(Reason.UNAVAILABLE, why)
                : new RefusedException(Reason.UNAVAILABLE, why);
    }

    /** Refuses new partitions with this reason, or accepts them again if it is empty. Open writes continue. */
    public void refuseNew(String why) {
        refusalReason = why;
    }

    /** Returns why the worker takes no new partitions, or an empty string if it takes them. */
    public String unavailableReason() {
        String why = refusalReason;
        if (!why.isEmpty()) {
            return why;
        }
        List<String> reasons = disks.stream().map(Disk::unavailableReason).toList();
        return reasons.contains("") ? metadataLimiter.unavailableReason() : String.join("; ", reasons);
    }

    public long freeBytes() {
        return available().mapToLong(Disk::freeBytes).sum();
    }

    public List<DiskInfo> describe() {
        return disks.stream().map(Disk::describe).toList();
    }

    private Stream<Disk> available() {
        return disks.stream().filter(disk -> disk.unavailableReason().isEmpty());
    }
}
