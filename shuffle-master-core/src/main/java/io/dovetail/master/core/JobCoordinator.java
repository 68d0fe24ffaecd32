package io.dovetail.master.core;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal.NewEpoch;
import io.dovetail.api.client.JobCannotRunException;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import io.dovetail.api.wire.LookupMessages.Describe;
import io.dovetail.api.wire.LookupMessages.Description;
import io.dovetail.master.core.model.JobGauges;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.JobSnapshot;
import io.dovetail.master.core.model.PartitionLocation;
import io.dovetail.master.core.model.RecoveredPartition;
import io.dovetail.master.core.model.WorkerRef;
import io.dovetail.master.core.placement.AttemptTracker;
import io.dovetail.master.core.placement.JobDescriptorFactory;
import io.dovetail.master.core.placement.JobWorkerSelector;
import io.dovetail.master.core.recovery.PartitionRecovery;
import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import io.dovetail.master.core.tracking.ReplicaTracker;
import io.dovetail.master.core.tracking.WorkerPartitions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One registration of a job: its own epoch, and any that it adopted. The public methods are for any thread. */
public final class JobCoordinator {
    private static final Logger LOG = LoggerFactory.getLogger(JobCoordinator.class);

    /** The engine's side of a job. */
    public interface PartitionLossListener {
        /** No worker has these partitions any more. Readers are told so once the future completes. */
        CompletableFuture<?> onLost(List<byte[]> names);
    }

    private final ShuffleClient client;
    private final BiConsumer<ReplicaTracker, JobCoordinator> onAdopted;
    private final WorkerRegistry registry;
    private final JobSettings settings;
    private final Loop loop;
    private final PartitionLossListener lossListener;
    private final ReplicaTracker ownEpoch;
    private final JobWorkerSelector workerSelector;
    private final JobDescriptorFactory descriptors;
    private final AttemptTracker attempts;
    private final Map<Long, ReplicaTracker> adopted = new LinkedHashMap<>();
    private long fencingToken;
    private volatile JobGauges gauges = JobGauges.NONE;
    private long endedAt = -1;
    private boolean warnedOfTooFewWorkers;

    JobCoordinator(
            ShuffleClient client,
            WorkerRegistry registry,
            JobSettings settings,
            NewEpoch newEpoch,
            PartitionLossListener lossListener,
            BiConsumer<ReplicaTracker, JobCoordinator> onAdopted) {
        this.client = client;
        this.onAdopted = onAdopted;
        this.registry = registry;
        this.settings = settings;
        this.loop = client.loop();
        this.lossListener = lossListener;
        this.ownEpoch =
                new ReplicaTracker(registry, settings, new EpochOrigin(newEpoch.epoch(), newEpoch.epoch(), newEpoch.nonce()), 0);
        this.attempts = new AttemptTracker(registry, settings, ownEpoch);
        this.workerSelector = new JobWorkerSelector(registry, settings, ownEpoch, this::trackers);
        this.descriptors = new JobDescriptorFactory(registry, settings, ownEpoch);
    }

    public long epoch() {
        return ownEpoch.epoch();
    }

    public JobSettings settings() {
        return settings;
    }

    /** As of the last review, which is less than a second ago. */
    public JobGauges gauges() {
        return gauges;
    }

    /**
     * Numbers and places a partition of a result with this many producers. With no worker at hand the plan is empty,
     * and the writer does the waiting, since Flink gives placement only seconds. The future fails with a
     * {@link JobCannotRunException} if the attempt would fail as the last ones did, or no worker accepts the key.
     *
     * @param output equal for all attempts at one output of one task
     */
    public CompletableFuture<PartitionLocation> place(Object output, Supplier<byte[]> name, int producers) {
        // The name too is made on the loop, since the caller is the scheduler's only thread.
        return loop.submit(
                () -> workerSelector.prepareFor(producers).thenCompose(ready -> placeNow(output, name.get())));
    }

    private CompletableFuture<PartitionLocation> placeNow(Object output, byte[] name) {
        List<RegisteredWorker> chosen = workerSelector.choose(attempts.workersToAvoid(output));
        try {
            attempts.checkNext(output, !chosen.isEmpty(), hasFinishedWork());
        } catch (JobCannotRunException e) {
            return CompletableFuture.failedFuture(e);
        }
        if (chosen.size() < settings.replicas() && !warnedOfTooFewWorkers) {
            warnedOfTooFewWorkers = true;
            LOG.warn(
                    "Only {} of the workers in dovetail.workers {} take partitions, and dovetail.replicas is {}.",
                    chosen.size(),
                    registry.discovery().names(),
                    settings.replicas());
        }
        int number = ownEpoch.add(name, chosen);
        attempts.onPlaced(output, number, !chosen.isEmpty());
        PartitionLocation placed = new PartitionLocation(
                descriptors.of(number, workerSelector.active()),
                ownEpoch.fencingToken(),
                number,
                name,
                endpoints(chosen));
        // A key that has worked for this job may only be late in a rotation, and its tasks may have the new one.
        return workerSelector.workers().isEmpty()
                ? client.checkCredentials().thenApply(valid -> placed)
                : CompletableFuture.completedFuture(placed);
    }

    private boolean hasFinishedWork() {
        return trackers().anyMatch(tracker -> !tracker.everCommitted().isEmpty());
    }

    void onOverflow(RegisteredWorker worker, Overflow overflow) {
        attempts.onOverflow(worker, overflow);
    }

    /** Puts the worker on the roster, so that it gets this job's leases. */
    void addWorker(RegisteredWorker worker) {
        workerSelector.addWorker(worker);
    }

    public CompletableFuture<JobSnapshot> snapshot() {
        return CompletableFuture.supplyAsync(
                () -> {
                    Map<Long, Endpoint> workers = new LinkedHashMap<>();
                    workerSelector.workers().forEach(worker -> workers.put(worker.id, worker.reachedAt));
                    List<Long> epochs = trackers()
                            .filter(tracker -> !tracker.isSealedAndEmpty())
                            .map(ReplicaTracker::epoch)
                            .toList();
                    Map<Long, Long> nonces = new LinkedHashMap<>();
                    trackers()
                            .map(ReplicaTracker::origin)
                            .filter(origin -> origin.nonce() != 0 && epochs.contains(origin.epoch()))
                            .forEach(origin -> nonces.put(origin.epoch(), origin.nonce()));
                    return new JobSnapshot(fencingToken, epochs, workers, nonces);
                },
                loop);
    }

    /**
     * Takes over a predecessor's epochs, keeping all of them until {@link #recover}. The time orders two masters that
     * start from the same snapshot.
     */
    public void adopt(JobSnapshot jobSnapshot, long wallClockMillis) {
        loop.execute(() -> {
            fencingToken = Math.max(jobSnapshot.fencingToken() + 1, wallClockMillis);
            for (long epoch : jobSnapshot.epochs()) {
                EpochOrigin origin = new EpochOrigin(
                        epoch, ownEpoch.epoch(), jobSnapshot.nonces().getOrDefault(epoch, 0L));
                adopted.put(epoch, new ReplicaTracker(registry, settings, origin, fencingToken));
            }
            adopted.values().forEach(tracker -> onAdopted.accept(tracker, this));
            jobSnapshot.workers().forEach((id, endpoint) -> addWorker(registry.register(id, endpoint)));
        });
    }

    /** Finds the named partitions in the adopted epochs, and frees all others. */
    public CompletableFuture<List<RecoveredPartition>> recover(Collection<byte[]> names, long timeoutMillis) {
        return loop.submit(() -> findPartitions(names, timeoutMillis));
    }

    private CompletableFuture<List<RecoveredPartition>> findPartitions(Collection<byte[]> names, long timeoutMillis) {
        if (adopted.isEmpty()) {
            return CompletableFuture.completedFuture(List.of());
        }
        Describe request = new Describe(List.copyOf(adopted.keySet()), fencingToken);
        List<MonitoredWorkers> monitors = adopted.values().stream()
                .map(tracker -> tracker.workerTracker().monitored())
                .toList();
        return new PartitionRecovery(
                        client,
                        registry,
                        settings,
                        monitors,
                        request,
                        new LinkedHashSet<>(workerSelector.workers()),
                        names)
                .run(timeoutMillis)
                .thenApply(this::adoptFound);
    }

    private List<RecoveredPartition> adoptFound(Collection<PartitionRecovery.FoundPartition> found) {
        if (endedAt >= 0) {
            // What this master did not find in time is for its successor to look for.
            return List.of();
        }
        found.stream()
                .flatMap(partition -> partition.holders().stream())
                .distinct()
                .forEach(this::addWorker);
        Map<ReplicaTracker, JobDescriptorFactory> factories = new HashMap<>();
        List<RecoveredPartition> recovered = new ArrayList<>();
        for (PartitionRecovery.FoundPartition partition : found) {
            Description description = partition.description();
            PartitionSpec spec = description.spec();
            ReplicaTracker tracker = requireNonNull(adopted.get(description.epoch()));
            tracker.addRecovered(spec.number(), spec.name(), partition.holders());
            JobDescriptor shared = factories
                    .computeIfAbsent(tracker, key -> new JobDescriptorFactory(registry, settings, tracker))
                    .of(spec.number(), workerSelector.active());
            recovered.add(new RecoveredPartition(
                    new PartitionLocation(shared, fencingToken, spec.number(), spec.name(), endpoints(partition.holders())),
                    Encoders.unpackSizes(description.packedSizes())));
        }
        adopted.values().forEach(ReplicaTracker::seal);
        return recovered;
    }

    /** The workers that this job uses. For the loop only. */
    public List<WorkerRef> workers() {
        return workerSelector.workers().stream().map(RegisteredWorker::ref).toList();
    }

    /** The workers that this job uses, and then those that it could use. For the loop only. */
    public List<WorkerRef> workersAndCandidates() {
        return usedAndCandidateWorkers().stream().map(RegisteredWorker::ref).toList();
    }

    private Set<RegisteredWorker> usedAndCandidateWorkers() {
        Set<RegisteredWorker> workers = new LinkedHashSet<>(workerSelector.workers());
        workers.addAll(ownEpoch.workerTracker().monitored().candidates());
        return workers;
    }

    /** The partitions of an epoch that were ever placed on the worker, or reported by it. For the loop only. */
    public RoaringBitmap partitionsSeenOn(WorkerRef worker, long epoch) {
        ReplicaTracker tracker = epoch == ownEpoch.epoch() ? ownEpoch : adopted.get(epoch);
        WorkerPartitions onWorker =
                tracker == null ? null : tracker.partitionsByWorker().get(registry.find(worker.id()));
        return onWorker == null ? new RoaringBitmap() : onWorker.seen.clone();
    }

    /** For a job that has ended for good: also frees what the engine never releases, such as failed attempts. */
    public void releaseAll() {
        loop.execute(() -> {
            adopted.values().forEach(ReplicaTracker::seal);
            trackers()
                    .forEach(tracker -> tracker.live().clone().forEach((int partition) -> tracker.release(partition)));
        });
    }

    /** Lets go of the job and deletes nothing, since the job may go on under another master. */
    public void end() {
        loop.execute(this::endNow);
    }

    void endNow() {
        if (endedAt < 0) {
            endedAt = registry.now();
            trackers().forEach(ReplicaTracker::end);
        }
    }

    void reconcile() {
        if (endedAt >= 0) {
            return;
        }
        trackers().forEach(ReplicaTracker::reconcileWorkers);
        workerSelector.reconcile();
        trackers().forEach(tracker -> markLost(tracker, tracker.reconcile()));
        gauges = new JobGauges(
                usedAndCandidateWorkers().stream()
                        .filter(RegisteredWorker::acceptsPartitions)
                        .count(),
                workerSelector.workers().size(),
                workerSelector.workers().stream()
                        .filter(worker -> !worker.isReachable())
                        .count(),
                trackers()
                        .mapToLong(tracker -> tracker.live().getLongCardinality())
                        .sum());
        attempts.reconcile(gauges.workersAvailable() > 0);
    }

    private void markLost(ReplicaTracker tracker, RoaringBitmap lost) {
        if (lost.isEmpty()) {
            return;
        }
        LOG.warn(
                "No Dovetail worker has {} partitions of epoch {} any more; those still needed will be made again.",
                lost.getCardinality(),
                Ids.format(tracker.epoch()));
        lossListener
                .onLost(lost.stream().mapToObj(tracker::name).toList())
                .whenCompleteAsync(
                        (done, failure) -> {
                            if (!tracker.isEnded()) {
                                if (failure != null) {
                                    LOG.warn(
                                            "The scheduler could not be told of the loss, so each partition may cost a failover: {}",
                                            Failures.describe(failure));
                                }
                                lost.forEach((int partition) -> tracker.release(partition));
                                tracker.heartbeatSoon();
                            }
                        },
                        loop);
    }

    /** Whether every reachable worker has heard the releases of an ended job. */
    boolean isFlushed() {
        return trackers().allMatch(tracker -> tracker.isConfirmedBy(RegisteredWorker::isReachable));
    }

    /** An ended job is kept for the workers that are away, until their own lease would have run out. */
    boolean canBeForgotten() {
        return endedAt >= 0
                && (registry.now() - endedAt > settings.leaseMillis()
                        || trackers().allMatch(tracker -> tracker.isConfirmedBy(worker -> true)));
    }

    Stream<ReplicaTracker> trackers() {
        return Stream.concat(Stream.of(ownEpoch), adopted.values().stream());
    }

    private static List<Endpoint> endpoints(Collection<RegisteredWorker> workers) {
        return workers.stream().map(worker -> worker.endpoint()).toList();
    }
}
