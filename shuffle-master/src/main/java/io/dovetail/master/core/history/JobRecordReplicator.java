package io.dovetail.master.core.history;

import io.dovetail.api.FailureDomains;
import io.dovetail.api.Failures;
import io.dovetail.api.client.SerialRpcQueue;
import io.dovetail.api.history.JobRecord;
import io.dovetail.api.net.Loop;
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

/** Keeps a job's latest record on two workers, and replaces one that goes away. For the loop only. */
final class JobRecordReplicator {
    private static final Logger LOG = LoggerFactory.getLogger(JobRecordReplicator.class);
    private static final int COPIES = 2;
    private static final long TIMEOUT_MILLIS = 10_000;
    private static final long RETRY_MILLIS = 2_000;

    private static final class Keeper {
        long confirmed = -1;
        long retryAt = Long.MIN_VALUE;
        boolean busy;
        boolean failing;
    }

    private final SerialRpcQueue courier;
    private final Loop loop;
    private final Supplier<List<WorkerRef>> candidates;
    private final Runnable onProgress;

    /** Each worker that has been sent a record, by id. */
    private final Map<Long, Keeper> keepers = new HashMap<>();

    private @Nullable JobRecord latest;
    private boolean delivered;
    private boolean warned;

    /** {@code candidates} come in the order of preference. */
    JobRecordReplicator(SerialRpcQueue courier, Supplier<List<WorkerRef>> candidates, Runnable onProgress) {
        this.courier = courier;
        this.loop = courier.loop();
        this.candidates = candidates;
        this.onProgress = onProgress;
    }

    /** The worker has a predecessor's record. */
    void inherit(WorkerRef worker) {
        keepers.putIfAbsent(worker.id(), new Keeper());
    }

    void offer(JobRecord job) {
        latest = job;
        delivered = false;
    }

    /** Sends the latest record to those who should have it and do not. */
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
            // A former keeper would otherwise record the job as expired.
            reachable.stream()
                    .filter(worker -> keepers.containsKey(worker.id()))
                    .forEach(targets::add);
        }
        delivered = !targets.isEmpty();
        for (WorkerRef worker : targets) {
            Keeper keeper = keepers.computeIfAbsent(worker.id(), id -> new Keeper());
            if (keeper.confirmed < job.summary().version()) {
                delivered = false;
                send(worker, keeper, job);
            }
        }
        if (hasEnded) {
            delivered &= keepers.values().stream()
                    .allMatch(keeper -> keeper.confirmed >= job.summary().version());
        }
    }

    private Set<WorkerRef> choose(List<WorkerRef> reachable) {
        Set<WorkerRef> chosen = new LinkedHashSet<>();
        Comparator<WorkerRef> preference = Comparator.<WorkerRef, Boolean>comparing(this::isFailing)
                .thenComparing(worker -> !worker.takesPartitions())
                .thenComparing(worker -> !keepers.containsKey(worker.id()))
                .thenComparing(FailureDomains.apartFrom(chosen, WorkerRef::advertised));
        for (int i = 0; i < COPIES; i++) {
            reachable.stream()
                    .filter(worker -> !chosen.contains(worker))
                    .min(preference)
                    .ifPresent(chosen::add);
        }
        return chosen;
    }

    private boolean isFailing(WorkerRef worker) {
        Keeper keeper = keepers.get(worker.id());
        return keeper != null && keeper.failing;
    }

    private void send(WorkerRef worker, Keeper keeper, JobRecord job) {
        if (keeper.busy || loop.millis() < keeper.retryAt) {
            return;
        }
        keeper.busy = true;
        courier.call(worker.endpoint(), new PutJob(job, OptionalLong.empty()), Done.class, TIMEOUT_MILLIS)
                .whenComplete((done, failure) -> {
                    keeper.busy = false;
                    keeper.failing = failure != null;
                    if (failure == null) {
                        keeper.confirmed = job.summary().version();
                    } else {
                        keeper.retryAt = loop.millis() + RETRY_MILLIS;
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
        return keepers.values().stream().anyMatch(keeper -> keeper.busy);
    }

    boolean isDelivered() {
        return delivered;
    }
}
