package io.dovetail.worker;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.dovetail.api.Endpoint;
import io.dovetail.api.Futures;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.history.JobSummary;
import io.dovetail.api.history.StoredJob;
import io.dovetail.api.wire.ControlRequest;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.worker.cluster.ClusterQueryService.ClusterQueries;
import io.dovetail.worker.cluster.RunId;
import io.dovetail.worker.cluster.WorkerView;
import io.dovetail.worker.common.ConnectionProblem;
import io.dovetail.worker.history.BucketRecords;
import io.dovetail.worker.history.JobHistoryHandler;
import io.dovetail.worker.lifecycle.DrainContext;
import io.dovetail.worker.membership.StateAnnouncer;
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

/** Finds the other workers by a cluster query, and hands this worker's job records over. Safe for all threads. */
record ClusterDrainContext(
        WorkerContext context,
        JobHistoryHandler history,
        Optional<BucketRecords> bucket,
        ClusterQueries queries,
        StateAnnouncer announcer)
        implements DrainContext {
    /** The master stores a job's record on this many workers too. */
    private static final int RECORD_REPLICAS = 2;

    private static final int RECORDS_AT_ONCE = 4;

    /** A worker that stays in service, and the job records that it already has. */
    private record RecordTarget(Endpoint endpoint, Map<RunId, JobSummary> records) {
        boolean has(JobSummary job) {
            JobSummary stored = records.get(RunId.of(job));
            return stored != null && !job.supersedes(stored);
        }
    }

    @Override
    public CompletableFuture<List<Endpoint>> workers() {
        return queries.start(Principal.ADMIN)
                .thenApply(query -> query.view().workers().stream()
                        .filter(worker -> !worker.isDrained())
                        .map(WorkerView::endpoint)
                        .filter(Objects::nonNull)
                        .toList());
    }

    @Override
    public CompletableFuture<?> handOverRecords(Set<Long> staying) {
        return queries.start(Principal.ADMIN).thenCompose(query -> {
            List<RecordTarget> targets = targets(query.view().workers(), staying);
            List<StoredJob> own = history.storedJobs();
            if (targets.isEmpty() && bucket.isPresent()) {
                return bucket.get().upload(own);
            }
            if (targets.isEmpty() && !own.isEmpty()) {
                return failedFuture(new IOException("no other worker can take its records of " + own.size()
                        + " jobs; start one, and name it in --peers"));
            }
            List<CompletableFuture<?>> lanes =
                    new ArrayList<>(Collections.nCopies(RECORDS_AT_ONCE, completedFuture(null)));
            for (int i = 0; i < own.size(); i++) {
                JobSummary job = own.get(i).summary();
                int lane = i % RECORDS_AT_ONCE;
                lanes.set(lane, lanes.get(lane).thenComposeAsync(before -> handOver(job, targets), context.loop()));
            }
            return Futures.allOf(lanes.stream());
        });
    }

    private static List<RecordTarget> targets(List<WorkerView> workers, Set<Long> staying) {
        List<RecordTarget> targets = new ArrayList<>();
        for (WorkerView worker : workers) {
            Endpoint endpoint = worker.endpoint();
            if (endpoint != null && worker.reachable() && worker.id().stream().anyMatch(staying::contains)) {
                Map<RunId, JobSummary> records = new HashMap<>();
                worker.jobs().forEach(storedJob -> records.put(RunId.of(storedJob), storedJob.summary()));
                targets.add(new RecordTarget(endpoint, records));
            }
        }
        return targets;
    }

    private CompletableFuture<Void> handOver(JobSummary job, List<RecordTarget> targets) {
        List<RecordTarget> others = new ArrayList<>(targets);
        others.removeIf(target -> target.has(job));
        int replicas = targets.size() - others.size();
        if (replicas >= RECORD_REPLICAS || others.isEmpty()) {
            return completedFuture(null);
        }
        Collections.rotate(others, (int) job.run());
        return history.exportRecord(RunId.of(job))
                // A read error blocks the drain only if no other worker has the record.
                .exceptionallyCompose(
                        failure -> replicas > 0 ? completedFuture(Optional.empty()) : failedFuture(failure))
                .thenCompose(
                        record -> record.isPresent() ? offer(record.get(), others, replicas) : completedFuture(null));
    }

    /** Offers the record to each target in turn until enough have it. One is enough if all others refuse. */
    private CompletableFuture<Void> offer(PutJob record, List<RecordTarget> targets, int replicas) {
        Endpoint target = targets.get(0).endpoint;
        List<RecordTarget> rest = targets.subList(1, targets.size());
        return send(target, record).handle((done, failure) -> failure).thenCompose(failure -> {
            int replicasNow = failure == null ? replicas + 1 : replicas;
            if (replicasNow < RECORD_REPLICAS && !rest.isEmpty()) {
                return offer(record, rest, replicasNow);
            }
            if (replicasNow > 0) {
                return completedFuture(null);
            }
            String last = target + " ("
                    + ConnectionProblem.of(requireNonNull(failure)).text() + ")";
            return failedFuture(new IOException("no other worker takes its records of jobs: " + last));
        });
    }

    @Override
    public CompletableFuture<?> announceState() {
        return announcer.announce();
    }

    private CompletableFuture<Done> send(Endpoint worker, ControlRequest request) {
        // Only the admin key may store the records of every tenant.
        ShuffleClient client = context.keys().clientAs(context.clientForQueries(), Principal.ADMIN);
        return context.loop().submit(() -> client.call(worker, request, Done.class));
    }
}
