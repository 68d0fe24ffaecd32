package io.dovetail.master.core.history;

import io.dovetail.api.FailureDomains;
import io.dovetail.api.Failures;
import io.dovetail.api.client.SerialRpcQueue;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.wire.HistoryMessages.PutJob;
import io.dovetail.api.wire.SessionMessages.Done;
import io.dovetail.master.core.model.WorkerRef;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores a job's latest record on two workers, and replaces one that fails. For the loop only. */
final class JobRecordReplicator {
    private static final Logger LOG = LoggerFactory.getLogger(JobRecordReplicator.class);
    private static final int REPLICAS = 2;
    private static final long TIMEOUT_MILLIS = 10_000;
    private static final long RETRY_MILLIS = 2_000;

    private static final class RecordHolder {
        long confirmed = -1;
        long retryAt = Long.MIN_VALUE;
        boolean busy;
        boolean failing;
    }

    private final SerialRpcQueue rpc;

    private final Supplier<List<WorkerRef>> candidates;
    private final Runnable onProgress;

    /** Each worker that has been sent a record, by id. */
    private final Map<Long, RecordHolder> holders = new HashMap<>();

    private @Nullable JobRecord latest;
    boolean delivered;
    private boolean warned;

    /** {@code candidates} come in the order of preference. */
    JobRecordReplicator(SerialRpcQueue rpc, Supplier<List<WorkerRef>> candidates, Runnable onProgress) {
        this.rpc = rpc;

        this.candidates = candidates;
        this.onProgress = onProgress;
    }

    /** Notes that the worker has a previous master's record. */
    void addHolder(WorkerRef worker) {
        holders.putIfAbsent(worker.id(), new RecordHolder());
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
        List<WorkerRef> reachable =
                candidates.get().stream().filter(WorkerRef::reachable).toList();
        Set<WorkerRef> targets = choose(reachable);
        boolean hasEnded = job.summary().state().hasEnded();
        if (hasEnded) {
            // A worker with an older record would otherwise show the job as expired.
            reachable.stream()
                    .filter(worker -> holders.containsKey(worker.id()))
                    .forEach(targets::add);
        }
        delivered = !targets.isEmpty();
        for (WorkerRef worker : targets) {
            RecordHolder holder = holders.computeIfAbsent(worker.id(), id -> new RecordHolder());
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

    private Set<WorkerRef> choose(List<WorkerRef> reachable) {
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
                        warnOnce(worker, job, failure);
                    }
                    onProgress.run();
                });
    }

    private void warnOnce(WorkerRef worker, JobRecord job, Throwable failure) {
        if (!warned) {
            warned = true;
            LOG.warn(
                    "Dovetail worker {} did not take the record of job {}, which runs on all the same: {}",
                    worker.endpoint(),
                    job.summary().jobId(),
                    Failures.describe(failure));
        }
    }

    boolean isBusy() {
        return holders.values().stream().anyMatch(holder -> holder.busy);
    }
}
