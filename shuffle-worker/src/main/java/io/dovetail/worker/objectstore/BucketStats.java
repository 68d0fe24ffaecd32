package io.dovetail.worker.objectstore;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts a worker's requests to its bucket, and remembers which kinds are failing. Thread-safe. */
public final class BucketStats {
    private static final Logger LOG = LoggerFactory.getLogger(BucketStats.class);

    /** A bucket that fails now and then must not fill the log. */
    private static final long WARN_AGAIN_MILLIS = 60_000;

    public enum Request {
        PUT("write to"),
        GET("read from"),
        LIST("list"),
        DELETE("delete from");

        final String verb;

        Request(String verb) {
            this.verb = verb;
        }
    }

    private final Map<Request, LongAdder> requests = Maps.toMap(List.of(Request.values()), kind -> new LongAdder());
    private final Map<Request, LongAdder> errors = Maps.toMap(List.of(Request.values()), kind -> new LongAdder());
    private final Map<Request, String> problems = new EnumMap<>(Request.class);
    private boolean hasWarned;
    private long warnedAt = Long.MIN_VALUE / 2;

    final LongAdder uploaded = new LongAdder();
    final LongAdder downloaded = new LongAdder();

    /** Counts each attempt. */
    public long requests(Request kind) {
        return requireNonNull(requests.get(kind)).sum();
    }

    public long errors(Request kind) {
        return requireNonNull(errors.get(kind)).sum();
    }

    public long requests() {
        return requests.values().stream().mapToLong(LongAdder::sum).sum();
    }

    public long errors() {
        return errors.values().stream().mapToLong(LongAdder::sum).sum();
    }

    public long bytesUploaded() {
        return uploaded.sum();
    }

    public long bytesDownloaded() {
        return downloaded.sum();
    }

    /** Returns why a request has failed in all its attempts, until one of its kind succeeds. Otherwise it is empty. */
    public synchronized String problem() {
        return problems.values().stream().findFirst().orElse("");
    }

    void onAttempt(Request kind) {
        requireNonNull(requests.get(kind)).increment();
    }

    void onError(Request kind) {
        requireNonNull(errors.get(kind)).increment();
    }

    synchronized void onSucceeded(Request kind) {
        if (problems.remove(kind) != null && problems.isEmpty() && hasWarned) {
            hasWarned = false;
            LOG.info("The object store works again.");
        }
    }

    synchronized void onGivenUp(Request kind, String problem, long now) {
        if (!hasWarned && now - warnedAt >= WARN_AGAIN_MILLIS) {
            hasWarned = true;
            warnedAt = now;
            LOG.warn("The worker {}.", problem);
        }
        problems.put(kind, problem);
    }
}
