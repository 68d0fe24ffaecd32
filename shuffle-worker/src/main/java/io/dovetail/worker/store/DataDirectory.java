package io.dovetail.worker.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.dovetail.api.Ids;
import io.dovetail.worker.common.StartupException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A data directory that this worker has locked. It holds these files:
 *
 * <pre>
 * dovetail.properties    format=1 and worker=ID; the format's number stands for every file below
 * lock                   locked while a worker runs
 * epochs/EPOCH/journal   see Journal
 * epochs/EPOCH/N.data    see Segment
 * epochs/EPOCH/N.index
 * </pre>
 */
public final class DataDirectory implements AutoCloseable {

    static final String EPOCHS = "epochs";
    private static final int FORMAT = 1;
    private static final List<String> CONTENTS =
            List.of(DirectoryMarker.NAME, "lock", "probe", EPOCHS, "jobs", "peers", "drain");
    private static final Logger LOG = LoggerFactory.getLogger(DataDirectory.class);

    /**
     * Closing any channel of a file drops the process's lock on it, so a second worker in this JVM must not open it.
     */
    private static final Set<Path> LOCKED_HERE = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel lock;

    private DataDirectory(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    /** Creates the directory if it is missing, and locks it. */
    public static DataDirectory lock(Path directory) throws StartupException {
        try {
            Files.createDirectories(directory);
            Path real = directory.toRealPath();
            makePrivate(real);
            if (LOCKED_HERE.add(real)) {
                DataDirectory locked = null;
                try {
                    locked = tryLock(real);
                } finally {
                    if (locked == null) {
                        LOCKED_HERE.remove(real);
                    }
                }
                if (locked != null) {
                    return locked;
                }
            }
        } catch (IOException e) {
            throw unwritable(directory, e);
        }
        throw new StartupException(
                "The directory " + directory + " is in use by another worker; give each its own --dir.");
    }

    /** Restricts the worker's own entries, and the directory too if it holds no other files. */
    private static void makePrivate(Path directory) {
        // The entries need their own restriction, because this user may be unable to change a mount point's mode.
        CONTENTS.forEach(name -> PrivateFiles.restrictOrWarn(directory.resolve(name)));
        try (Stream<Path> entries = Files.list(directory)) {
            boolean isOurs = entries.map(entry -> entry.getFileName().toString())
                    .allMatch(name -> CONTENTS.contains(name) || name.equals("lost+found"));
            if (isOurs && !PrivateFiles.isSticky(directory)) {
                PrivateFiles.restrict(directory);
            }
        } catch (IOException | UncheckedIOException e) {
            LOG.info("Others may list {}, though not open what the worker keeps there: {}", directory, e.toString());
        }
    }

    private static @Nullable DataDirectory tryLock(Path directory) throws IOException {
        FileChannel channel = PrivateFiles.open(directory.resolve("lock"), CREATE, WRITE);
        boolean locked = false;
        try {
            locked = channel.tryLock() != null;
            return locked ? new DataDirectory(directory, channel) : null;
        } finally {
            if (!locked) {
                channel.close();
            }
        }
    }

    public Path path() {
        return path;
    }

    /** Checks each directory's format. Returns the first worker id found, or a new one, and writes it to all. */
    public static long identify(List<DataDirectory> directories) throws StartupException {
        List<OptionalLong> ids = new ArrayList<>();
        for (DataDirectory directory : directories) {
            ids.add(directory.readId());
        }
        long id = ids.stream().flatMapToLong(OptionalLong::stream).findFirst().orElseGet(Ids::random);
        for (int i = 0; i < directories.size(); i++) {
            if (!ids.get(i).equals(OptionalLong.of(id))) {
                directories.get(i).writeId(id);
            }
        }
        return id;
    }

    private OptionalLong readId() throws StartupException {
        Path marker = path.resolve(DirectoryMarker.NAME);
        Properties properties = new Properties();
        try (InputStream in = Files.newInputStream(marker)) {
            properties.load(in);
        } catch (NoSuchFileException e) {
            return OptionalLong.empty();
        } catch (IOException | IllegalArgumentException e) {
            throw new StartupException("Cannot read " + marker + ": " + e + ".");
        }
        String format = properties.getProperty("format", "");
        OptionalLong id = Ids.parse(properties.getProperty("worker", ""));
        if (format.matches("\\d+") && !format.equals(String.valueOf(FORMAT))) {
            throw new StartupException("The directory " + path + " has disk format version " + format
                    + ", and this worker reads version " + FORMAT + "; run a newer worker, or use another --dir.");
        }
        if (!format.matches("\\d+") || id.isEmpty()) {
            throw new StartupException(marker + " is damaged; delete it to keep the data under a new worker id.");
        }
        return id;
    }

    /** Records a new worker id. If that fails, the worker restarts with the old id and changes it again. */
    public void changeId(long id) {
        try {
            if (readId().isEmpty()) {
                throw new StartupException("The directory " + path + " is unavailable.");
            }
            writeId(id);
        } catch (StartupException e) {
            LOG.warn("The worker's new id is not recorded. {}", e.getMessage());
        }
    }

    private void writeId(long id) throws StartupException {
        String content = "format=" + FORMAT + "\nworker=" + Ids.format(id) + "\n";
        try {
            AtomicFiles.write(path.resolve(DirectoryMarker.NAME), UTF_8.encode(content));
        } catch (IOException e) {
            throw unwritable(path, e);
        }
    }

    private static StartupException unwritable(Path directory, IOException cause) {
        String why = cause instanceof AccessDeniedException
                ? "permission denied"
                : cause instanceof FileAlreadyExistsException ? "it is not a directory" : cause.getMessage();
        return new StartupException("Cannot write to the directory " + directory + " (" + why
                + "); give --dir one that this user may write to.");
    }

    @Override
    public void close() throws IOException {
        try {
            lock.close();
        } finally {
            LOCKED_HERE.remove(path);
        }
    }
}
