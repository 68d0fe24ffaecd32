package io.dovetail.master.core.history;

import com.google.common.collect.Collections2;
import io.dovetail.api.FailureDomains;
import io.dovetail.api.Failures;
import io.dovetail.api.client.SerialRpcQueue;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.net.FanOut;
import io.dovetail.api.wire.HistoryMessages.GetJob;
import io.dovetail.api.wire.HistoryMessages.JobResponse;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.master.core.JobCoordinator;
import io.dovetail.master.core.ShuffleCoordinator;
import io.dovetail.master.core.model.WorkerRef;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a job's latest record on two workers, and fetches that of a previous master. For the loop only. */
final class JobRecordReplicator {
    private static final Logger LOG = LoggerFactory.getLogger(JobRecordReplicator.class);
    private static final int REPLICAS = 2;
    private static final long TIMEOUT_MILLIS = 10_000;
    private static final long RETRY_MILLIS = 2_000;
    private static final long FETCH_TIMEOUT_MILLIS = 2_000;
    private static final int FETCH_ROUNDS = 3;

    private static final class RecordHolder {
        long confirmed = -1;
        long retryAt = Long.MIN_VALUE;
        boolean busy;
        boolean failing;
    }

    private final SerialRpcQueue rpc;

    private final JobCoordinator coordinator;
    private final ShuffleCoordinator master;
    private final Runnable onProgress;

    /** Each worker that has been sent a record, by id. */
    private final Map<Long, RecordHolder> holders = new HashMap<>();

    private @Nullable JobRecord latest;
    boolean delivered;
    private boolean warned;

    JobRecordReplicator(
            SerialRpcQueue rpc, JobCoordinator coordinator, ShuffleCoordinator master, Runnable onProgress) {
        this.master = master;
        this.rpc = rpc;
        this.coordinator = coordinator;
        this.onProgress = onProgress;
    }

    /** The future never fails. It is empty if the workers that hold the record stay unreachable. */
    CompletableFuture<Optional<JobRecord>> fetch(long run) {
        return fetch(new GetJob(run, Optional.empty()), 1);
    }

    private CompletableFuture<Optional<JobRecord>> fetch(GetJob request, int round) {
        Function<WorkerRef, CompletableFuture<JobResponse>> call =
                worker -> rpc.call(worker.endpoint(), request, JobResponse.class, FETCH_TIMEOUT_MILLIS);
        return FanOut.ask(coordinator.workers(), call).thenCompose(all -> {
            all.answers().forEach((worker, answer) -> answer.job().ifPresent(job -> holderAt(worker)));
            Optional<JobRecord> newest = all.answers().values().stream()
                    .flatMap(answer -> answer.job().stream())
                    .reduce((one, other) -> other.summary().supersedes(one.summary()) ? other : one);
            return newest.isPresent() || all.failures().isEmpty() || round == FETCH_ROUNDS
                    ? CompletableFuture.completedFuture(newest)
                    : rpc.loop().delay(RETRY_MILLIS).thenCompose(later -> fetch(request, round + 1));
        });
    }

    /** Adds the worker to the holders if it is new. */
    private RecordHolder holderAt(WorkerRef worker) {
        return holders.computeIfAbsent(worker.id(), id -> new RecordHolder());
    }

    void offer(JobRecord job) {
        latest = job;
        delivered = false;
    }

    /** Sends the latest record to the workers that should have it and do not. */
    void deliver() {
        JobRecord job = latest;
        if (job == null || delivered) {
            return;
        }
        // The job's own workers come first, since the next master looks for the record there.
        Collection<WorkerRef> reachable = Collections2.filter(coordinator.workersAndCandidates(), WorkerRef::reachable);
        if (reachable.isEmpty()) {
            // A job that has ended without any worker, as with a fallback, no longer looks for one itself.
            reachable = Collections2.filter(master.workers(), WorkerRef::reachable);
        }
        Set<WorkerRef> targets = choose(reachable);
        boolean hasEnded = job.summary().state().hasEnded();
        if (hasEnded) {
            // A worker with an older record would otherwise show the job as expired.
            targets.addAll(Collections2.filter(reachable, worker -> holders.containsKey(worker.id())));
        }
        delivered = !targets.isEmpty();
        for (WorkerRef worker : targets) {
            RecordHolder holder = holderAt(worker);
            if (holder.confirmed < job.summary().version()) {
                delivered = false;
                send(worker, holder, job);
            }
        }
        if (hasEnded) {
            delivered &= holders.values().stream()
                    .allMatch(holder -> holder.confirmed >= job.summary().version());
        }
    }

    private Set<WorkerRef> choose(Collection<WorkerRef> reachable) {
        Set<WorkerRef> chosen = new LinkedHashSet<>();
        Comparator<WorkerRef> preference = Comparator.<WorkerRef, Boolean>comparing(this::isFailing)
                .thenComparing(worker -> !worker.acceptsPartitions())
                .thenComparing(worker -> !holders.containsKey(worker.id()))
                .thenComparing(FailureDomains.apartFrom(chosen, WorkerRef::advertised));
        for (int i = 0; i < REPLICAS; i++) {
            reachable.stream()
                    .filter(worker -> !chosen.contains(worker))
                    .min(preference)
                    .ifPresent(chosen::add);
        }
        return chosen;
    }

    private boolean isFailing(WorkerRef worker) {
        RecordHolder holder = holders.get(worker.id());
        return holder != null && holder.failing;
    }

    private void send(WorkerRef worker, RecordHolder holder, JobRecord job) {
        if (holder.busy || rpc.loop().millis() < holder.retryAt) {
            return;
        }
        holder.busy = true;
        rpc.call(worker.endpoint(), new PutJob(job, OptionalLong.empty()), Done.class, TIMEOUT_MILLIS)
                .whenComplete((done, failure) -> {
                    holder.busy = false;
                    holder.failing = failure != null;
                    if (failure == null) {
                        holder.confirmed = job.summary().version();
                    } else {
                        holder.retryAt = rpc.loop().millis() + RETRY_MILLIS;
                        warnOnce(worker, failure);
                    }
                    onProgress.run();
                });
    }

    private void warnOnce(WorkerRef worker, Throwable failure) {
        if (!warned) {
            warned = true;
            String message = "Dovetail worker {} did not take the record of job {}, which runs on all the same: {}";
            LOG.warn(message, worker.endpoint(), coordinator.title(), Failures.describe(failure));
        }
    }

    boolean isBusy() {
        return holders.values().stream().anyMatch(holder -> holder.busy);
    }
}
