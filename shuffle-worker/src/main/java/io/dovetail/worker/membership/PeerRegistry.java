package io.dovetail.worker.membership;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import com.google.common.net.InetAddresses;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.api.wire.StateMessages.StateNotice;
import io.dovetail.api.wire.StateMessages.StateReport;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.common.ClockOffset;
import io.dovetail.worker.store.DirectoryLayout;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The workers that this worker knows, itself included, and their states. Safe for all threads; only the constructor
 * waits for the disk. The file has a line {@code ID NAME IP PORT SEEN} for each worker.
 */
public final class PeerRegistry {
    static final Duration FORGET_AFTER = Duration.ofDays(1);

    static final int MAX_WORKERS = 4096;
    private static final Pattern HOST = Pattern.compile("\\p{Graph}{1,254}");

    /** A later sighting at the same address is saved only this often. */
    private static final long SIGHTING_MILLIS = 3_600_000;

    private final InstantSource clock;
    private final Map<Long, KnownWorker> workers = new LinkedHashMap<>();
    private final SavedFile file;
    private final PeerStates states;
    private long changes = 1;
    private long savedAt;

    /** {@code path} is in a data directory, and {@code writer} runs one task at a time. */
    public PeerRegistry(Path path, Executor writer, InstantSource clock) {
        this.clock = clock;
        file = new SavedFile(path, "the other workers", writer, this::lines);
        file.read(5, words -> workers.put(SavedFile.parseId(words.get(0)), parse(words)));
        states = new PeerStates(path.resolveSibling(DirectoryLayout.PEER_STATES), writer, workers.keySet());
    }

    private static KnownWorker parse(List<String> words) {
        Endpoint endpoint = new Endpoint(words.get(1), words.get(2), Integer.parseInt(words.get(3)));
        checkArgument(isValid(endpoint), "a line has a bad address");
        return new KnownWorker(SavedFile.parseId(words.get(0)), endpoint, Long.parseLong(words.get(4)));
    }

    private synchronized List<String> lines() {
        savedAt = clock.millis();
        return workers.values().stream()
                .map(worker -> {
                    Endpoint at = worker.endpoint();
                    return Ids.format(worker.id()) + " " + at.name() + " " + at.ip() + " " + at.port() + " "
                            + worker.seenAt();
                })
                .toList();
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

    /** Like {@link #onSeen}, but a worker that is already known keeps its address. */
    synchronized void onSeenAnywhere(long id, Endpoint endpoint) {
        onSeen(id, endpointOf(id).orElse(endpoint));
    }

    /** The latest sighting decides where a worker is, and which worker is at an address. An old sighting adds no worker, or a forgotten one would return. */
    public synchronized void learn(KnownWorker reported) {
        long now = clock.millis();
        KnownWorker sighting = new KnownWorker(reported.id(), reported.endpoint(), Math.min(now, reported.seenAt()));
        KnownWorker before = workers.get(sighting.id());
        if (before != null && before.seenAt() > sighting.seenAt() && before.seenAt() <= now) {
            return;
        }
        if (before != null && isSameAddress(before, sighting)) {
            workers.put(sighting.id(), sighting);
            if (now - savedAt > SIGHTING_MILLIS) {
                file.saveSoon();
            }
        } else if (isValid(sighting.endpoint()) && (before != null || (isRecent(sighting) && makeRoomFor(sighting)))) {
            all().stream()
                    .filter(other -> isSameAddress(other, sighting) && other.seenAt() <= sighting.seenAt())
                    .forEach(other -> forget(other.id()));
            if (workers.values().stream().noneMatch(other -> isSameAddress(other, sighting))) {
                workers.put(sighting.id(), sighting);
                changes++;
                file.saveSoon();
            }
        }
    }

    private static boolean isSameAddress(KnownWorker one, KnownWorker other) {
        return one.endpoint().port() == other.endpoint().port()
                && one.endpoint().ip().equals(other.endpoint().ip());
    }

    /** Drained workers must not keep new ones out of a service that scales often. */
    private boolean makeRoomFor(KnownWorker sighting) {
        if (workers.size() >= MAX_WORKERS) {
            workers.values().stream()
                    .filter(worker -> isDrained(worker.id()) && worker.seenAt() < sighting.seenAt())
                    .min(Comparator.comparingLong(KnownWorker::seenAt))
                    .ifPresent(oldest -> forget(oldest.id()));
        }
        return workers.size() < MAX_WORKERS;
    }

    /** Learns the workers that the worker at {@code source} lists. Another machine's loopback is of no use here. */
    public void learnFrom(Endpoint source, List<KnownWorker> listed) {
        listed.stream()
                .filter(worker -> isLoopback(source) || !isLoopback(worker.endpoint()))
                .forEach(this::learn);
    }

    /** Converts sightings to this worker's clock. A mere delay must not make one seem newer at each worker it passes. */
    public static List<KnownWorker> shift(List<KnownWorker> sightings, long ahead) {
        return Lists.transform(sightings, worker -> worker.shift(ClockOffset.significant(ahead)));
    }

    private static boolean isLoopback(Endpoint endpoint) {
        return isValid(endpoint) && InetAddresses.forString(endpoint.ip()).isLoopbackAddress();
    }

    /** Learns from a report that the worker at {@code source} has just given to a request made with {@code key}. */
    public void learnFrom(Endpoint source, Principal key, StateReport report) {
        long ahead = clock.millis() - report.time();
        List<KnownWorker> listed = shift(report.workers(), ahead);
        if (!key.maySetStates()) {
            // Without its state, a drained worker would show as down.
            Set<Long> drained = report.others().stream()
                    .filter(notice -> notice.state() == WorkerState.DRAINED)
                    .map(StateNotice::workerId)
                    .collect(Collectors.toSet());
            learnFrom(
                    source,
                    listed.stream()
                            .filter(worker -> !drained.contains(worker.id()))
                            .toList());
            return;
        }
        learnFrom(source, listed);
        report.others().forEach(notice -> learnState(notice.shift(ahead), false));
        learnState(report.own().shift(ahead), true);
    }

    /** Ignores a worker that is not known. A notice is first-hand if its worker has just sent it to this one. */
    public synchronized void learnState(StateNotice notice, boolean isFirstHand) {
        if (workers.containsKey(notice.workerId())) {
            states.learn(notice, isFirstHand);
        }
    }

    /** Returns the notice for a worker that sends none, from the state and the HTTP port that it has just shown. */
    public synchronized StateNotice infer(long id, WorkerState state, OptionalInt httpPort) {
        long now = clock.millis();
        Optional<StateNotice> before = stateOf(id).filter(notice -> notice.incarnation() == 0);
        int port = httpPort.orElse(stateOf(id).map(StateNotice::httpPort).orElse(0));
        return before.filter(notice -> notice.state() == state && notice.httpPort() == port)
                .orElseGet(() -> {
                    boolean drains = state == WorkerState.DRAINING || state == WorkerState.DRAINED;
                    long drainStart = before.map(StateNotice::drainStart)
                            .filter(start -> start != 0)
                            .orElse(now);
                    long version =
                            Math.max(now, before.map(StateNotice::version).orElse(0L) + 1);
                    return new StateNotice(id, 0, version, state, 0, drains ? drainStart : 0, 0, port);
                });
    }

    /** Forgets a worker that has not been seen for long, since machines are replaced. Returns whether it did. */
    public synchronized boolean onSilent(long id) {
        KnownWorker worker = workers.get(id);
        boolean isGone = worker != null && !isRecent(worker);
        if (isGone) {
            forget(id);
        }
        return isGone;
    }

    /** Whether the worker was seen within the time for which a silent one stays listed. */
    public boolean isRecent(KnownWorker worker) {
        return wasSeenWithin(FORGET_AFTER, worker);
    }

    boolean wasSeenWithin(Duration time, KnownWorker worker) {
        return clock.millis() - worker.seenAt() <= time.toMillis();
    }

    private void forget(long id) {
        workers.remove(id);
        states.forget(id);
        file.saveSoon();
    }

    synchronized Optional<Endpoint> endpointOf(long id) {
        return Optional.ofNullable(workers.get(id)).map(KnownWorker::endpoint);
    }

    public synchronized List<KnownWorker> all() {
        return List.copyOf(workers.values());
    }

    /** Returns the worker's latest notice, with times by this worker's clock. */
    public Optional<StateNotice> stateOf(long id) {
        return states.of(id);
    }

    public List<StateNotice> states() {
        return states.all();
    }

    public boolean isDrained(long id) {
        return stateOf(id)
                .filter(notice -> notice.state() == WorkerState.DRAINED)
                .isPresent();
    }

    /** Returns a count that grows whenever a worker is added or moves. */
    public synchronized long changes() {
        return changes;
    }

    /** Returns a count that grows whenever a worker's state changes. */
    public long stateChanges() {
        return states.changes();
    }

    /** Writes each file whose last write failed. Call it periodically. */
    public void saveIfDue() {
        file.saveIfFailed();
        states.saveIfFailed();
    }
}
