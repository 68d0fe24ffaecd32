package io.dovetail.worker.membership;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.net.InetAddresses;
import io.dovetail.api.Endpoint;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.KnownWorker;
import io.dovetail.worker.common.ConnectionProblem;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Verifies the addresses that one key announces, on the client's loop. All tenants share the registry, so an address
 * enters it only once the worker has answered there, and no longer answers at its old address.
 */
final class PeerVerifier {
    /** The pause after a false announcement, so that a tenant cannot make this worker open connections at will. */
    private static final long PAUSE_MILLIS = 2_000;

    /** A worker that has moved often leaves an address at which nothing answers, not even with a refusal. */
    private static final long OLD_ADDRESS_MILLIS = 1_000;

    private final ShuffleClient client;
    private final PeerRegistry registry;
    private final boolean isOnLoopback;
    private final Map<Long, Endpoint> unchecked = new LinkedHashMap<>();
    private boolean checking;

    /** {@code client} has a key that the tenant lacks. Only a worker on loopback accepts loopback addresses. */
    PeerVerifier(ShuffleClient client, PeerRegistry registry, boolean isOnLoopback) {
        this.client = client;
        this.registry = registry;
        this.isOnLoopback = isOnLoopback;
    }

    /** Any thread may call this. */
    void verify(List<KnownWorker> workers) {
        List<KnownWorker> plausible = workers.stream()
                .limit(PeerRegistry.MAX_WORKERS)
                .filter(worker -> isPlausible(worker.endpoint()))
                .toList();
        client.loop().tryExecute(() -> {
            for (KnownWorker worker : plausible) {
                if (unchecked.size() < PeerRegistry.MAX_WORKERS) {
                    unchecked.put(worker.id(), worker.endpoint());
                }
            }
            if (!checking) {
                checkNext();
            }
        });
    }

    /**
     * Checks the address that a trusted worker gives for itself, since it cannot know how others reach it. Returns why
     * the worker is not registered, or an empty string if it is. Any thread may call this.
     */
    CompletableFuture<String> verifyOwnAddress(long id, Endpoint announced) {
        Optional<Endpoint> known = registry.endpointOf(id);
        if (known.map(Endpoint::ipAndPort).equals(Optional.of(announced.ipAndPort()))) {
            registry.onSeenAnywhere(id, announced);
            return completedFuture("");
        }
        return client.loop()
                .submit(() -> known.map(before ->
                                client.loop().completeOnTimeout(answersAt(id, before), false, OLD_ADDRESS_MILLIS))
                        .orElse(completedFuture(false))
                        .thenCompose(stayed -> registerIfFound(id, stayed ? known.orElseThrow() : announced, stayed)));
    }

    private CompletableFuture<String> registerIfFound(long id, Endpoint endpoint, boolean hasAnswered) {
        return (hasAnswered ? completedFuture("") : problemAt(id, endpoint)).thenApply(problem -> {
            if (problem.isEmpty()) {
                registry.onSeen(id, endpoint);
            }
            return problem;
        });
    }

    private boolean isPlausible(Endpoint endpoint) {
        return PeerRegistry.isValid(endpoint)
                && !InetAddresses.forString(endpoint.ip()).isAnyLocalAddress()
                && (isOnLoopback || !InetAddresses.forString(endpoint.ip()).isLoopbackAddress());
    }

    private void checkNext() {
        checking = !unchecked.isEmpty();
        if (checking) {
            long id = unchecked.keySet().iterator().next();
            check(id, requireNonNull(unchecked.remove(id)))
                    .thenAccept(verified -> client.loop().schedule(verified ? 0 : PAUSE_MILLIS, this::checkNext));
        }
    }

    private CompletableFuture<Boolean> check(long id, Endpoint announced) {
        Optional<Endpoint> known = registry.endpointOf(id);
        if (known.map(Endpoint::ipAndPort).equals(Optional.of(announced.ipAndPort()))) {
            return completedFuture(true);
        }
        return known.map(before -> answersAt(id, before))
                .orElse(completedFuture(false))
                .thenCompose(stayed -> stayed ? completedFuture(false) : answersAt(id, announced))
                .thenApply(found -> {
                    if (found) {
                        registry.onSeen(id, announced);
                    }
                    return found;
                });
    }

    private CompletableFuture<Boolean> answersAt(long id, Endpoint endpoint) {
        return problemAt(id, endpoint).thenApply(String::isEmpty);
    }

    private CompletableFuture<String> problemAt(long id, Endpoint endpoint) {
        return client.connect(endpoint)
                .thenApply(connection -> {
                    // Otherwise a large service would keep a connection for each pair of workers.
                    connection.closeIfIdle();
                    return connection.workerId() == id ? "" : "another worker answers there";
                })
                .exceptionally(failure -> ConnectionProblem.of(failure).text());
    }
}
