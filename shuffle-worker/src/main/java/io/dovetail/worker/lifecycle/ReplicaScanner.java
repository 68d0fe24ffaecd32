package io.dovetail.worker.lifecycle;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.DrainMessages.ListReplicas;
import io.dovetail.api.wire.DrainMessages.ReplicaList;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.EpochCatalog;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Asks the other workers what they have of this one's epochs. One round at a time, and for the loop only. */
final class ReplicaScanner {
    private static final long PATIENCE_MILLIS = 5_000;

    /** A machine that is gone stays on the list for long, and must not slow every round. */
    private static final long PATIENCE_WITH_SILENT_MILLIS = 200;

    private static final long LIST_AGAIN_MILLIS = 2_000;

    /** Each worker that answered, once; and what went wrong at the other addresses. */
    record Round(List<PeerReplicas> neighbours, Map<Endpoint, String> problems) {}

    private final WorkerContext service;
    private final DrainContext surroundings;
    private final Loop loop;
    private final Set<Endpoint> overdue = new HashSet<>();
    private final Set<Endpoint> silent = new HashSet<>();
    private final CompletableFuture<Void> listedOnce = new CompletableFuture<>();
    private List<Endpoint> addresses = List.of();
    private long listAgainAt = Long.MIN_VALUE;

    ReplicaScanner(WorkerContext service, DrainContext surroundings) {
        this.service = service;
        this.surroundings = surroundings;
        this.loop = service.loop();
    }

    /** Never fails. Every answer was given after this call. */
    CompletableFuture<Round> ask() {
        listIfDue();
        return listedOnce.thenComposeAsync(listed -> askAll(), loop);
    }

    private void listIfDue() {
        if (loop.millis() < listAgainAt) {
            return;
        }
        listAgainAt = Long.MAX_VALUE;
        surroundings
                .workers()
                .whenCompleteAsync(
                        (found, failure) -> {
                            if (failure == null) {
                                addresses = found;
                            }
                            listAgainAt = loop.millis() + LIST_AGAIN_MILLIS;
                            listedOnce.complete(null);
                        },
                        loop);
    }

    private CompletableFuture<Round> askAll() {
        ListReplicas request = new ListReplicas(
                service.store().epochs().stream().map(EpochCatalog::id).toList());
        ShuffleClient client = service.clientForQuestions();
        Map<Long, PeerReplicas> answers = new LinkedHashMap<>();
        Map<Endpoint, String> problems = new LinkedHashMap<>();
        List<CompletableFuture<?>> awaited = new ArrayList<>();
        Set<Endpoint> known = new LinkedHashSet<>(addresses);
        service.store()
                .epochs()
                .forEach(epoch -> known.addAll(epoch.terms().roster().workers()));
        for (Endpoint address : known) {
            problems.put(address, "no answer");
            if (!overdue.add(address)) {
                continue;
            }
            long askedAt = loop.millis();
            CompletableFuture<?> answered = client.call(address, request, ReplicaList.class)
                    .thenAccept(answer -> {
                        answers.putIfAbsent(answer.workerId(), new PeerReplicas(address, answer));
                        problems.remove(address);
                    })
                    .whenComplete((nothing, failure) -> {
                        overdue.remove(address);
                        silent.remove(address);
                        if (failure != null) {
                            problems.put(address, Failures.describe(failure));
                            if (loop.millis() - askedAt >= PATIENCE_MILLIS) {
                                silent.add(address);
                            }
                        }
                    });
            awaited.add(Waits.atMost(
                    loop, silent.contains(address) ? PATIENCE_WITH_SILENT_MILLIS : PATIENCE_MILLIS, answered));
        }
        return CompletableFuture.allOf(awaited.toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> new Round(
                        answers.values().stream()
                                .filter(worker -> worker.id != service.workerId())
                                .toList(),
                        new LinkedHashMap<>(problems)));
    }
}
