package io.dovetail.worker.store;

import io.dovetail.api.Ids;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A data directory that this worker has locked. Thread-safe. {@link DirectoryLayout} lists its files. */
public final class DataDirectory implements Closeable {
    final Executor io;
    final Path mountPoint;
    final Object fileSystem;

    /** Grows while the directory's disk completes operations. */
    volatile LongSupplier progress = () -> 0;

    private final Path path;
    private volatile DirectoryLock lock;
    private volatile boolean isClosed;
    private volatile @Nullable DirectoryMarker marker;

    private DataDirectory(Path path, Executor io) throws IOException {
        this.path = path;
        this.io = io;
        this.mountPoint = MountPoints.of(path);
        this.fileSystem = MountPoints.fileSystemOf(path);
        this.lock = DirectoryLock.acquire(path);
    }

    /** Creates the directory if it is missing, and locks it. {@code io} runs the directory's blocking tasks. */
    static DataDirectory lock(Path root, Executor io) throws IOException {
        // A directory of another format is refused before anything is written to it.
        DirectoryMarker.read(root);
        if (!Files.isDirectory(root)) {
            Files.createDirectories(root);
        }
        DataDirectory directory = new DataDirectory(root.toRealPath(), io);
        try {
            directory.marker = DirectoryMarker.read(root).orElse(null);
            DirectoryLayout.makePrivate(directory.path);
            DirectoryLayout.checkReadable(root);
            return directory;
        } catch (IOException e) {
            directory.close();
            throw e;
        }
    }

    public Path path() {
        return path;
    }

    /** Returns nothing until a new directory is marked. */
    Optional<DirectoryMarker> marker() {
        return Optional.ofNullable(marker);
    }

    boolean isAt(Path other) throws IOException {
        return lock.covers(other);
    }

    /** Writes the marker, unless it already says this. */
    synchronized void mark(long workerId, Set<Path> mountPoints) throws IOException {
        long id = marker().map(DirectoryMarker::directoryId)
                .filter(known -> known != 0)
                .orElseGet(Ids::random);
        DirectoryMarker next = new DirectoryMarker(workerId, id, mountPoints);
        if (!next.equals(marker)) {
            if (marker != null) {
                checkNotReplaced();
            }
            next.write(path);
            marker = next;
        }
    }

    /** Throws unless the path still leads to this directory. Takes the lock anew after a remount or a restore. */
    void checkNotReplaced() throws IOException {
        if (!lock.covers(path)) {
            lockAgain();
        }
    }

    private synchronized void lockAgain() throws IOException {
        if (lock.covers(path)) {
            return;
        }
        if (isClosed) {
            throw new UnavailableDirectoryException(path, "the worker has stopped");
        }
        DirectoryMarker.require(path);
        if (!DirectoryMarker.read(path).equals(marker())) {
            throw new UnavailableDirectoryException(
                    path, "it now holds other data, as when a disk is mounted late; restart the worker to serve that");
        }
        lock.close();
        lock = DirectoryLock.acquire(path);
    }

    /** Takes no monitor, since a disk that hangs may hold it. */
    @Override
    public void close() throws IOException {
        isClosed = true;
        lock.close();
    }
}
