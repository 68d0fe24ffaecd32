package io.dovetail.api.client;

import com.google.common.collect.Maps;
import io.dovetail.api.Endpoint;
import io.dovetail.api.tls.TlsEngineChangedException;
import io.dovetail.api.wire.RefusedException;
import io.dovetail.api.wire.SessionMessages.Reason;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Distinguishes a wrong key or CA from a rotation that has not reached every worker. While another worker may accept
 * the client, a rejected key or certificate is an ordinary connection failure. Confined to the client's loop.
 */
final class AuthFailureTracker {
    private static final long EXPIRY_MILLIS = 600_000;

    private record Failure(long at, Throwable cause) {}

    /** Has an entry for each worker whose last connection attempt failed. */
    private final Map<Endpoint, Failure> failures = new HashMap<>();

    void onAttempt(Endpoint worker, @Nullable Throwable cause, long now) {
        if (cause == null || cause instanceof TlsEngineChangedException) {
            failures.remove(worker);
            return;
        }
        failures.values().removeIf(failure -> now - failure.at > EXPIRY_MILLIS);
        failures.put(worker, new Failure(now, cause));
    }

    Optional<Throwable> lastFailureOf(Endpoint worker) {
        return Optional.ofNullable(failures.get(worker)).map(Failure::cause);
    }

    List<Endpoint> rejectingWorkers() {
        return List.copyOf(Maps.filterValues(failures, failure -> ShuffleClient.isAuthFailure(failure.cause))
                .keySet());
    }

    /** Returns an error if every known worker has failed, and at least half of them in authentication. */
    Optional<JobCannotRunException> fatalAuthFailure(Collection<Endpoint> connected) {
        List<Endpoint> rejecting = rejectingWorkers();
        boolean haveAllFailed = failures.keySet().containsAll(connected);
        if (rejecting.isEmpty() || !haveAllFailed || 2 * rejecting.size() < failures.size()) {
            return Optional.empty();
        }
        Endpoint worker = rejecting.get(0);
        Throwable cause = lastFailureOf(worker).orElseThrow();
        String summary = RefusedException.is(cause, Reason.BAD_KEY)
                ? "No Dovetail worker accepts this job. Check dovetail.tenant and dovetail.secret"
                        + " against the workers' --keys file."
                : "This job can connect to no Dovetail worker.";
        return Optional.of(new JobCannotRunException(summary + " Worker " + worker + ": " + cause.getMessage()));
    }
}
