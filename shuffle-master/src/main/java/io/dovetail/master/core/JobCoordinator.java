package io.dovetail.master.core;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Encoders;
import io.dovetail.api.Endpoint;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.api.PartitionSpec;
import io.dovetail.api.auth.Principal.DrawnEpoch;
import io.dovetail.api.client.JobCannotRunException;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.ControlMessages.EpochOrigin;
import io.dovetail.api.wire.ControlMessages.Overflow;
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
    private final WorkerRegistry fleet;
    private final JobSettings policy;
    private final Loop loop;
    private final PartitionLossListener owner;
    private final ReplicaTracker own;
    private final JobWorkerSelector crew;
    private final JobDescriptorFactory views;
    private final AttemptTracker attempts;
    private final Map<Long, ReplicaTracker> adopted = new LinkedHashMap<>();
    private long rank;
    private volatile JobGauges gauges = JobGauges.NONE;
    private long endedAt = -1;
    private boolean warnedOfTooFewWorkers;

    JobCoordinator(
            ShuffleClient client,
            WorkerRegistry fleet,
            JobSettings policy,
            DrawnEpoch drawn,
            PartitionLossListener owner,
            BiConsumer<ReplicaTracker, JobCoordinator> onAdopted) {
        this.client = client;
        this.onAdopted = onAdopted;
        this.fleet = fleet;
        this.policy = policy;
        this.loop = client.loop();
        this.owner = owner;
        this.own = new ReplicaTracker(fleet, policy, new EpochOrigin(drawn.epoch(), drawn.epoch(), drawn.nonce()), 0);
        this.attempts = new AttemptTracker(fleet, policy, own);
        this.crew = new JobWorkerSelector(fleet, policy, own, this::ledgers);
        this.views = new JobDescriptorFactory(fleet, policy, own);
    }

    public long epoch() {
        return own.epoch();
    }

    public JobSettings settings() {
        return policy;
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
        return loop.submit(() -> crew.prepareFor(producers).thenCompose(ready -> placeNow(output, name.get())));
    }

    private CompletableFuture<PartitionLocation> placeNow(Object output, byte[] name) {
        List<RegisteredWorker> chosen = crew.choose(attempts.workersToAvoid(output));
        try {
            attempts.checkNext(output, !chosen.isEmpty(), hasFinishedWork());
        } catch (JobCannotRunException e) {
            return CompletableFuture.failedFuture(e);
        }
        if (chosen.size() < policy.replicas() && !warnedOfTooFewWorkers) {
            warnedOfTooFewWorkers = true;
            LOG.warn(
                    "Only {} of the workers in dovetail.workers {} take partitions, and dovetail.replicas is {}.",
                    chosen.size(),
                    fleet.list().names(),
                    policy.replicas());
        }
        int number = own.add(name, chosen);
        attempts.onPlaced(output, number, !chosen.isEmpty());
        PartitionLocation placed =
                new PartitionLocation(views.of(number, crew.active()), own.rank(), number, name, endpoints(chosen));
        // A key that has worked for this job may only be late in a rotation, and its tasks may have the new one.
        return crew.roster().isEmpty()
                ? client.checkKey().thenApply(sound -> placed)
                : CompletableFuture.completedFuture(placed);
    }

    private boolean hasFinishedWork() {
        return ledgers().anyMatch(ledger -> !ledger.everCommitted().isEmpty());
    }

    void onOverflow(RegisteredWorker worker, Overflow overflow) {
        attempts.onOverflow(worker, overflow);
    }

    /** Puts the worker on the roster, so that it gets this job's leases. */
    void use(RegisteredWorker worker) {
        crew.enlist(worker);
    }

    public CompletableFuture<JobSnapshot> snapshot() {
        return CompletableFuture.supplyAsync(
                () -> {
                    Map<Long, Endpoint> workers = new LinkedHashMap<>();
                    crew.roster().forEach(worker -> workers.put(worker.id, worker.reachedAt));
                    List<Long> epochs = ledgers()
                            .filter(ledger -> !ledger.isSealedAndEmpty())
                            .map(ReplicaTracker::epoch)
                            .toList();
                    Map<Long, Long> nonces = new LinkedHashMap<>();
                    ledgers()
                            .map(ReplicaTracker::origin)
                            .filter(origin -> origin.nonce() != 0 && epochs.contains(origin.epoch()))
                            .forEach(origin -> nonces.put(origin.epoch(), origin.nonce()));
                    return new JobSnapshot(rank, epochs, workers, nonces);
                },
                loop);
    }

    /**
     * Takes over a predecessor's epochs, keeping all of them until {@link #recover}. The time orders two masters that
     * start from the same snapshot.
     */
    public void adopt(JobSnapshot handover, long wallClockMillis) {
        loop.execute(() -> {
            rank = Math.max(handover.rank() + 1, wallClockMillis);
            for (long epoch : handover.epochs()) {
                EpochOrigin origin =
                        new EpochOrigin(epoch, own.epoch(), handover.nonces().getOrDefault(epoch, 0L));
                adopted.put(epoch, new ReplicaTracker(fleet, policy, origin, rank));
            }
            adopted.values().forEach(ledger -> onAdopted.accept(ledger, this));
            handover.workers().forEach((id, endpoint) -> use(fleet.member(id, endpoint)));
        });
    }

    /** Finds the named partitions in the adopted epochs, and frees all others. */
    public CompletableFuture<List<RecoveredPartition>> recover(Collection<byte[]> names, long timeoutMillis) {
        return loop.submit(() -> census(names, timeoutMillis));
    }

    private CompletableFuture<List<RecoveredPartition>> census(Collection<byte[]> names, long timeoutMillis) {
        if (adopted.isEmpty()) {
            return CompletableFuture.completedFuture(List.of());
        }
        Describe request = new Describe(List.copyOf(adopted.keySet()), rank);
        List<MonitoredWorkers> watches = adopted.values().stream()
                .map(ledger -> ledger.whereabouts().watch())
                .toList();
        return new PartitionRecovery(client, fleet, policy, watches, request, new LinkedHashSet<>(crew.roster()), names)
                .run(timeoutMillis)
                .thenApply(this::keep);
    }

    private List<RecoveredPartition> keep(Collection<PartitionRecovery.Finding> findings) {
        if (endedAt >= 0) {
            // What this master did not find in time is for its successor to look for.
            return List.of();
        }
        findings.stream()
                .flatMap(finding -> finding.holders().stream())
                .distinct()
                .forEach(this::use);
        Map<ReplicaTracker, JobDescriptorFactory> adoptedViews = new HashMap<>();
        List<RecoveredPartition> recovered = new ArrayList<>();
        for (PartitionRecovery.Finding finding : findings) {
            Description found = finding.description();
            PartitionSpec spec = found.spec();
            ReplicaTracker ledger = requireNonNull(adopted.get(found.epoch()));
            ledger.keep(spec.number(), spec.name(), finding.holders());
            JobDescriptor shared = adoptedViews
                    .computeIfAbsent(ledger, key -> new JobDescriptorFactory(fleet, policy, ledger))
                    .of(spec.number(), crew.active());
            recovered.add(new RecoveredPartition(
                    new PartitionLocation(shared, rank, spec.number(), spec.name(), endpoints(finding.holders())),
                    Encoders.unpackSizes(found.packedSizes())));
        }
        adopted.values().forEach(ReplicaTracker::seal);
        return recovered;
    }

    /** The workers that this job uses. For the loop only. */
    public List<WorkerRef> workers() {
        return crew.roster().stream().map(RegisteredWorker::ref).toList();
    }

    /** The workers that this job uses, and then those that it could use. For the loop only. */
    public List<WorkerRef> workersInReach() {
        return inReach().stream().map(RegisteredWorker::ref).toList();
    }

    private Set<RegisteredWorker> inReach() {
        Set<RegisteredWorker> workers = new LinkedHashSet<>(crew.roster());
        workers.addAll(own.whereabouts().watch().candidates());
        return workers;
    }

    /** The partitions of an epoch that were ever placed on the worker, or reported by it. For the loop only. */
    public RoaringBitmap partitionsSeenOn(WorkerRef worker, long epoch) {
        ReplicaTracker ledger = epoch == own.epoch() ? own : adopted.get(epoch);
        WorkerPartitions tenancy = ledger == null ? null : ledger.tenancies().get(fleet.find(worker.id()));
        return tenancy == null ? new RoaringBitmap() : tenancy.seen.clone();
    }

    /** For a job that has ended for good: also frees what the engine never releases, such as failed attempts. */
    public void releaseAll() {
        loop.execute(() -> {
            adopted.values().forEach(ReplicaTracker::seal);
            ledgers().forEach(ledger -> ledger.live().clone().forEach((int partition) -> ledger.release(partition)));
        });
    }

    /** Lets go of the job and deletes nothing, since the job may go on under another master. */
    public void end() {
        loop.execute(this::endNow);
    }

    void endNow() {
        if (endedAt < 0) {
            endedAt = fleet.now();
            ledgers().forEach(ReplicaTracker::end);
        }
    }

    void review() {
        if (endedAt >= 0) {
            return;
        }
        ledgers().forEach(ReplicaTracker::reviewWorkers);
        crew.review();
        ledgers().forEach(ledger -> giveUp(ledger, ledger.review()));
        gauges = new JobGauges(
                inReach().stream().filter(RegisteredWorker::takesPartitions).count(),
                crew.roster().size(),
                crew.roster().stream().filter(worker -> !worker.isReachable()).count(),
                ledgers()
                        .mapToLong(ledger -> ledger.live().getLongCardinality())
                        .sum());
        attempts.review(gauges.workersAvailable() > 0);
    }

    private void giveUp(ReplicaTracker ledger, RoaringBitmap lost) {
        if (lost.isEmpty()) {
            return;
        }
        LOG.warn(
                "No Dovetail worker has {} partitions of epoch {} any more; those still needed will be made again.",
                lost.getCardinality(),
                Ids.format(ledger.epoch()));
        owner.onLost(lost.stream().mapToObj(ledger::name).toList())
                .whenCompleteAsync(
                        (done, failure) -> {
                            if (!ledger.isEnded()) {
                                if (failure != null) {
                                    LOG.warn(
                                            "The scheduler could not be told of the loss, so each partition may cost a failover: {}",
                                            Failures.describe(failure));
                                }
                                lost.forEach((int partition) -> ledger.release(partition));
                                ledger.syncSoon();
                            }
                        },
                        loop);
    }

    /** Whether every reachable worker has heard the releases of an ended job. */
    boolean isFlushed() {
        return ledgers().allMatch(ledger -> ledger.isConfirmedBy(RegisteredWorker::isReachable));
    }

    /** An ended job is kept for the workers that are away, until their own lease would have run out. */
    boolean canBeForgotten() {
        return endedAt >= 0
                && (fleet.now() - endedAt > policy.leaseMillis()
                        || ledgers().allMatch(ledger -> ledger.isConfirmedBy(worker -> true)));
    }

    Stream<ReplicaTracker> ledgers() {
        return Stream.concat(Stream.of(own), adopted.values().stream());
    }

    private static List<Endpoint> endpoints(Collection<RegisteredWorker> workers) {
        return workers.stream().map(worker -> worker.endpoint()).toList();
    }
}
