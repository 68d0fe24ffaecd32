package io.dovetail.worker.history;

import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.worker.auth.Keys;
import io.dovetail.worker.cluster.ClusterQueryService;
import io.dovetail.worker.config.WorkerConfig;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Asks the service on a caller's behalf. With a key {@code peer}, all callers share one mirror of the other workers'
 * jobs. Without it, each is asked for under its own key, and has a mirror of its own. Safe for all threads.
 */
public final class JobLookups {
    private final ShuffleClient client;
    private final JobHistoryHandler history;
    private final Keys keys;
    private final WorkerConfig config;
    private final String boundAddress;
    private final Map<Principal, ClusterQueryService> byAsker = new ConcurrentHashMap<>();

    public JobLookups(
            ShuffleClient client, JobHistoryHandler history, Keys keys, WorkerConfig config, String boundAddress) {
        this.client = client;
        this.history = history;
        this.keys = keys;
        this.config = config;
        this.boundAddress = boundAddress;
    }

    public CompletableFuture<ClusterQueryService.ClusterQuery> visit(Principal caller) {
        return byAsker.computeIfAbsent(keys.peerOr(caller), this::peersOf).visit(caller);
    }

    private ClusterQueryService peersOf(Principal asker) {
        return new ClusterQueryService(
                keys.clientAs(client, asker),
                history.as(asker),
                boundAddress,
                history.addresses(),
                config.peers(),
                InstantSource.system());
    }
}
