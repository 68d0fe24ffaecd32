package io.dovetail.worker.store;

import com.google.common.collect.Sets;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the bytes in a data directory that has a limit. The epochs' files are counted as they change, since there may be
 * too many to measure at each write. The other files are few, and are measured now and then. Thread-safe.
 */
final class DirectoryUsage {
    static final long NO_LIMIT = Long.MAX_VALUE;

    private final long limit;
    private final Map<Path, Long> sizes = new HashMap<>();
    private long epochBytes;
    private volatile long otherBytes;

    DirectoryUsage(long limit) {
        this.limit = limit;
    }

    boolean hasLimit() {
        return limit != NO_LIMIT;
    }

    void onWritten(Path file, long end) {
        if (hasLimit()) {
            synchronized (this) {
                setSize(file, Math.max(end, sizes.getOrDefault(file, 0L)));
            }
        }
    }

    /** A deleted file has the size 0. */
    void setSize(Path file, long size) {
        if (hasLimit()) {
            synchronized (this) {
                Long before = size == 0 ? sizes.remove(file) : sizes.put(file, size);
                epochBytes += size - (before == null ? 0 : before);
            }
        }
    }

    /** Forgets the files of a deleted directory, also those that others have deleted. */
    synchronized void onDeleted(Path directory) {
        List.copyOf(Sets.filter(sizes.keySet(), file -> file.startsWith(directory)))
                .forEach(file -> setSize(file, 0));
    }

    /** Measures the files of an epoch that has been loaded. */
    void measureEpoch(Path directory) throws IOException {
        if (hasLimit()) {
            for (Path file : DirectoryLayout.list(directory)) {
                setSize(file, Files.size(file));
            }
        }
    }

    /** Measures the job records and the other small files. */
    void measureOthers(Path root) throws IOException {
        if (!hasLimit()) {
            return;
        }
        AtomicLong bytes = new AtomicLong();
        Files.walkFileTree(root, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes) {
                return directory.equals(root.resolve(DirectoryLayout.EPOCHS))
                        ? FileVisitResult.SKIP_SUBTREE
                        : FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                bytes.addAndGet(attributes.size());
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException goneOrForeign) {
                return FileVisitResult.CONTINUE;
            }
        });
        otherBytes = bytes.get();
    }

    /** Returns the file system's space as far as the limit lets the directory use it. */
    synchronized FileAccess.Space limit(FileAccess.Space whole) {
        if (!hasLimit()) {
            return whole;
        }
        long left = Math.max(0, limit - epochBytes - otherBytes);
        return whole.totalBytes() == 0
                ? new FileAccess.Space(limit, left)
                : new FileAccess.Space(Math.min(limit, whole.totalBytes()), Math.min(left, whole.usableBytes()));
    }
}
