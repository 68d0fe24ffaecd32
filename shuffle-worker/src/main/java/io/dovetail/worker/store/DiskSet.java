package io.dovetail.worker.store;

import com.google.common.collect.Maps;
import io.dovetail.api.history.WorkerInfo.DiskInfo;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import io.dovetail.api.wire.WriteMessages.Open;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides whether a worker takes new partitions, and which of its disks takes the next. Thread-safe. */
public final class DiskSet {
    /** A disk is skipped if another has more than this many times its free space. */
    private static final int MAX_FREE_SPACE_RATIO = 16;

    private final List<Disk> disks;
    private final MetadataLimiter metadataLimiter;
    private final Supplier<String> bucketProblem;
    private volatile String refusalReason = "";
    private volatile boolean isDrained;
    private volatile Supplier<List<DiskInfo>> unopened = List::of;

    DiskSet(List<Disk> disks, MetadataLimiter metadataLimiter, Supplier<String> bucketProblem) {
        this.bucketProblem = bucketProblem;
        this.disks = disks;
        this.metadataLimiter = metadataLimiter;
    }

    /** Chooses a disk. Without a bucket, it sets aside space for the bytes that are copied from another worker. */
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
                .filter(disk -> disk.freeBytes()
                        >= Math.max(
                                disk.space.canOverflow() ? 0 : open.knownBytes(), maxFreeBytes / MAX_FREE_SPACE_RATIO))
                .min(Comparator.<Disk>comparingInt(disk -> disk.space.writers.get())
                        .thenComparingLong(disk -> -disk.freeBytes())
                        .thenComparingInt(disk -> disk.writers.get()));
        if (chosen.isEmpty()
                || !(chosen.get().space.hasBucket || chosen.get().space.trySetAside(open.copiedBytes()))) {
            throw new RefusedException(
                    Reason.NO_ROOM, "it has no space for " + open.knownBytes() + " bytes on any one disk");
        }
        return chosen.get();
    }

    /** Returns a disk for what is downloaded of an epoch, or null. A draining worker still has one. */
    @Nullable
    Disk forCache(EpochCatalog epoch) {
        return disks.stream()
                .filter(disk -> !isDrained && disk.isWritable() && epoch.mayWriteTo(disk))
                .max(Comparator.comparingLong(Disk::freeBytes))
                .orElse(null);
    }

    /** A drained worker must leave its disks empty, so it caches nothing either. */
    public void setDrained(boolean value) {
        isDrained = value;
    }

    /** Returns the memory for frames that no disk will store. */
    MemoryPool anyWriteMemory() {
        return disks.get(0).writeMemory;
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
        if (available().findAny().isPresent()) {
            return metadataLimiter.unavailableReason();
        }
        List<String> reasons =
                describe().stream().map(DiskInfo::unavailableReason).toList();
        String problem = bucketProblem.get();
        return reasons.contains("") ? "" : String.join("; ", reasons) + (problem.isEmpty() ? "" : "; " + problem);
    }

    public long freeBytes() {
        return available()
                .map(disk -> disk.space)
                .distinct()
                .mapToLong(DiskSpace::freeBytes)
                .sum();
    }

    /** Adds the data directories that the store does not have yet to those that this set reports. */
    public void reportUnopened(Supplier<List<DiskInfo>> directories) {
        unopened = directories;
    }

    boolean hasUnopened() {
        return !unopened.get().isEmpty();
    }

    /** Returns why the directories that are not open are not, or an empty string if all are. */
    public String unopenedReason() {
        return unopened.get().stream().map(DiskInfo::unavailableReason).collect(Collectors.joining("; "));
    }

    /** The working directories on one file system divide its space among them, so that any sum counts it once. */
    public List<DiskInfo> describe() {
        Map<Disk, DiskInfo> whole = Maps.toMap(disks, DiskSet::describe);
        Set<Disk> working = Maps.filterValues(whole, info -> !info.hasFailed()).keySet();
        Map<String, DiskInfo> byPath = new LinkedHashMap<>();
        whole.forEach((disk, info) -> {
            List<Disk> sharers = working.stream().filter(disk::sharesSpaceWith).toList();
            byPath.put(info.path(), info.hasFailed() ? info : info.share(sharers.indexOf(disk), sharers.size()));
        });
        // A directory that is just being loaded is in both lists.
        unopened.get().forEach(info -> byPath.putIfAbsent(info.path(), info));
        return List.copyOf(byPath.values());
    }

    private static DiskInfo describe(Disk disk) {
        long capacity = disk.space.totalBytes();
        long free = capacity == 0 ? 0 : disk.freeBytes();
        return new DiskInfo(disk.directory().toString(), capacity, free, disk.unavailableReason());
    }

    private Stream<Disk> available() {
        return disks.stream().filter(disk -> disk.unavailableReason().isEmpty());
    }
}
