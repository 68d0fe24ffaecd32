package io.dovetail.worker.lifecycle;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Longs;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.common.StartupException;
import io.dovetail.worker.store.AtomicFiles;
import io.dovetail.worker.store.DirectoryLayout;
import io.dovetail.worker.store.DirectoryMarker;
import io.dovetail.worker.store.DiskErrors;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Stores the drain's state across restarts, in every data directory, since a failing disk is a reason to drain. The
 * lines are {@code format=1}, {@code state=draining} or {@code drained}, {@code start=MILLIS} and optionally
 * {@code deadline=MILLIS}. A worker in service has no such file.
 */
final class DrainFile {
    private static final String FORMAT = "1";

    private final List<Path> directories;

    /** The last status written to each directory, so that a retry skips those that are up to date. */
    private final Map<Path, DrainStatus> written = new HashMap<>();

    DrainFile(List<Path> directories) {
        this.directories = new CopyOnWriteArrayList<>(directories);
    }

    /** The next {@link #write} replaces whatever status the directory has. */
    void add(Path directory) {
        directories.add(directory);
    }

    DrainStatus read() throws StartupException {
        for (Path directory : directories) {
            Path file = directory.resolve(DirectoryLayout.DRAIN);
            Properties lines = new Properties();
            try (InputStream in = Files.newInputStream(file)) {
                lines.load(in);
            } catch (NoSuchFileException e) {
                continue;
            } catch (IOException | IllegalArgumentException e) {
                throw new StartupException("Cannot read " + file + ": " + DiskErrors.describe(e) + ".");
            }
            return parse(file, lines);
        }
        return DrainStatus.SERVING;
    }

    private static DrainStatus parse(Path file, Properties lines) throws StartupException {
        String state = lines.getProperty("state", "");
        Long start = Longs.tryParse(lines.getProperty("start", ""));
        Long deadline = Longs.tryParse(lines.getProperty("deadline", ""));
        if (!FORMAT.equals(lines.getProperty("format")) || !state.matches("draining|drained") || start == null) {
            throw new StartupException(file + " is damaged, or not of format version " + FORMAT
                    + "; delete it to put the worker in service, and then drain it again if need be.");
        }
        WorkerState parsed = state.equals("drained") ? WorkerState.DRAINED : WorkerState.DRAINING;
        return DrainStatus.of(parsed, start, deadline == null ? OptionalLong.empty() : OptionalLong.of(deadline));
    }

    /** Tries every directory, and then throws the first failure. Only one thread at a time may call it. */
    void write(DrainStatus status) throws IOException {
        String state = status.state() == WorkerState.DRAINED ? "drained" : "draining";
        OptionalLong deadline = status.deadline();
        String text = "format=" + FORMAT + "\nstate=" + state + "\nstart=" + status.startTime() + "\n"
                + (deadline.isPresent() ? "deadline=" + deadline.getAsLong() + "\n" : "");
        IOException failure = null;
        for (Path directory : directories) {
            if (status.equals(written.get(directory))) {
                continue;
            }
            Path file = directory.resolve(DirectoryLayout.DRAIN);
            written.remove(directory);
            try {
                DirectoryMarker.require(directory);
                if (status.state() == WorkerState.SERVING) {
                    Files.deleteIfExists(file);
                } else {
                    AtomicFiles.write(file, UTF_8.encode(text));
                }
                written.put(directory, status);
            } catch (IOException e) {
                String why = "cannot change " + file + ": " + DiskErrors.describe(e);
                failure = failure == null ? new IOException(why, e) : failure;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }
}
