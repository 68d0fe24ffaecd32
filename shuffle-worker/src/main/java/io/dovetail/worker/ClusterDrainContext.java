package io.dovetail.worker;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Futures;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.net.FanOut;
import io.dovetail.api.wire.ClusterMessages.UnregisterWorker;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.cluster.ClusterQueryService;
import io.dovetail.worker.cluster.RunId;
import io.dovetail.worker.cluster.WorkerView;
import io.dovetail.worker.history.JobHistoryHandler;
import io.dovetail.worker.lifecycle.DrainContext;
import io.dovetail.worker.server.WorkerContext;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Finds the other workers as the web page does, and gives them this one's records of jobs. */
public final class ClusterDrainContext implements DrainContext {
    /** As many as a master gives a record to. */
    private static final int KEEPERS = 2;

    private static final int RECORDS_AT_ONCE = 4;

    /** A worker that stays, and the records that it has, by run. */
    private record Heir(Endpoint endpoint, Map<RunId, JobSummary> records) {
        boolean keeps(JobSummary job) {
            JobSummary kept = records.get(RunId.of(job));
            return kept != null && !job.supersedes(kept);
        }
    }

    private final WorkerContext service;
    private final JobHistoryHandler history;
    private final Supplier<CompletableFuture<ClusterQueryService.ClusterQuery>> visits;

    public ClusterDrainContext(
            WorkerContext service,
            JobHistoryHandler history,
            Supplier<CompletableFuture<ClusterQueryService.ClusterQuery>> visits) {
        this.service = service;
        this.history = history;
        this.visits = visits;
    }

    @Override
    public CompletableFuture<List<Endpoint>> workers() {
        return visits.get()
                .thenApply(visit -> visit.view().workers().stream()
                        .map(WorkerView::endpoint)
                        .filter(Objects::nonNull)
                        .toList());
    }

    @Override
    public CompletableFuture<?> handOverRecords(Set<Long> staying) {
        return visits.get().thenCompose(visit -> {
            List<Heir> heirs = heirs(visit.view().workers(), staying);
            List<StoredJob> own = history.listings();
            if (heirs.isEmpty() && !own.isEmpty()) {
                return CompletableFuture.failedFuture(new IOException("no other worker can take its records of "
                        + own.size() + " jobs; start one, and name it in --peers"));
            }
            List<CompletableFuture<?>> lanes =
                    new ArrayList<>(Collections.nCopies(RECORDS_AT_ONCE, CompletableFuture.completedFuture(null)));
            for (int i = 0; i < own.size(); i++) {
                JobSummary job = own.get(i).summary();
                int lane = i % RECORDS_AT_ONCE;
                lanes.set(lane, lanes.get(lane).thenComposeAsync(before -> handOver(job, heirs), service.loop()));
            }
            return Futures.allOf(lanes.stream());
        });
    }

    private static List<Heir> heirs(List<WorkerView> workers, Set<Long> staying) {
        List<Heir> heirs = new ArrayList<>();
        for (WorkerView worker : workers) {
            Endpoint endpoint = worker.endpoint();
            if (endpoint != null && worker.reachable() && worker.id().stream().anyMatch(staying::contains)) {
                Map<RunId, JobSummary> records = new HashMap<>();
                worker.jobs().forEach(listing -> records.put(RunId.of(listing.summary()), listing.summary()));
                heirs.add(new Heir(endpoint, records));
            }
        }
        return heirs;
    }

    private CompletableFuture<Void> handOver(JobSummary job, List<Heir> heirs) {
        List<Heir> others = new ArrayList<>(heirs);
        others.removeIf(heir -> heir.keeps(job));
        int kept = heirs.size() - others.size();
        if (kept >= KEEPERS || others.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        Collections.rotate(others, (int) job.run());
        return history.bequeath(RunId.of(job))
                // A failing disk holds up the drain only for a record that no other worker has.
                .exceptionallyCompose(failure -> kept > 0
                        ? CompletableFuture.completedFuture(Optional.empty())
                        : CompletableFuture.failedFuture(failure))
                .thenCompose(record -> record.map(keep -> offer(keep, others, kept))
                        .orElseGet(() -> CompletableFuture.completedFuture(null)));
    }

    /** Tries each in turn until enough keep the record. One is enough if no other takes it. */
    private CompletableFuture<Void> offer(PutJob record, List<Heir> heirs, int kept) {
        Endpoint heir = heirs.get(0).endpoint;
        List<Heir> rest = heirs.subList(1, heirs.size());
        return tell(heir, record)
                .handle((done, failure) -> {
                    int keptNow = failure == null ? kept + 1 : kept;
                    if (keptNow < KEEPERS && !rest.isEmpty()) {
                        return offer(record, rest, keptNow);
                    }
                    return failure == null || kept > 0
                            ? CompletableFuture.<Void>completedFuture(null)
                            : CompletableFuture.<Void>failedFuture(
                                    new IOException("no other worker takes its records of jobs: " + heir + " ("
                                            + Failures.describe(failure) + ")"));
                })
                .thenCompose(next -> next);
    }

    @Override
    public CompletableFuture<?> sayFarewell() {
        return workers()
                .thenCompose(all -> FanOut.ask(all, worker -> tell(worker, new UnregisterWorker(service.workerId()))));
    }

    private CompletableFuture<Done> tell(Endpoint worker, ControlRequest news) {
        // A drain is an administrator's order, and no other key may store the record of any tenant.
        ShuffleClient client = service.keys().clientAs(service.clientForQuestions(), Principal.ADMIN);
        return service.loop().submit(() -> client.call(worker, news, Done.class));
    }
}
