package io.dovetail.worker.lifecycle;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import io.dovetail.api.Endpoint;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.FanOut;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DrainMessages.ListReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.worker.common.ConnectionProblem;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.EpochCatalog;
import java.net.SocketTimeoutException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Asks the other workers which replicas they have of this worker's epochs, one round at a time. For the loop only. */
final class ReplicaScanner {
    private static final long TIMEOUT_MILLIS = 5_000;

    /** A worker that is gone stays on the worker list for a long time, and must not slow every round. */
    private static final long TIMEOUT_IF_SILENT_MILLIS = 200;

    private static final long LIST_AGAIN_MILLIS = 2_000;

    /** The workers that answered, each listed once, and the error at each other address. */
    record Round(List<PeerReplicas> peers, Map<Endpoint, String> problems) {}

    private final WorkerContext context;
    private final DrainContext drainContext;
    private final Loop loop;
    private final Set<Endpoint> overdue = new HashSet<>();
    private final Set<Endpoint> silent = new HashSet<>();
    private final CompletableFuture<Void> listedOnce = new CompletableFuture<>();
    private List<Endpoint> addresses = List.of();
    private long listAgainAt = Long.MIN_VALUE;

    ReplicaScanner(WorkerContext context, DrainContext drainContext) {
        this.context = context;
        this.drainContext = drainContext;
        this.loop = context.loop();
    }

    /** Starts a round. The future never fails, and holds only answers that were given after this call. */
    CompletableFuture<Round> ask() {
        if (loop.millis() >= listAgainAt) {
            listAgainAt = Long.MAX_VALUE;
            drainContext.workers().whenCompleteAsync(this::onListed, loop);
        }
        return listedOnce.thenComposeAsync(listed -> askAll(), loop);
    }

    private void onListed(List<Endpoint> found, @Nullable Throwable failure) {
        addresses = failure == null ? found : addresses;
        listAgainAt = loop.millis() + LIST_AGAIN_MILLIS;
        listedOnce.complete(null);
    }

    private CompletableFuture<Round> askAll() {
        ListReplicas request = new ListReplicas(
                context.store().epochs().stream().map(EpochCatalog::id).toList());
        ShuffleClient client = context.clientForQueries();
        Set<Endpoint> known = new LinkedHashSet<>(addresses);
        context.store()
                .epochs()
                .forEach(epoch -> known.addAll(epoch.leaseState().workerList().workers()));
        return FanOut.ask(known, address -> ask(client, address, request)).thenApply(all -> {
            Map<Long, PeerReplicas> byId = new LinkedHashMap<>();
            Map<Endpoint, ReplicaList> answers = all.answers();
            answers.forEach(
                    (address, answer) -> byId.putIfAbsent(answer.workerId(), new PeerReplicas(address, answer)));
            byId.remove(context.workerId());
            Map<Endpoint, String> problems = new LinkedHashMap<>();
            for (Endpoint address : Sets.intersection(known, all.failures().keySet())) {
                problems.put(
                        address,
                        ConnectionProblem.of(requireNonNull(all.failures().get(address)))
                                .text());
            }
            return new Round(List.copyOf(byId.values()), problems);
        });
    }

    private CompletableFuture<ReplicaList> ask(ShuffleClient client, Endpoint address, ListReplicas request) {
        if (!overdue.add(address)) {
            return CompletableFuture.failedFuture(new SocketTimeoutException("no answer"));
        }
        long askedAt = loop.millis();
        CompletableFuture<ReplicaList> answer = client.call(address, request, ReplicaList.class)
                .whenComplete((list, failure) -> {
                    overdue.remove(address);
                    silent.remove(address);
                    if (failure != null && loop.millis() - askedAt >= TIMEOUT_MILLIS) {
                        silent.add(address);
                    }
                });
        long timeout = silent.contains(address) ? TIMEOUT_IF_SILENT_MILLIS : TIMEOUT_MILLIS;
        return loop.orTimeout(answer.copy(), timeout, "no answer");
    }
}
