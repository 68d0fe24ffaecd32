package io.dovetail.master.core;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.auth.Principal.NewEpoch;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.net.Ticker;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import io.dovetail.api.wire.LeaseMessages.ResultBytes;
import io.dovetail.master.core.JobCoordinator.PartitionLossListener;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.WorkerRef;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import io.dovetail.master.core.tracking.ReplicaTracker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Places, leases and releases the partitions of all jobs of one JobManager. The state belongs to the client's loop.
 * Public methods may be called from any thread, unless they say otherwise.
 */
public final class ShuffleCoordinator {
    private static final long TICK_MILLIS = 100;
    private static final long RECONCILE_MILLIS = 500;

    /** A job that regains leadership here adopts its own old epoch, so the epoch alone is not a unique key. */
    private record TrackerKey(long epoch, long fencingToken) {}

    private final Loop loop;

    final WorkerRegistry registry;
    private final Ticker ticker;
    private final Set<JobCoordinator> jobs = new LinkedHashSet<>();
    private final Map<TrackerKey, ReplicaTracker> trackers = new HashMap<>();
    private final Map<Long, JobCoordinator> jobsByEpoch = new HashMap<>();
    private final CompletableFuture<Void> flushed = new CompletableFuture<>();

    public ShuffleCoordinator(ShuffleClient client, List<WorkerAddress> workers) {
        this.loop = client.loop();
        this.registry = new WorkerRegistry(client, workers, new WorkerRegistry.Listener() {
            @Override
            public void onUnclaimed(RegisteredWorker worker, long epoch) {
                JobCoordinator job = jobsByEpoch.get(epoch);
                if (job != null) {
                    job.workerSelector.addWorker(worker);
                }
            }

            @Override
            public void onOverflow(RegisteredWorker worker, Overflow overflow) {
                JobCoordinator job = jobsByEpoch.get(overflow.epoch());
                if (job != null && job.epoch() == overflow.epoch()) {
                    job.attempts.onOverflow(worker, overflow);
                }
            }

            @Override
            public void onDiagnostics(RegisteredWorker worker, List<EpochOrigin> leased, HeartbeatResponse response) {
                passOn(worker, leased, response);
            }

            @Override
            public void onProgress() {
                checkFlushed();
            }
        });
        this.ticker = new Ticker(loop, TICK_MILLIS, this::tick);
    }

    private void passOn(RegisteredWorker worker, List<EpochOrigin> leased, HeartbeatResponse response) {
        for (Delay delay : response.delays()) {
            JobCoordinator job = jobsByEpoch.get(delay.epoch());
            if (job != null) {
                job.onDelay(delay);
            }
        }
        // A job with no entry in the response has nothing on the worker any more.
        ListMultimap<Long, ResultBytes> byEpoch = Multimaps.index(response.resultBytes(), ResultBytes::epoch);
        Map<JobCoordinator, List<ResultBytes>> byJob = new LinkedHashMap<>();
        leased.stream().map(EpochOrigin::epoch).distinct().forEach(epoch -> {
            JobCoordinator job = jobsByEpoch.get(epoch);
            if (job != null) {
                byJob.computeIfAbsent(job, key -> new ArrayList<>()).addAll(byEpoch.get(epoch));
            }
        });
        byJob.forEach((job, sizes) -> job.observer.onResultBytes(worker.id, sizes));
    }

    /** Returns without waiting for any worker. */
    public void start() {
        loop.execute(() -> {
            ticker.start();
            registry.tick(0);
        });
    }

    /** {@code epoch} must be random, since nothing else keeps the jobs of different clusters apart. */
    public JobCoordinator register(NewEpoch epoch, JobSettings settings, PartitionLossListener lossListener) {
        JobCoordinator job = new JobCoordinator(this, settings, epoch, lossListener);
        loop.execute(() -> {
            jobs.add(job);
            job.trackers().forEach(tracker -> index(tracker, job));
        });
        return job;
    }

    /** Returns at once. Releasing a partition twice, or one of a forgotten job, does nothing. */
    public void release(long epoch, long fencingToken, int partition) {
        loop.execute(() -> {
            ReplicaTracker tracker = trackers.get(new TrackerKey(epoch, fencingToken));
            if (tracker != null) {
                tracker.release(partition);
            }
        });
    }

    /** Ends all jobs. The future completes when each reachable worker has confirmed their releases. */
    public CompletableFuture<Void> stop() {
        loop.execute(() -> {
            registry.stop();
            jobs.forEach(JobCoordinator::endNow);
            registry.tick(0);
            checkFlushed();
        });
        return flushed;
    }

    /** The known workers, oldest first, without those that only a scan has found. For the loop only. */
    public List<WorkerRef> workers() {
        return registry.primaryWorkers();
    }

    /** The number of addresses to which {@code dovetail.workers} resolves. For the loop only. */
    public int serviceSize() {
        return registry.discovery.addresses().size();
    }

    void index(ReplicaTracker tracker, JobCoordinator job) {
        trackers.put(new TrackerKey(tracker.epoch, tracker.fencingToken), tracker);
        jobsByEpoch.put(tracker.epoch, job);
    }

    private void tick() {
        registry.tick(TICK_MILLIS);
        if (registry.now() % RECONCILE_MILLIS == 0) {
            jobs.forEach(JobCoordinator::reconcile);
            jobs.stream().filter(JobCoordinator::canBeForgotten).toList().forEach(this::forget);
        }
        checkFlushed();
    }

    private void forget(JobCoordinator job) {
        jobs.remove(job);
        job.trackers().forEach(tracker -> {
            trackers.remove(new TrackerKey(tracker.epoch, tracker.fencingToken), tracker);
            jobsByEpoch.remove(tracker.epoch, job);
            tracker.close();
        });
    }

    private void checkFlushed() {
        if (registry.isStopped() && jobs.stream().allMatch(JobCoordinator::isFlushed)) {
            ticker.stop();
            flushed.complete(null);
        }
    }
}
