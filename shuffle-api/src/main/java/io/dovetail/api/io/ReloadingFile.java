package io.dovetail.api.io;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A value that is parsed from files, and again when they change. It compares content, since a replaced link or file may
 * keep its timestamp. Files that cannot be read or parsed leave the last value in place. Thread-safe.
 */
public final class ReloadingFile<T> {
    private static final long POLL_MILLIS = 500;

    /** Returns the content of each file. */
    public interface Reader {
        List<String> read() throws IOException;
    }

    /** {@code previous} is null at the first call. */
    public interface Parser<T> {
        T parse(List<String> contents, @Nullable T previous) throws IOException;
    }

    private final Reader reader;
    private final Parser<T> parser;
    private final Consumer<Exception> onProblem;
    private volatile T value;
    private List<String> lastRead;
    private List<String> lastParsed;
    private volatile String lastProblem = "";

    /** Throws if the first read fails. {@code onProblem} is called once for each later problem. */
    public ReloadingFile(Reader reader, Parser<T> parser, Consumer<Exception> onProblem) throws IOException {
        this.reader = reader;
        this.parser = parser;
        this.onProblem = onProblem;
        this.lastRead = reader.read();
        this.lastParsed = lastRead;
        this.value = parser.parse(lastParsed, null);
    }

    /** Follows one text file. */
    public static <T> ReloadingFile<T> ofText(Path path, Parser<T> parser, Consumer<Exception> onProblem)
            throws IOException {
        RereadableFile file = new RereadableFile(path);
        return new ReloadingFile<>(() -> List.of(SmallFiles.decode(file.read())), parser, onProblem);
    }

    /** Never blocks. */
    public T get() {
        return value;
    }

    /** Returns whether the files cannot be used, so that an earlier value applies. Never blocks. */
    public boolean isStale() {
        return !lastProblem.isEmpty();
    }

    /** Calls {@link #poll} on a thread of its own, until the returned action is run. */
    public Runnable watch() {
        ScheduledExecutorService thread =
                Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("dovetail-files", true));
        thread.scheduleWithFixedDelay(this::poll, POLL_MILLIS, POLL_MILLIS, MILLISECONDS);
        return thread::shutdown;
    }

    /**
     * Applies content only if the previous call read the same, so that a half-written file has no effect. Likewise it
     * reports a file as unreadable only at the second call, since an editor may remove a file while it saves it.
     */
    public void poll() {
        reload(true);
    }

    /** Applies the current content at once. */
    public void refresh() {
        reload(false);
    }

    private synchronized void reload(boolean mustBeStable) {
        List<String> before = lastRead;
        lastRead = List.of();
        try {
            lastRead = reader.read();
            if (!lastRead.equals(lastParsed) && (!mustBeStable || lastRead.equals(before))) {
                value = parser.parse(lastRead, value);
                lastParsed = lastRead;
                lastProblem = "";
            }
        } catch (IOException | RuntimeException e) {
            if (mustBeStable && lastRead.isEmpty() && !before.isEmpty()) {
                return;
            }
            // Parsing the same content again would repeat its warnings.
            lastParsed = lastRead;
            if (!e.toString().equals(lastProblem)) {
                onProblem.accept(e);
            }
            lastProblem = e.toString();
        }
    }
}
