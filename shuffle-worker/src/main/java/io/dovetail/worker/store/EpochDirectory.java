package io.dovetail.worker.store;

import com.google.common.collect.Collections2;
import io.dovetail.api.Ids;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An epoch's directory on one disk. I/O runs on disk threads, mostly under this object's lock. The methods without I/O
 * take no lock, so they may be called under the epoch's lock.
 */
final class EpochDirectory {
    private static final Logger LOG = LoggerFactory.getLogger(EpochDirectory.class);
    private static final Pattern SEGMENT_FILE = Pattern.compile("(\\d{1,9})\\.(data|index)");

    final Disk disk;
    final long epoch;
    final Path path;
    final JournalFile journal;
    private final AtomicInteger nextSegment = new AtomicInteger();
    private final Set<Path> failedDeletes = ConcurrentHashMap.newKeySet();
    private volatile Journal.@Nullable LeaseRecord recordedLease;
    private volatile boolean deleted;

    /** Nothing is written to an unreadable directory, because that could overwrite its unknown contents. */
    volatile boolean unreadable;

    EpochDirectory(Disk disk, long epoch) {
        this.disk = disk;
        this.epoch = epoch;
        this.path = disk.directory().resolve(DirectoryLayout.EPOCHS).resolve(Ids.format(epoch));
        this.journal = new JournalFile(disk.files, path);
    }

    Segment newSegment(long result) {
        return new Segment(this, nextSegment.getAndIncrement(), result);
    }

    /** Creates the directory on first use. Fetching the record under the lock keeps lease records in order. */
    synchronized void recordLease(Supplier<Journal.LeaseRecord> latest) throws IOException {
        Journal.LeaseRecord leaseRecord = latest.get();
        if (!leaseRecord.equals(recordedLease)) {
            append(Journal.encode(leaseRecord));
            recordedLease = leaseRecord;
        }
    }

    synchronized void append(ByteBuffer record) throws IOException {
        checkWritable();
        if (journal.isEmpty()) {
            disk.checkPresent();
            DirectoryMarker.createInside(disk.directory(), path);
        }
        journal.append(record);
    }

    private void checkWritable() throws IOException {
        if (deleted || unreadable) {
            throw new IOException(deleted ? "the job's data is being deleted" : path + " cannot be read");
        }
    }

    Journal.@Nullable LeaseRecord recordedLease() {
        return recordedLease;
    }

    void compactJournal(Supplier<Journal.LeaseRecord> latest, Predicate<StoredPartition.Entry> isNeeded)
            throws IOException {
        checkWritable();
        try (JournalFile.Compaction compaction = journal.beginCompaction(latest.get(), isNeeded)) {
            synchronized (this) {
                checkWritable();
                Journal.LeaseRecord leaseRecord = latest.get();
                journal.replaceBy(compaction, leaseRecord);
                recordedLease = leaseRecord;
            }
        }
    }

    /** Returns the committed partitions, and deletes all files that belong to none. A failed load deletes nothing. */
    synchronized Collection<StoredPartition> load() throws IOException {
        if (Files.notExists(path)) {
            // The directory was deleted from outside, unless the whole data directory is unmounted.
            disk.checkPresent();
            return List.of();
        }
        Set<Path> files = new HashSet<>(list());
        Set<Path> withoutIndex = new HashSet<>();
        if (!files.contains(journal.path)
                && files.stream().anyMatch(file -> file.toString().endsWith(".data"))) {
            // The journal is the first file to be written and the last to be deleted.
            throw new IOException(journal.path + " is missing");
        }
        Map<Integer, Segment> segments = new HashMap<>();
        Map<Integer, StoredPartition> partitions = new LinkedHashMap<>();
        if (files.remove(journal.path)) {
            recordedLease = journal.load(entry -> {
                // Segment numbers are never reused, because an old record could be mistaken for one of the new segment.
                nextSegment.accumulateAndGet(entry.segment() + 1, Math::max);
                Segment known = segments.get(entry.segment());
                long result = entry.spec().result();
                Segment segment = known != null ? known : new Segment(this, entry.segment(), result);
                if (files.contains(segment.index) && (entry.dataBytes() == 0 || files.contains(segment.data))) {
                    segments.put(segment.number, segment);
                    partitions.put(entry.spec().number(), new StoredPartition(segment, entry, null));
                    segment.dataEnd = Math.max(segment.dataEnd, entry.dataStart() + entry.dataBytes());
                    segment.indexEnd = Math.max(segment.indexEnd, entry.sizesStart() + entry.sizesBytes());
                } else if (files.contains(segment.data)) {
                    withoutIndex.add(segment.data);
                }
            });
        }
        // A release deletes the data file first, so these were not released and their index file may reappear.
        files.removeAll(withoutIndex);
        for (Segment segment : new HashSet<>(Collections2.transform(partitions.values(), each -> each.segment))) {
            files.remove(segment.data);
            files.remove(segment.index);
            if (segment.dataEnd < Segment.SHARED_BELOW_BYTES) {
                segment.truncate();
                disk.files.countProgress();
            }
        }
        for (Path leftover : files) {
            Matcher segmentFile = SEGMENT_FILE.matcher(leftover.getFileName().toString());
            if (segmentFile.matches()) {
                nextSegment.accumulateAndGet(Integer.parseInt(segmentFile.group(1)) + 1, Math::max);
            }
            deleteFile(leftover);
        }
        disk.files.usage.measureEpoch(path);
        return partitions.values();
    }

    /** A file that cannot be deleted now is remembered for {@link #retryFailedDeletes}. */
    void deleteFile(Path file) {
        try {
            if (!deleted && !disk.files.delete(file)) {
                disk.checkPresent();
                disk.files.usage.setSize(file, 0);
            }
            failedDeletes.remove(file);
        } catch (IOException e) {
            if (failedDeletes.add(file)) {
                LOG.warn("Cannot delete {} yet: {}", file, DiskErrors.describe(e));
            }
        }
    }

    boolean hasFailedDeletes() {
        return !failedDeletes.isEmpty();
    }

    void retryFailedDeletes() {
        List.copyOf(failedDeletes).forEach(this::deleteFile);
    }

    synchronized void delete() throws IOException {
        deleted = true;
        disk.checkPresent();
        if (Files.exists(path)) {
            for (Path file : list()) {
                disk.files.delete(file);
            }
            Files.delete(path);
        }
        disk.checkPresent();
        disk.files.usage.onDeleted(path);
    }

    private List<Path> list() throws IOException {
        try (Stream<Path> files = Files.list(path)) {
            return files.sorted().toList();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }
}
