package io.dovetail.worker.membership;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Ids;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.worker.store.AtomicFiles;
import io.dovetail.worker.store.DirectoryMarker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The workers that this worker knows, itself included. Safe for all threads; only the constructor waits for the disk.
 * The file has the line {@code format=1}, then a line {@code ID NAME IP PORT SEEN} for each worker.
 */
public final class PeerRegistry {
    static final Duration FORGET_AFTER = Duration.ofDays(1);

    private static final Logger LOG = LoggerFactory.getLogger(PeerRegistry.class);
    private static final String FORMAT = "format=1";
    static final int MAX_WORKERS = 4096;
    private static final Pattern HOST = Pattern.compile("\\p{Graph}{1,254}");

    /** A later sighting at the same address is saved only this often. */
    private static final long SIGHTING_MILLIS = 3_600_000;

    /** An unregistered worker still answers for this long, so sightings in that time are ignored. */
    private static final long LEAVING_MILLIS = 10_000;

    private final Path file;
    private final Executor writer;
    private final InstantSource clock;
    private final Map<Long, KnownWorker> workers = new LinkedHashMap<>();
    private final Map<Long, Long> goneAt = new HashMap<>();
    private long changes = 1;
    private long savedAt;
    private boolean saving;
    private boolean saveFailed;

    /** {@code file} is in a data directory, and {@code writer} runs one task at a time. */
    public PeerRegistry(Path file, Executor writer, InstantSource clock) {
        this.file = file;
        this.writer = writer;
        this.clock = clock;
        try {
            List<String> lines = Files.readAllLines(file);
            checkArgument(!lines.isEmpty() && lines.get(0).equals(FORMAT), "it does not start with %s", FORMAT);
            lines.stream().skip(1).map(PeerRegistry::parse).forEach(worker -> workers.put(worker.id(), worker));
        } catch (NoSuchFileException e) {
            LOG.debug("{} does not exist yet.", file);
        } catch (IOException | IllegalArgumentException e) {
            LOG.warn("Cannot read all of {}, so workers are learnt anew: {}", file, e.toString());
        }
    }

    private static KnownWorker parse(String line) {
        List<String> words = Splitter.on(' ').splitToList(line);
        checkArgument(words.size() == 5, "a line does not have five words");
        long id = Ids.parse(words.get(0)).orElseThrow(() -> new IllegalArgumentException("a line has a bad id"));
        Endpoint endpoint = new Endpoint(words.get(1), words.get(2), Integer.parseInt(words.get(3)));
        long seenAt = Long.parseLong(words.get(4));
        checkArgument(isValid(endpoint), "a line has a bad address");
        return new KnownWorker(id, endpoint, seenAt);
    }

    static boolean isValid(Endpoint endpoint) {
        return HOST.matcher(endpoint.name()).matches()
                && HOST.matcher(endpoint.ip()).matches()
                && InetAddresses.isInetAddress(endpoint.ip())
                && endpoint.port() > 0
                && endpoint.port() <= 0xFFFF;
    }

    /** Records that this worker or a master has just reached the worker at the endpoint. */
    public void onSeen(long id, Endpoint endpoint) {
        learn(new KnownWorker(id, endpoint, Long.MAX_VALUE));
    }

    /** The latest sighting decides where a worker is, and which worker is at an address. */
    public synchronized void learn(KnownWorker reported) {
        long now = clock.millis();
        KnownWorker sighting = new KnownWorker(reported.id(), reported.endpoint(), Math.min(now, reported.seenAt()));
        if (sighting.seenAt() <= goneAt.getOrDefault(sighting.id(), Long.MIN_VALUE)) {
            return;
        }
        KnownWorker before = workers.get(sighting.id());
        if (before != null && before.seenAt() > sighting.seenAt() && before.seenAt() <= now) {
            return;
        }
        if (before != null && isSameAddress(before, sighting)) {
            workers.put(sighting.id(), sighting);
            if (now - savedAt > SIGHTING_MILLIS) {
                saveSoon();
            }
        } else if (isValid(sighting.endpoint()) && (before != null || workers.size() < MAX_WORKERS)) {
            workers.values().removeIf(other -> isSameAddress(other, sighting) && other.seenAt() <= sighting.seenAt());
            if (workers.values().stream().noneMatch(other -> isSameAddress(other, sighting))) {
                workers.put(sighting.id(), sighting);
                changes++;
                saveSoon();
            }
        }
    }

    private static boolean isSameAddress(KnownWorker one, KnownWorker other) {
        return one.endpoint().port() == other.endpoint().port()
                && one.endpoint().ip().equals(other.endpoint().ip());
    }

    /** Forgets a drained worker, and ignores older sightings of it that other workers still report. */
    public synchronized void unregister(long id) {
        long now = clock.millis();
        goneAt.values().removeIf(time -> now - time > FORGET_AFTER.toMillis());
        if (workers.remove(id) != null) {
            goneAt.put(id, now + LEAVING_MILLIS);
            saveSoon();
        }
    }

    /** Forgets a worker that has not been seen for long, since machines are replaced. Returns whether it did. */
    public synchronized boolean onSilent(long id) {
        KnownWorker worker = workers.get(id);
        boolean isGone = worker != null && clock.millis() - worker.seenAt() > FORGET_AFTER.toMillis();
        if (isGone) {
            workers.remove(id);
            saveSoon();
        }
        return isGone;
    }

    synchronized Optional<Endpoint> endpointOf(long id) {
        return Optional.ofNullable(workers.get(id)).map(KnownWorker::endpoint);
    }

    public synchronized List<KnownWorker> all() {
        return List.copyOf(workers.values());
    }

    /** Returns a count that grows whenever a worker is added or moves. */
    public synchronized long changes() {
        return changes;
    }

    /** Writes the file if the last attempt failed. Call it periodically. */
    public synchronized void saveIfDue() {
        if (saveFailed) {
            saveSoon();
        }
    }

    private void saveSoon() {
        if (!saving) {
            saving = true;
            try {
                writer.execute(this::save);
            } catch (RejectedExecutionException e) {
                // The next sighting tries again.
                saving = false;
                savedAt = 0;
            }
        }
    }

    private void save() {
        StringBuilder text = new StringBuilder(FORMAT).append('\n');
        synchronized (this) {
            saving = false;
            savedAt = clock.millis();
            for (KnownWorker worker : workers.values()) {
                Endpoint at = worker.endpoint();
                text.append(Ids.format(worker.id()) + " " + at.name() + " " + at.ip() + " " + at.port() + " "
                        + worker.seenAt() + "\n");
            }
        }
        try {
            DirectoryMarker.require(requireNonNull(file.getParent()));
            AtomicFiles.write(file, UTF_8.encode(text.toString()));
            onSaved(null);
        } catch (IOException e) {
            onSaved(e);
        }
    }

    private synchronized void onSaved(@Nullable IOException cause) {
        if (cause != null && !saveFailed) {
            LOG.warn(
                    "Cannot write {}, so until it can a restart forgets the other workers: {}", file, cause.toString());
        }
        saveFailed = cause != null;
    }
}
