package io.dovetail.worker.store;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.dovetail.api.Futures;
import io.dovetail.api.Threads;
import io.dovetail.api.history.WorkerInfo.DiskInfo;
import io.dovetail.worker.common.StartupException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One value of {@code --dir}, and the threads on which it is touched. One step at a time changes it. */
final class DirectoryEntry {
    private static final Logger LOG = LoggerFactory.getLogger(DirectoryEntry.class);
    private static final int THREADS_PER_DISK = 4;

    interface Step {
        void run(DirectoryEntry entry) throws IOException;
    }

    final Path given;
    final ExecutorService threads = newThreads();
    volatile @Nullable DataDirectory directory;
    volatile boolean isLoaded;
    volatile boolean isOpen;
    volatile String problem = "";

    /** Completes with the last step's failure, or with null. */
    CompletableFuture<@Nullable Exception> step = CompletableFuture.completedFuture(null);

    DirectoryEntry(Path given) {
        this.given = given.toAbsolutePath();
    }

    private static ExecutorService newThreads() {
        ThreadPoolExecutor pool = Threads.newPool("dovetail-disk", THREADS_PER_DISK, Integer.MAX_VALUE);
        // Work that comes after the shutdown only releases resources, so it runs on the caller's thread.
        pool.setRejectedExecutionHandler((task, stopped) -> task.run());
        return pool;
    }

    /**
     * Starts a step, and returns its failure or null. After that many seconds without progress the result is a failure,
     * while {@link #step} goes on. A disk with many journals may take far longer to load.
     */
    CompletableFuture<@Nullable Exception> run(Step next, int seconds) {
        CompletableFuture<@Nullable Exception> started =
                Futures.<@Nullable Exception>callOn(threads, () -> attempt(next));
        step = started;
        return awaitAnswer(started, seconds, 0);
    }

    /** Explains a failure on the directory's threads too, since that looks at the disk. */
    private @Nullable Exception attempt(Step next) {
        try {
            next.run(this);
            return null;
        } catch (StartupException e) {
            return e;
        } catch (IOException e) {
            return new IOException(DiskErrors.describe(e), e);
        }
    }

    private CompletableFuture<@Nullable Exception> awaitAnswer(
            CompletableFuture<@Nullable Exception> started, int seconds, long progressBefore) {
        IOException silence = new IOException("it has not answered for " + seconds + " s");
        return started.copy().completeOnTimeout(silence, seconds, SECONDS).thenCompose(failure -> {
            DataDirectory locked = directory;
            long progress = locked == null ? 0 : locked.progress.getAsLong();
            if (silence.equals(failure) && progress > progressBefore) {
                LOG.info("Still loading {}.", given);
                return awaitAnswer(started, seconds, progress);
            }
            return CompletableFuture.<@Nullable Exception>completedFuture(failure);
        });
    }

    /** Logs a failure unless it repeats the last one. */
    void setProblem(@Nullable Exception failure) {
        if (failure != null && !problem.equals(failure.getMessage())) {
            problem = String.valueOf(failure.getMessage());
            LOG.warn("{} is unusable: {}", given, problem);
        }
    }

    /** A directory that is being loaded has the path under which the store lists it. */
    DiskInfo describeUnopened() {
        DataDirectory locked = directory;
        Path path = locked == null ? given : locked.path();
        return new DiskInfo(path.toString(), 0, 0, given + " is unusable: " + problem);
    }

    void unlock() throws IOException {
        DataDirectory locked = directory;
        directory = null;
        if (locked != null) {
            locked.close();
        }
    }
}
