package io.dovetail.master.core;

import static io.dovetail.master.core.registry.RegisteredWorker.endpoints;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal.NewEpoch;
import io.dovetail.api.client.JobCannotRunException;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LookupMessages.Describe;
import io.dovetail.api.wire.LookupMessages.Description;
import io.dovetail.master.core.model.JobGauges;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.JobSnapshot;
import io.dovetail.master.core.model.LostPartition;
import io.dovetail.master.core.model.NoWorkerException;
import io.dovetail.master.core.model.PartitionLocation;
import io.dovetail.master.core.model.RecoveredPartition;
import io.dovetail.master.core.model.WorkerObserver;
import io.dovetail.master.core.model.WorkerRef;
import io.dovetail.master.core.placement.AttemptTracker;
import io.dovetail.master.core.placement.JobDescriptorFactory;
import io.dovetail.master.core.placement.JobWorkerSelector;
import io.dovetail.master.core.recovery.PartitionRecovery;
import io.dovetail.master.core.recovery.PartitionRecovery.FoundPartition;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import io.dovetail.master.core.tracking.ReplicaTracker;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Coordinates one registration of a job: its own epoch, and any epochs that it adopted from a previous master. The
 * state belongs to the master's loop. Public methods may be called from any thread, unless they say otherwise.
 */
public final class JobCoordinator {
    private static final Logger LOG = LoggerFactory.getLogger(JobCoordinator.class);
    private static final long CREDENTIALS_CHECK_MILLIS = 5_000;

    public interface PartitionLossListener {
        /** Called on the loop when no worker has these partitions. Readers are told once the future completes. */
        CompletableFuture<?> onLost(List<LostPartition> partitions);
    }

    final JobWorkerSelector workerSelector;
    final AttemptTracker attempts;
    private final ShuffleCoordinator master;
    private final WorkerRegistry registry;
    private final JobSettings settings;
    private final Loop loop;
    private final PartitionLossListener lossListener;
    private final ReplicaTracker ownEpoch;

    private final JobDescriptorFactory descriptors;

    private final Map<Long, ReplicaTracker> adopted = new LinkedHashMap<>();
    WorkerObserver observer = WorkerObserver.NONE;
    private volatile String title;
    private long fencingToken;
    private volatile JobGauges gauges = JobGauges.NONE;
    private long endedAt = -1;
    private boolean warnedOfTooFewWorkers;
    private boolean warnedOfNoBucket;
    private CompletableFuture<Void> credentialsCheck = CompletableFuture.completedFuture(null);
    private long checkCredentialsAt;

    JobCoordinator(
            ShuffleCoordinator master, JobSettings settings, NewEpoch newEpoch, PartitionLossListener lossListener) {
        this.master = master;
        this.registry = master.registry;
        this.settings = settings;
        this.loop = registry.client.loop();
        this.lossListener = lossListener;
        EpochOrigin origin = new EpochOrigin(newEpoch.epoch(), newEpoch.epoch(), newEpoch.nonce());
        this.ownEpoch = new ReplicaTracker(registry, settings, origin, 0);
        this.attempts = new AttemptTracker(ownEpoch);
        this.workerSelector = new JobWorkerSelector(ownEpoch, this::trackers);
        this.descriptors = new JobDescriptorFactory(ownEpoch);
        this.title = "of epoch " + Ids.format(ownEpoch.epoch);
    }

    public long epoch() {
        return ownEpoch.epoch;
    }

    public JobSettings settings() {
        return settings;
    }

    /** What follows the word "job" in the log. */
    public String title() {
        return title;
    }

    public void setTitle(String value) {
        title = value;
    }

    public void observe(WorkerObserver value) {
        loop.execute(() -> observer = value);
    }

    /** The values are less than a second old. */
    public JobGauges gauges() {
        return gauges;
    }

    /**
     * Numbers a partition and chooses its workers. If no worker is usable, it plans none and the writer waits for one,
     * since Flink gives a placement only seconds. The future fails with a {@link JobCannotRunException} if the attempt
     * would fail as the previous ones did, or if no worker accepts the key.
     *
     * @param output a key that is equal for all attempts at one output of one task
     * @param producers the number of producers of the partition's result
     */
    public CompletableFuture<PartitionLocation> place(Object output, Supplier<byte[]> name, int producers) {
        // The name is also built on the loop, since the caller is the scheduler's only thread.
        return loop.submit(
                () -> workerSelector.prepareFor(producers).thenCompose(ready -> placeNow(output, name.get())));
    }

    /**
     * Like {@link #place}, but fails with a {@link NoWorkerException} if no worker can take the partition. A refused key
     * or certificate does not count as that, since it is a mistake that must not go unnoticed.
     */
    public CompletableFuture<PartitionLocation> placeOrDecline(Object output, Supplier<byte[]> name, int producers) {
        return loop.submit(() -> workerSelector
                .prepareFor(producers)
                .thenCompose(ready -> whyNoWorkerTakes(output)
                        .map(why -> CompletableFuture.<PartitionLocation>failedFuture(new NoWorkerException(why)))
                        .orElseGet(() -> placeNow(output, name.get()))));
    }

    private Optional<String> whyNoWorkerTakes(Object output) {
        List<RegisteredWorker> usable = workerSelector.usable();
        return usable.isEmpty() && !ownEpoch.monitored.hasAuthFailure()
                ? Optional.of("Tried: " + ownEpoch.monitored.describeProblems())
                : attempts.lackOfSpace(output, usable);
    }

    /**
     * Declares all partitions lost and releases them, if every worker has been unreachable for the job's whole wait.
     * Readers cannot report a loss then, so the engine calls this when a reader has reached no worker either. The
     * {@link PartitionLossListener} is not called.
     */
    public CompletableFuture<List<LostPartition>> loseAllIfNoWorkerAnswers() {
        return CompletableFuture.supplyAsync(this::loseAllNow, loop);
    }

    private List<LostPartition> loseAllNow() {
        List<LostPartition> all = new ArrayList<>();
        // A worker that is full or draining, and that the job has never used, can neither take data nor forward
        // reports.
        boolean hasWorker = workerSelector.workers().stream().anyMatch(ownEpoch.table::mayStillFind)
                || !workerSelector.usable().isEmpty();
        if (!hasWorker && !ownEpoch.monitored.hasAuthFailure()) {
            trackers().forEach(tracker -> {
                RoaringBitmap lost = tracker.loseAll();
                all.addAll(tracker.explain(lost));
                releaseLost(tracker, lost, null);
            });
        }
        return all;
    }

    void onDelay(Delay delay) {
        if (!delay.kind().isWait()) {
            attempts.onRefused(delay.worker(), delay.cause());
        }
        observer.onDelay(delay);
    }

    private CompletableFuture<PartitionLocation> placeNow(Object output, byte[] name) {
        List<RegisteredWorker> chosen = workerSelector.choose(attempts.workersToAvoid(output));
        boolean hasFinishedWork = trackers().anyMatch(tracker -> !tracker.table.everCommitted.isEmpty());
        try {
            attempts.checkNext(output, !chosen.isEmpty(), hasFinishedWork);
        } catch (JobCannotRunException e) {
            return CompletableFuture.failedFuture(e);
        }
        if (chosen.size() < settings.replicas() && !warnedOfTooFewWorkers) {
            warnedOfTooFewWorkers = true;
            String message =
                    "Only {} of the workers in dovetail.workers {} take partitions, and dovetail.replicas is {} for job {}.";
            LOG.warn(message, chosen.size(), registry.discovery.names, settings.replicas(), title);
        }
        warnIfNotBackedUp(chosen);
        int number = ownEpoch.add(name, chosen);
        attempts.onPlaced(output, number, !chosen.isEmpty());
        JobDescriptor job = descriptors.of(number, workerSelector.active());
        PartitionLocation placed = new PartitionLocation(job, ownEpoch.fencingToken, number, name, endpoints(chosen));
        // The key is checked only while the job has no worker. Later, a rejected key may only mean that a rotation has
        // reached the tasks before the master.
        return workerSelector.workers().isEmpty()
                ? checkCredentials().thenApply(valid -> placed)
                : CompletableFuture.completedFuture(placed);
    }

    private void warnIfNotBackedUp(List<RegisteredWorker> chosen) {
        boolean lacksBucket = !chosen.isEmpty() && chosen.stream().allMatch(worker -> worker.bucketUrl.isEmpty());
        if (settings.backup() && lacksBucket && !warnedOfNoBucket) {
            warnedOfNoBucket = true;
            LOG.warn(
                    "Job {} has dovetail.backup, but its data on {} gets no backup. Start those workers with --object-store.url.",
                    title,
                    chosen);
        }
    }

    /** A burst of placements shares one check, since the scheduler may wait for each of them in turn. */
    private CompletableFuture<Void> checkCredentials() {
        if (registry.now() >= checkCredentialsAt) {
            checkCredentialsAt = registry.now() + CREDENTIALS_CHECK_MILLIS;
            credentialsCheck = registry.client.checkCredentials();
        }
        return credentialsCheck;
    }

    public CompletableFuture<JobSnapshot> snapshot() {
        return CompletableFuture.supplyAsync(this::snapshotNow, loop);
    }

    private JobSnapshot snapshotNow() {
        Map<Long, Endpoint> workers = new LinkedHashMap<>();
        workerSelector.workers().forEach(worker -> workers.put(worker.id, worker.reachedAt));
        Map<Long, Long> nonces = new LinkedHashMap<>();
        trackers()
                .filter(tracker -> !tracker.isSealedAndEmpty())
                .forEach(tracker -> nonces.put(tracker.epoch, tracker.origin().nonce()));
        List<Long> epochs = List.copyOf(nonces.keySet());
        nonces.values().removeIf(nonce -> nonce == 0);
        return new JobSnapshot(fencingToken, epochs, workers, nonces);
    }

    /**
     * Adopts a previous master's epochs, and keeps all their partitions until {@link #recover}. The time goes into the
     * fencing token, to order two masters that start from the same snapshot.
     */
    public void adopt(JobSnapshot jobSnapshot, long wallClockMillis) {
        loop.execute(() -> {
            fencingToken = Math.max(jobSnapshot.fencingToken() + 1, wallClockMillis);
            for (long epoch : jobSnapshot.epochs()) {
                EpochOrigin origin = new EpochOrigin(
                        epoch, ownEpoch.epoch, jobSnapshot.nonces().getOrDefault(epoch, 0L));
                adopted.put(epoch, new ReplicaTracker(registry, settings, origin, fencingToken));
            }
            adopted.values().forEach(tracker -> master.index(tracker, this));
            jobSnapshot.workers().forEach((id, endpoint) -> workerSelector.addWorker(registry.register(id, endpoint)));
        });
    }

    /** Finds the named partitions in the adopted epochs, and releases all others. */
    public CompletableFuture<List<RecoveredPartition>> recover(Collection<byte[]> names, long timeoutMillis) {
        return loop.submit(() -> findPartitions(names, timeoutMillis));
    }

    private CompletableFuture<List<RecoveredPartition>> findPartitions(Collection<byte[]> names, long timeoutMillis) {
        if (adopted.isEmpty()) {
            return CompletableFuture.completedFuture(List.of());
        }
        Describe request = new Describe(List.copyOf(adopted.keySet()), fencingToken);
        Set<RegisteredWorker> expected = new LinkedHashSet<>(workerSelector.workers());
        PartitionRecovery recovery = new PartitionRecovery(List.copyOf(adopted.values()), request, expected, names);
        return recovery.run(timeoutMillis).thenApply(this::adoptFound);
    }

    private List<RecoveredPartition> adoptFound(Collection<FoundPartition> found) {
        if (endedAt >= 0) {
            // The epochs stay unsealed, so that the next master can look for what this one did not find in time.
            return List.of();
        }
        Set<RegisteredWorker> candidates = usedAndCandidateWorkers();
        found.stream()
                .flatMap(partition -> partition.readFrom(candidates).stream())
                .distinct()
                .forEach(workerSelector::addWorker);
        Map<ReplicaTracker, JobDescriptorFactory> factories = new HashMap<>();
        List<RecoveredPartition> recovered = new ArrayList<>();
        for (FoundPartition partition : found) {
            Description description = partition.description;
            PartitionSpec spec = description.spec();
            ReplicaTracker tracker = requireNonNull(adopted.get(description.epoch()));
            tracker.addRecovered(spec.number(), spec.name(), partition.holders, partition.bucketUrl());
            JobDescriptorFactory factory = factories.computeIfAbsent(tracker, JobDescriptorFactory::new);
            JobDescriptor shared = factory.of(spec.number(), workerSelector.active());
            List<Endpoint> holders = endpoints(partition.readFrom(candidates));
            PartitionLocation at = new PartitionLocation(shared, fencingToken, spec.number(), spec.name(), holders);
            recovered.add(new RecoveredPartition(at, Encoders.unpackSizes(description.packedSizes())));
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
        workers.addAll(ownEpoch.monitored.candidates());
        return workers;
    }

    /** The partitions of an epoch that were ever placed on the worker, or reported by it. For the loop only. */
    public RoaringBitmap partitionsSeenOn(WorkerRef worker, long epoch) {
        ReplicaTracker tracker = epoch == ownEpoch.epoch ? ownEpoch : adopted.get(epoch);
        return tracker == null ? new RoaringBitmap() : tracker.table.seenOn(registry.find(worker.id()));
    }

    /** Releases a partition of the job's own epoch. */
    public void release(int partition) {
        loop.execute(() -> ownEpoch.release(partition));
    }

    /**
     * Releases partitions whose producers the engine does not expect to run again, and drops all that is kept about
     * them, so that a job's memory follows its live data.
     */
    public void releaseAndForget(RoaringBitmap partitions) {
        loop.execute(() -> {
            partitions.stream().forEach(ownEpoch::release);
            ownEpoch.table.forgetReleased();
            attempts.forget(partitions);
        });
    }

    /** Releases all of a finished job, including what the engine never releases, such as failed attempts. */
    public void releaseAll() {
        loop.execute(() -> {
            adopted.values().forEach(ReplicaTracker::seal);
            trackers().forEach(tracker -> tracker.table.live.clone().stream().forEach(tracker::release));
        });
    }

    /** Stops renewing the job's leases. It deletes nothing, since the job may continue under another master. */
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
        Set<RegisteredWorker> available = Sets.filter(usedAndCandidateWorkers(), RegisteredWorker::acceptsPartitions);
        Set<RegisteredWorker> used = workerSelector.workers();
        long unreachable = used.stream().filter(worker -> !worker.isReachable()).count();
        long partitions = trackers()
                .mapToLong(tracker -> tracker.table.live.getLongCardinality())
                .sum();
        gauges = new JobGauges(available.size(), used.size(), unreachable, partitions);
        attempts.reconcile(!available.isEmpty());
        used.stream()
                .filter(worker -> !worker.isReachable() && !worker.isDrained())
                .forEach(worker -> observer.onUnreachable(
                        worker.ref(), worker.unreachableMillis(registry.now()), worker.problem()));
    }

    private void markLost(ReplicaTracker tracker, RoaringBitmap lost) {
        if (lost.isEmpty()) {
            return;
        }
        String message =
                "No Dovetail worker has {} partitions of job {} any more; those still needed will be made again.";
        LOG.warn(message, lost.getCardinality(), title);
        lossListener
                .onLost(tracker.explain(lost))
                .whenCompleteAsync((done, failure) -> releaseLost(tracker, lost, failure), loop);
    }

    private void releaseLost(ReplicaTracker tracker, RoaringBitmap lost, @Nullable Throwable failure) {
        if (tracker.isEnded()) {
            return;
        }
        if (failure != null) {
            String message =
                    "The scheduler could not be told of the loss in job {}, so each partition may cost a failover: {}";
            LOG.warn(message, title, Failures.describe(failure));
        }
        lost.stream().forEach(tracker::release);
        tracker.heartbeatSoon();
    }

    /** Whether every reachable worker has confirmed the releases of an ended job. For the loop only. */
    public boolean isFlushed() {
        return trackers().allMatch(tracker -> tracker.isConfirmedBy(RegisteredWorker::isReachable));
    }

    /** An ended job is kept until all workers have confirmed its releases, or their leases have expired. */
    boolean canBeForgotten() {
        return endedAt >= 0
                && (registry.now() - endedAt > settings.leaseMillis()
                        || trackers().allMatch(tracker -> tracker.isConfirmedBy(worker -> true)));
    }

    Stream<ReplicaTracker> trackers() {
        return Stream.concat(Stream.of(ownEpoch), adopted.values().stream());
    }
}
