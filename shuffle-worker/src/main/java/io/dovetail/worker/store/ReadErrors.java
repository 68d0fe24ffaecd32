package io.dovetail.worker.store;

import com.google.common.collect.Maps;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.roaringbitmap.RoaringBitmap;

/** Tracks an epoch's read errors that show no damage, and retries each range until it is readable. Thread-safe. */
final class ReadErrors {
    /** A partition is then left out of reports, so its master waits for it as it would for a crashed worker. */
    private static final int HIDE_AFTER_SECONDS = 5;

    private static final int RETRY_SECONDS = 2;

    private record Failure(FileRange range, long second) {}

    private final Map<StoredPartition, Failure> errors = new LinkedHashMap<>();
    private final Set<Disk> retrying = new HashSet<>();
    private long second;

    /** Returns whether the partition had no error before. */
    synchronized boolean add(StoredPartition partition, FileRange range) {
        Failure before = errors.get(partition);
        errors.put(partition, new Failure(range, before == null ? second : before.second));
        return before == null;
    }

    synchronized void remove(StoredPartition partition) {
        errors.remove(partition);
    }

    synchronized boolean contains(StoredPartition partition) {
        return errors.containsKey(partition);
    }

    synchronized RoaringBitmap hidden() {
        RoaringBitmap numbers = new RoaringBitmap();
        Maps.filterValues(errors, error -> second - error.second >= HIDE_AFTER_SECONDS)
                .forEach((partition, error) -> numbers.add(partition.number()));
        return numbers;
    }

    /** Runs once a second. */
    synchronized void tick() {
        if (++second % RETRY_SECONDS != 0) {
            return;
        }
        for (StoredPartition partition : errors.keySet()) {
            Disk disk = partition.disk();
            if (disk.isServing() && retrying.add(disk)) {
                disk.io.execute(() -> retryAll(disk));
            }
        }
    }

    private void retryAll(Disk disk) {
        Map<StoredPartition, Failure> due;
        synchronized (this) {
            due = new LinkedHashMap<>(
                    Maps.filterKeys(errors, partition -> partition.disk().equals(disk)));
        }
        try {
            due.entrySet().removeIf(entry -> !isReadable(disk, entry.getValue().range));
        } finally {
            synchronized (this) {
                retrying.remove(disk);
            }
        }
        synchronized (this) {
            due.forEach(errors::remove);
        }
    }

    /** A truncated file counts as readable, so that the next reader finds the damage. */
    private static boolean isReadable(Disk disk, FileRange range) {
        try {
            disk.files.read(range);
            return true;
        } catch (IOException e) {
            return e instanceof DamagedFileException;
        }
    }
}
