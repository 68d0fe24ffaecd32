package io.dovetail.testing;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.dovetail.worker.Worker;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.config.WorkerConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Runs workers inside the test JVM, on loopback and in a temporary directory.
 *
 * <p>Register it with {@code @RegisterExtension}: in a static field the workers serve the whole class, and in an
 * instance field one test. They start on first use, so another field's initializer can ask for the settings.
 */
public final class DovetailExtension
        implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
    private final int count;
    private final List<Worker> workers = new ArrayList<>();
    private @Nullable Path folder;
    private int openScopes;

    private DovetailExtension(int count) {
        this.count = count;
    }

    public static DovetailExtension withWorkers(int count) {
        checkArgument(count > 0, "At least one worker is needed, not %s", count);
        return new DovetailExtension(count);
    }

    /** Returns the settings that make a Flink cluster use these workers, for {@code Configuration.fromMap}. */
    public synchronized Map<String, String> flinkSettings() {
        return FlinkSettings.dovetail(running().stream()
                .map(worker -> Loopback.HOST + ":" + worker.port())
                .toList());
    }

    /** Returns the bytes that producers have sent to the workers, after compression. */
    public long bytesWritten() {
        return sum(WorkerStats::bytesWritten);
    }

    /** Returns the bytes that the workers have sent to consumers. */
    public long bytesRead() {
        return sum(WorkerStats::bytesRead);
    }

    /** Returns the bytes that the workers hold now. A job's data goes shortly after the job has ended. */
    public long storedBytes() {
        return sum(WorkerStats::storedBytes);
    }

    public long storedPartitions() {
        return sum(WorkerStats::partitions);
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        enter();
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        enter();
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        leave();
    }

    @Override
    public void afterAll(ExtensionContext context) throws IOException {
        leave();
    }

    private synchronized void enter() {
        openScopes++;
    }

    private synchronized void leave() throws IOException {
        if (--openScopes > 0 || folder == null) {
            return;
        }
        workers.forEach(Worker::close);
        workers.clear();
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        folder = null;
    }

    private synchronized long sum(ToLongFunction<WorkerStats> figure) {
        return running().stream().map(Worker::stats).mapToLong(figure).sum();
    }

    private List<Worker> running() {
        try {
            if (folder == null) {
                folder = Files.createTempDirectory("dovetail-");
            }
            while (workers.size() < count) {
                workers.add(Worker.start(WorkerConfig.onFreePorts(folder.resolve("worker-" + workers.size()))
                        .with(config -> config.bind = Loopback.ADDRESS)));
            }
            return workers;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
