package io.dovetail.worker.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.dovetail.api.Ids;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The files of a data directory. They are recognized by their contents too, since others may use the same names.
 *
 * <pre>
 * dovetail.properties    see DirectoryMarker
 * dovetail.probe         exists while Disk tests a write
 * dovetail.clock         see SavedClock
 * lock                   locked while a worker runs
 * epochs/EPOCH/journal   see Journal
 * epochs/EPOCH/N.data    see Segment
 * epochs/EPOCH/N.index
 * jobs/                  see JobFiles; it is dovetail-jobs/ if the name is taken
 * peers, peer-states     see SavedFile
 * drain                  see DrainFile
 * </pre>
 */
public final class DirectoryLayout {
    public static final String CLOCK = "dovetail.clock";
    public static final String DRAIN = "drain";
    public static final String PEERS = "peers";
    public static final String PEER_STATES = "peer-states";
    public static final String RUNNING_JOBS = "running";

    /** The name of a job's record, or of one that was being written. */
    public static final Pattern JOB_FILE = Pattern.compile("[0-9a-f]{16}(\\.[\\w.-]*)?\\.job(\\.new)?");

    static final String EPOCHS = "epochs";
    static final String LOCK = "lock";
    static final String PROBE = "dovetail.probe";
    private static final String JOBS = "jobs";
    private static final String SPARE_JOBS = "dovetail-jobs";
    private static final String SUBDIRECTORY = "dovetail-data";
    private static final String FIRST_LINE = "format=";
    private static final Logger LOG = LoggerFactory.getLogger(DirectoryLayout.class);

    private DirectoryLayout() {}

    /** Returns where the worker's files are, or will be. A directory with others' files gets a subdirectory. */
    static Path rootOf(Path given) throws IOException {
        if (Files.exists(given.resolve(DirectoryMarker.NAME))) {
            return given;
        }
        Path subdirectory = given.resolve(SUBDIRECTORY);
        if (Files.exists(subdirectory)) {
            return subdirectory;
        }
        List<Path> entries = list(given);
        if (isOwn(given.resolve(LOCK))) {
            // What cannot be read now must not be taken for others' files.
            checkReadable(given);
        }
        // Deleting a damaged marker must not lose the data.
        boolean hasData = entries.stream().anyMatch(entry -> isOwn(entry) && holdsFiles(entry));
        boolean wasUsed = entries.stream().anyMatch(Files::isRegularFile)
                && entries.stream().allMatch(DirectoryLayout::isOwn);
        return entries.isEmpty() || hasData || wasUsed ? given : subdirectory;
    }

    /** Throws if the worker could not read what it reads at its start. */
    static void checkReadable(Path root) throws IOException {
        list(root.resolve(EPOCHS));
        if (Files.isRegularFile(root.resolve(DRAIN))) {
            hasFormatLine(root.resolve(DRAIN));
        }
    }

    /** Returns every directory in which a worker may have stored job records. */
    public static List<Path> formerJobsOf(Path dataDirectory) {
        return List.of(dataDirectory.resolve(JOBS), dataDirectory.resolve(SPARE_JOBS));
    }

    /** Returns the directory for the job store. */
    public static Path jobsOf(Path dataDirectory) {
        Path jobs = dataDirectory.resolve(JOBS);
        Path spare = dataDirectory.resolve(SPARE_JOBS);
        return Files.exists(spare) || isOthersJobs(jobs) ? spare : jobs;
    }

    private static boolean isOthersJobs(Path jobs) {
        try {
            boolean hasOtherOwner =
                    !Files.getOwner(jobs).equals(Files.getOwner(jobs.resolveSibling(DirectoryMarker.NAME)));
            return !Files.isDirectory(jobs) || (hasOtherOwner && !Files.isWritable(jobs)) || !isJobStore(jobs);
        } catch (IOException missingOrUnreadable) {
            // An error proves nothing, and must not move the job store.
            return false;
        }
    }

    private static boolean isJobStore(Path directory) throws IOException {
        Predicate<String> isRecord = JOB_FILE.asMatchPredicate();
        Path running = directory.resolve(RUNNING_JOBS);
        return holdsOnly(directory, isRecord.or(RUNNING_JOBS::equals))
                && !Files.isRegularFile(running)
                && namesIn(running).stream().allMatch(isRecord);
    }

    /**
     * Removes others' access to the worker's own entries, which a restore or Kubernetes' fsGroup may have granted. The
     * directory itself is restricted only if it holds nothing else, and is not a disk's root.
     */
    static void makePrivate(Path root) throws IOException {
        List<Path> entries = list(root);
        List<Path> own = entries.stream().filter(DirectoryLayout::isOwn).toList();
        own.forEach(PrivateFiles::restrictOrWarn);
        if (own.equals(entries)
                && !PrivateFiles.isSticky(root)
                && !MountPoints.of(root).equals(root)) {
            try {
                PrivateFiles.restrict(root);
            } catch (IOException e) {
                String why = DiskErrors.describe(e);
                LOG.info("Others may list {}, though not open what the worker keeps there: {}", root, why);
            }
        }
    }

    private static boolean isOwn(Path entry) {
        try {
            return switch (entry.getFileName().toString().replaceFirst("\\.new$", "")) {
                case DirectoryMarker.NAME, PROBE, CLOCK, SPARE_JOBS -> true;
                case LOCK -> Files.isRegularFile(entry) && Files.size(entry) == 0;
                case EPOCHS -> holdsOnly(entry, name -> Ids.parse(name).isPresent());
                case JOBS -> isJobStore(entry);
                case PEERS, PEER_STATES, DRAIN -> Files.isRegularFile(entry) && hasFormatLine(entry);
                default -> false;
            };
        } catch (IOException unreadable) {
            return false;
        }
    }

    /** An empty directory counts if it has the mode that the worker gives its own. */
    private static boolean holdsOnly(Path directory, Predicate<String> isOwnName) throws IOException {
        List<String> names = namesIn(directory);
        return names.isEmpty()
                ? PrivateFiles.isPrivate(directory)
                : names.stream().allMatch(isOwnName);
    }

    /** Leaves out hidden files, such as those that NFS keeps for deleted ones. */
    private static List<String> namesIn(Path directory) throws IOException {
        return list(directory).stream()
                .map(entry -> entry.getFileName().toString())
                .filter(name -> !name.startsWith("."))
                .toList();
    }

    /** Returns whether a job store has a record, or the directory of the epochs a journal. */
    public static boolean holdsFiles(Path directory) {
        try (Stream<Path> below = Files.walk(directory, 2)) {
            return below.skip(1)
                    .map(file -> file.getFileName().toString())
                    .anyMatch(JOB_FILE.asMatchPredicate().or(Journal.FILE::equals));
        } catch (IOException | UncheckedIOException unreadable) {
            return false;
        }
    }

    private static boolean hasFormatLine(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(FIRST_LINE.length()), UTF_8).equals(FIRST_LINE);
        }
    }

    /** Leaves out what the file system itself has made. A missing directory counts as empty. */
    static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.filter(entry -> !entry.endsWith("lost+found"))
                    .sorted()
                    .toList();
        } catch (NoSuchFileException e) {
            return List.of();
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
    }
}
