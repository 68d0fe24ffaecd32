package io.dovetail.worker.store;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.collect.Sets;
import com.google.common.io.Closer;
import io.dovetail.api.Ids;
import io.dovetail.api.Threads;
import io.dovetail.api.history.WorkerInfo.DiskInfo;
import io.dovetail.worker.common.StartupException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens the directories in {@code --dir}, and keeps trying those that cannot be opened. Each is touched only on its own
 * threads, so that one which hangs stops no other. Thread-safe.
 */
public final class DataDirectories implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(DataDirectories.class);
    private static final int OPEN_SECONDS = 10;
    private static final int SOLE_OPEN_SECONDS = 120;
    private static final int RETRY_SECONDS = 2;

    /** Runs on the directory's threads. */
    public interface Action {
        void run(DataDirectory directory) throws IOException;
    }

    private final List<DirectoryEntry> all;

    /** Leaves out the entries that have turned out to repeat another. */
    private final List<DirectoryEntry> entries;

    private final Set<Path> formerMountPoints = ConcurrentHashMap.newKeySet();
    private volatile Action loader = directory -> {};
    private volatile long workerId;
    private volatile boolean isStopping;

    public DataDirectories(List<Path> dirs) {
        this.all = dirs.stream().map(DirectoryEntry::new).toList();
        this.entries = new CopyOnWriteArrayList<>(all);
    }

    /** Locks the directories that are usable now. Throws if one belongs to another worker. */
    public void lock() throws StartupException {
        // The directories that have data come first, since they say which id and which disks the others should have.
        runOnEach(this::lockIfMarked);
        List<DirectoryMarker> markers =
                locked().flatMap(directory -> directory.marker().stream()).toList();
        workerId = markers.isEmpty() ? Ids.random() : markers.get(0).workerId();
        markers.forEach(marker -> formerMountPoints.addAll(marker.mountPoints()));
        runOnEach(this::lockAndMark);
    }

    /**
     * Returns the locked directories that load without a failure or a hang, and throws if there is none. The loader
     * also runs for those that are locked later. It must have changed nothing if it throws.
     */
    public List<DataDirectory> load(Action loader) throws StartupException {
        this.loader = loader;
        runOnEach(this::load);
        // This includes those that have recovered from a hang while the others were loaded.
        List<DirectoryEntry> loaded =
                entries.stream().filter(entry -> entry.isLoaded).toList();
        if (loaded.isEmpty()) {
            throw new StartupException("Cannot use "
                    + entries.stream()
                            .map(entry -> "the directory " + entry.given + ": " + entry.problem)
                            .collect(Collectors.joining(". Nor "))
                    + ".");
        }
        loaded.forEach(entry -> entry.isOpen = true);
        unopened()
                .forEach(disk ->
                        LOG.warn("{}. The worker serves without it, and keeps trying.", disk.unavailableReason()));
        updateMarkers();
        return loaded.stream()
                .map(entry -> Objects.requireNonNull(entry.directory))
                .toList();
    }

    private List<DirectoryEntry> withoutProblem() {
        return entries.stream().filter(entry -> entry.problem.isEmpty()).toList();
    }

    /** Skips the entries that have failed before. */
    private void runOnEach(DirectoryEntry.Step step) throws StartupException {
        for (DirectoryEntry entry : withoutProblem()) {
            int seconds = withoutProblem().size() == 1 ? SOLE_OPEN_SECONDS : OPEN_SECONDS;
            Exception failure = entry.run(step, seconds).join();
            if (failure instanceof StartupException fatal) {
                throw fatal;
            }
            entry.problem = failure == null ? "" : String.valueOf(failure.getMessage());
        }
    }

    private void lockIfMarked(DirectoryEntry entry) throws IOException {
        Path root = DirectoryLayout.rootOf(entry.given);
        if (Files.exists(root.resolve(DirectoryMarker.NAME))) {
            lock(entry, root);
        }
    }

    private void lockAndMark(DirectoryEntry entry) throws IOException {
        Path root = DirectoryLayout.rootOf(entry.given);
        // A directory that lists a mount point itself has been moved off that disk on purpose.
        Set<Path> listed =
                DirectoryMarker.read(root).map(DirectoryMarker::mountPoints).orElse(Set.of());
        MountPoints.checkMounted(root, Sets.difference(formerMountPoints, listed));
        if (entry.directory == null) {
            lock(entry, root);
        }
        DataDirectory directory = entry.directory;
        if (directory != null
                && !directory.marker().map(DirectoryMarker::workerId).equals(Optional.of(workerId))) {
            directory.mark(workerId, mountPoints());
        }
    }

    private void lock(DirectoryEntry entry, Path root) throws IOException {
        for (DataDirectory other : locked().toList()) {
            if (other.isAt(root)) {
                LOG.warn("--dir names {} twice, the second time as {}; it is used once.", other.path(), entry.given);
                entries.remove(entry);
                return;
            }
        }
        entry.directory = DataDirectory.lock(root, entry.threads);
    }

    private void load(DirectoryEntry entry) throws IOException {
        DataDirectory directory = entry.directory;
        if (directory != null && !isStopping) {
            loader.run(directory);
            entry.isLoaded = true;
        }
    }

    private Stream<DataDirectory> locked() {
        return entries.stream().map(entry -> entry.directory).filter(Objects::nonNull);
    }

    /** Counts the directories that are not open yet too. */
    public int size() {
        return entries.size();
    }

    public List<DiskInfo> unopened() {
        return entries.stream()
                .filter(entry -> !entry.isOpen)
                .map(DirectoryEntry::describeUnopened)
                .toList();
    }

    /** {@code onOpened} takes over each directory that is loaded after the start. */
    public void retryUnopened(Action onOpened) {
        entries.stream().filter(entry -> !entry.isOpen).forEach(entry -> retryAfterStep(entry, onOpened));
    }

    private void retryAfterStep(DirectoryEntry entry, Action onOpened) {
        entry.step.whenComplete((failure, bug) -> {
            if (bug != null) {
                // The store may have a part of the directory, so it cannot be loaded again.
                LOG.error("Cannot load {}.", entry.given, bug);
                entry.problem = "loading it failed with " + bug + "; restart the worker";
            } else if (!entry.isOpen && entries.contains(entry) && !isStopping) {
                entry.setProblem(failure);
                CompletableFuture.delayedExecutor(
                                entry.isLoaded && failure == null ? 0 : RETRY_SECONDS, SECONDS, entry.threads)
                        .execute(() -> retry(entry, onOpened));
            }
        });
    }

    private void retry(DirectoryEntry entry, Action onOpened) {
        if (!isStopping) {
            entry.run(same -> openLate(entry, onOpened), OPEN_SECONDS).thenAccept(entry::setProblem);
            retryAfterStep(entry, onOpened);
        }
    }

    private void openLate(DirectoryEntry entry, Action onOpened) throws IOException {
        if (!entry.isLoaded) {
            // What an earlier attempt locked may not be at the path any more.
            entry.unlock();
            lockAndMark(entry);
            load(entry);
        }
        DataDirectory directory = entry.directory;
        if (directory != null && !isStopping) {
            onOpened.run(directory);
            entry.isOpen = true;
            LOG.info("{} is usable again.", directory.path());
            updateMarkers();
        }
    }

    public long workerId() {
        return workerId;
    }

    /** Records a new worker id in the background. If that fails, the worker restarts with the old id and changes it again. */
    public void changeWorkerId(long id) {
        workerId = id;
        updateMarkers();
    }

    private void updateMarkers() {
        for (DirectoryEntry entry : entries) {
            DataDirectory directory = entry.directory;
            if (entry.isOpen && directory != null) {
                entry.threads.execute(() -> updateMarker(directory));
            }
        }
    }

    private void updateMarker(DataDirectory directory) {
        try {
            // Taking the content under the lock keeps an older one from being written last.
            synchronized (directory) {
                directory.mark(workerId, mountPoints());
            }
        } catch (IOException e) {
            LOG.warn("Cannot update {} in {}: {}", DirectoryMarker.NAME, directory.path(), DiskErrors.describe(e));
        }
    }

    /** A mount point is remembered for as long as a directory is on it, or may be. */
    private Set<Path> mountPoints() {
        boolean areAllOpen = entries.stream().allMatch(entry -> entry.isOpen);
        return Stream.concat(
                        locked().map(directory -> directory.mountPoint),
                        areAllOpen ? Stream.empty() : formerMountPoints.stream())
                .filter(point -> point.getParent() != null)
                .collect(Collectors.toSet());
    }

    /** Waits a few seconds for the work on the disks. No directory opens after that. */
    public void stopThreads() {
        isStopping = true;
        Threads.stop("A disk", all.stream().map(entry -> entry.threads).toList());
    }

    @Override
    public void close() throws IOException {
        if (!isStopping) {
            stopThreads();
        }
        try (Closer locks = Closer.create()) {
            locked().forEach(locks::register);
        }
    }
}
