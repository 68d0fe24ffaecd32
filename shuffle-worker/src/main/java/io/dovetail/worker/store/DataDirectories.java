package io.dovetail.worker.store;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.common.collect.Sets;
import com.google.common.io.Closer;
import io.dovetail.api.Futures;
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
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens the directories in {@code --dir}, and keeps trying those that cannot be opened. Each is touched only on its own
 * threads, so that one which hangs stops no other. Thread-safe.
 */
public final class DataDirectories implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(DataDirectories.class);
    private static final int THREADS_PER_DISK = 4;
    private static final int OPEN_SECONDS = 10;
    private static final int SOLE_OPEN_SECONDS = 120;
    private static final int RETRY_SECONDS = 2;

    /** Runs on the directory's threads. */
    public interface Action {
        void run(DataDirectory directory) throws IOException;
    }

    private interface Step {
        void run(Entry entry) throws IOException;
    }

    /** One value of {@code --dir}. One step at a time changes it. */
    private static final class Entry {
        final Path given;
        final ExecutorService threads = newThreads();
        volatile @Nullable DataDirectory directory;
        volatile boolean isLoaded;
        volatile boolean isOpen;
        volatile String problem = "";

        /** Completes with the last step's failure, or with null. */
        CompletableFuture<@Nullable Exception> step = CompletableFuture.completedFuture(null);

        Entry(Path given) {
            this.given = given.toAbsolutePath();
        }

        long progress() {
            DataDirectory locked = directory;
            return locked == null ? 0 : locked.progress.getAsLong();
        }
    }

    private final List<Entry> all;

    /** Leaves out the entries that have turned out to repeat another. */
    private final List<Entry> entries;

    private final Set<Path> formerMountPoints = ConcurrentHashMap.newKeySet();
    private volatile Action loader = directory -> {};
    private volatile long workerId;
    private volatile boolean isStopping;

    public DataDirectories(List<Path> dirs) {
        this.all = dirs.stream().map(Entry::new).toList();
        this.entries = new CopyOnWriteArrayList<>(all);
    }

    private static ExecutorService newThreads() {
        ThreadPoolExecutor pool = Threads.newPool("dovetail-disk", THREADS_PER_DISK, Integer.MAX_VALUE);
        // Work that comes after the shutdown only releases resources, so it runs on the caller's thread.
        pool.setRejectedExecutionHandler((task, stopped) -> task.run());
        return pool;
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
        List<Entry> loaded = entries.stream().filter(entry -> entry.isLoaded).toList();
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

    private List<Entry> withoutProblem() {
        return entries.stream().filter(entry -> entry.problem.isEmpty()).toList();
    }

    /** Skips the entries that have failed before. */
    private void runOnEach(Step step) throws StartupException {
        for (Entry entry : withoutProblem()) {
            entry.step = submit(entry, step);
            int seconds = withoutProblem().size() == 1 ? SOLE_OPEN_SECONDS : OPEN_SECONDS;
            Exception failure = awaitAnswer(entry, entry.step, seconds, 0).join();
            if (failure instanceof StartupException fatal) {
                throw fatal;
            }
            entry.problem = failure == null ? "" : String.valueOf(failure.getMessage());
        }
    }

    /** Gives up after that many seconds without progress. A disk with many journals may take far longer to load. */
    private static CompletableFuture<@Nullable Exception> awaitAnswer(
            Entry entry, CompletableFuture<@Nullable Exception> step, int seconds, long progressBefore) {
        IOException silence = new IOException("it has not answered for " + seconds + " s");
        return step.copy().completeOnTimeout(silence, seconds, SECONDS).thenCompose(failure -> {
            long progress = entry.progress();
            if (silence.equals(failure) && progress > progressBefore) {
                LOG.info("Still loading {}.", entry.given);
                return awaitAnswer(entry, step, seconds, progress);
            }
            return CompletableFuture.<@Nullable Exception>completedFuture(failure);
        });
    }

    /** Explains a failure on the entry's threads too, since that looks at the disk. */
    private static CompletableFuture<@Nullable Exception> submit(Entry entry, Step step) {
        return Futures.<@Nullable Exception>callOn(entry.threads, () -> {
            try {
                step.run(entry);
                return null;
            } catch (StartupException e) {
                return e;
            } catch (IOException e) {
                return new IOException(DiskErrors.describe(e), e);
            }
        });
    }

    private void lockIfMarked(Entry entry) throws IOException {
        Path root = DirectoryLayout.rootOf(entry.given);
        if (Files.exists(root.resolve(DirectoryMarker.NAME))) {
            lock(entry, root);
        }
    }

    private void lockAndMark(Entry entry) throws IOException {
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

    private void lock(Entry entry, Path root) throws IOException {
        for (DataDirectory other : locked().toList()) {
            if (other.isAt(root)) {
                LOG.warn("--dir names {} twice, the second time as {}; it is used once.", other.path(), entry.given);
                entries.remove(entry);
                return;
            }
        }
        entry.directory = DataDirectory.lock(root, entry.threads);
    }

    private void load(Entry entry) throws IOException {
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
                .map(DataDirectories::describe)
                .toList();
    }

    /** A directory that is being loaded has the path under which the store lists it. */
    private static DiskInfo describe(Entry entry) {
        DataDirectory directory = entry.directory;
        Path path = directory == null ? entry.given : directory.path();
        return new DiskInfo(path.toString(), 0, 0, entry.given + " is unusable: " + entry.problem);
    }

    /** {@code onOpened} takes over each directory that is loaded after the start. */
    public void retryUnopened(Action onOpened) {
        entries.stream().filter(entry -> !entry.isOpen).forEach(entry -> retryAfterStep(entry, onOpened));
    }

    private void retryAfterStep(Entry entry, Action onOpened) {
        entry.step.whenComplete((failure, bug) -> {
            if (bug != null) {
                // The store may have a part of the directory, so it cannot be loaded again.
                LOG.error("Cannot load {}.", entry.given, bug);
                entry.problem = "loading it failed with " + bug + "; restart the worker";
            } else if (!entry.isOpen && entries.contains(entry) && !isStopping) {
                setProblem(entry, failure);
                CompletableFuture.delayedExecutor(
                                entry.isLoaded && failure == null ? 0 : RETRY_SECONDS, SECONDS, entry.threads)
                        .execute(() -> retry(entry, onOpened));
            }
        });
    }

    private void retry(Entry entry, Action onOpened) {
        if (!isStopping) {
            entry.step = submit(entry, same -> openLate(entry, onOpened));
            awaitAnswer(entry, entry.step, OPEN_SECONDS, 0).thenAccept(failure -> setProblem(entry, failure));
            retryAfterStep(entry, onOpened);
        }
    }

    private void openLate(Entry entry, Action onOpened) throws IOException {
        if (!entry.isLoaded) {
            // What an earlier attempt locked may not be at the path any more.
            unlock(entry);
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

    private static void setProblem(Entry entry, @Nullable Exception failure) {
        if (failure != null && !entry.problem.equals(failure.getMessage())) {
            entry.problem = String.valueOf(failure.getMessage());
            LOG.warn("{} is unusable: {}", entry.given, entry.problem);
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
        for (Entry entry : entries) {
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

    private static void unlock(Entry entry) throws IOException {
        DataDirectory directory = entry.directory;
        entry.directory = null;
        if (directory != null) {
            directory.close();
        }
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
