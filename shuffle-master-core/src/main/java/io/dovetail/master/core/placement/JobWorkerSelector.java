package io.dovetail.master.core.placement;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.dovetail.api.FailureDomains;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import io.dovetail.master.core.tracking.ReplicaTracker;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * Decides which workers a job uses. It takes enough for its size, replaces those that fail, adds those that are new or
 * much emptier, and lets go of those that are drained or off the operator's list once they hold nothing.
 */
public final class JobWorkerSelector {
    /** Spare workers beyond the number of copies, so that a writer can replace one without asking anybody. */
    private static final int SPARES = 2;

    /** So many of an epoch's reserves get its lease, and with that its roster, for readers who know no other worker. */
    private static final int LEASED_FALLBACK_WORKERS = 2;

    /** Jobs look at newcomers at different moments of this period, so that they do not all take the same one. */
    private static final long RECONSIDER_MILLIS = 10_000;

    /** Longer than a writer takes to get from one worker to the next. */
    private static final long RETIREMENT_MILLIS = 60_000;

    /** Since when a worker gets no new partitions. Writers of those before {@code partition} may still turn to it. */
    private record Retirement(long time, int partition) {}

    private final WorkerRegistry registry;
    private final JobSettings settings;
    private final ReplicaTracker ownEpoch;
    private final MonitoredWorkers monitored;
    private final Supplier<Stream<ReplicaTracker>> trackers;
    private final PlacementPolicy placement;
    private final Set<RegisteredWorker> knownCandidates = new HashSet<>();
    private final Map<RegisteredWorker, Retirement> retired = new HashMap<>();
    private int targetSize;
    private int selectedForSize;
    private long reconsiderAt = Long.MIN_VALUE;

    public JobWorkerSelector(
            WorkerRegistry registry,
            JobSettings settings,
            ReplicaTracker ownEpoch,
            Supplier<Stream<ReplicaTracker>> trackers) {
        this.registry = registry;
        this.settings = settings;
        this.ownEpoch = ownEpoch;
        this.monitored = ownEpoch.workerTracker().monitored();
        this.trackers = trackers;
        this.placement = new PlacementPolicy(settings.replicas());
        this.targetSize = settings.replicas() + SPARES;
    }

    /** The workers that get the job's leases. */
    public Set<RegisteredWorker> workers() {
        return ownEpoch.partitionsByWorker().keySet();
    }

    /** Those of the roster that may get new partitions. */
    public Set<RegisteredWorker> active() {
        return placement.workers();
    }

    /** The crew grows with the root of the job's widest result, since every consumer talks to all of it. */
    public CompletableFuture<Void> prepareFor(int producers) {
        targetSize = (int) Math.max(targetSize, Math.round(2 * Math.sqrt((double) producers * settings.replicas())));
        // Some more than it needs, so that there is a choice.
        return monitored.widenTo(targetSize + Math.max(MonitoredWorkers.MIN_WIDTH / 2, targetSize / 4));
    }

    /** Returns fewer workers than copies, or none, if no more are usable now. */
    public List<RegisteredWorker> choose(Set<RegisteredWorker> avoid) {
        addWorkersIfShort();
        return placement.choose(avoid);
    }

    public void addWorker(RegisteredWorker worker) {
        placement.add(worker);
        if (retired.remove(worker) != null) {
            ownEpoch.onWorkerListChanged();
        }
        trackers.get().forEach(tracker -> tracker.addWorker(worker));
    }

    public void reconcile() {
        if ((selectedForSize == 0 && workers().isEmpty()) || monitored.isWidening()) {
            return;
        }
        if (reconsiderAt == Long.MIN_VALUE) {
            reconsiderAt = registry.now() + Math.floorMod(ownEpoch.epoch(), RECONSIDER_MILLIS);
        }
        addWorkersIfShort();
        trackers.get().filter(tracker -> !tracker.isSealedAndEmpty()).forEach(this::addFallbackWorkers);
        if (registry.now() >= reconsiderAt) {
            reconsiderAt = registry.now() + RECONSIDER_MILLIS;
            addBetterWorkers();
            retireSurplus();
        }
        workers().stream().filter(this::isRemovable).toList().forEach(this::removeWorker);
    }

    private void addWorkersIfShort() {
        if (selectedForSize < targetSize) {
            selectedForSize = targetSize;
            knownCandidates.addAll(usableCandidates());
        }
        List<RegisteredWorker> usable = placement.usable();
        if (usable.size() >= targetSize) {
            return;
        }
        List<RegisteredWorker> working = new ArrayList<>(usable);
        List<RegisteredWorker> others = unusedCandidates();
        others.sort(Comparator.comparingDouble(worker -> (1 + worker.leases()) / PlacementPolicy.weight(worker)));
        while (working.size() < targetSize && !others.isEmpty()) {
            RegisteredWorker next = settings.replicas() == 1 ? others.get(0) : bestByFailureDomain(others, working);
            others.remove(next);
            working.add(next);
            addWorker(next);
        }
    }

    /** The first few are as far apart as can be. After those, no zone should outgrow its share of the copies. */
    private RegisteredWorker bestByFailureDomain(List<RegisteredWorker> others, List<RegisteredWorker> working) {
        if (working.size() < settings.replicas() + SPARES) {
            return Collections.min(others, FailureDomains.apartFrom(working, RegisteredWorker::endpoint));
        }
        Multiset<String> zones = HashMultiset.create();
        working.forEach(worker -> zones.add(worker.endpoint().zone()));
        return others.stream()
                .filter(worker -> zones.count(worker.endpoint().zone()) * settings.replicas() < targetSize)
                .findFirst()
                .orElse(others.get(0));
    }

    private List<RegisteredWorker> usableCandidates() {
        return monitored.candidates().stream()
                .filter(RegisteredWorker::acceptsPartitions)
                .toList();
    }

    private List<RegisteredWorker> unusedCandidates() {
        List<RegisteredWorker> others = new ArrayList<>(usableCandidates());
        others.removeIf(active()::contains);
        return others;
    }

    private void addFallbackWorkers(ReplicaTracker tracker) {
        List<RegisteredWorker> fallbackWorkers =
                tracker.workerTracker().monitored().fallbackWorkers();
        long missing = LEASED_FALLBACK_WORKERS
                - fallbackWorkers.stream().filter(workers()::contains).count();
        fallbackWorkers.stream()
                .filter(worker -> worker.acceptsPartitions() && !workers().contains(worker))
                .sorted(Comparator.comparingInt(RegisteredWorker::leases))
                .limit(Math.max(0, missing))
                .forEach(this::addWorker);
    }

    /** A newcomer is taken until it has as many jobs as the others have. */
    private void addBetterWorkers() {
        List<RegisteredWorker> working = placement.usable();
        double leases = median(working, RegisteredWorker::leases);
        double freeShare = median(working, PlacementPolicy::freeShare);
        for (RegisteredWorker worker : unusedCandidates()) {
            if ((!knownCandidates.contains(worker) && worker.leases() <= leases)
                    || PlacementPolicy.freeShare(worker) > 2 * freeShare) {
                addWorker(worker);
            }
        }
        knownCandidates.addAll(usableCandidates());
        knownCandidates.removeIf(worker -> worker.heartbeaters.isEmpty());
    }

    private static double median(List<RegisteredWorker> workers, ToDoubleFunction<RegisteredWorker> value) {
        return workers.stream()
                .mapToDouble(value)
                .sorted()
                .skip(workers.size() / 2)
                .findFirst()
                .orElse(0);
    }

    /** Stops placing on workers that have left the list, and on those that newcomers have pushed out of the watch. */
    private void retireSurplus() {
        Set<RegisteredWorker> candidates = new HashSet<>(usableCandidates());
        if (candidates.size() < settings.replicas()) {
            return;
        }
        List<RegisteredWorker> working = placement.usable();
        int surplus = working.size() - monitored.width();
        for (RegisteredWorker worker : working) {
            if (!candidates.contains(worker) && (surplus > 0 || !registry.isListed(worker))) {
                surplus--;
                placement.remove(worker);
                retired.put(worker, new Retirement(registry.now(), ownEpoch.next()));
                ownEpoch.onWorkerListChanged();
            }
        }
    }

    private boolean isRemovable(RegisteredWorker worker) {
        if (worker.isDrained()) {
            return holdsNothing(worker);
        }
        if (!worker.isReachable()) {
            // One that is listed may be back, and should then hear of the releases, unless its lease has done that.
            return !ownEpoch.table().mayStillFind(worker)
                    && (!registry.isListed(worker) || registry.now() - worker.lastContactAt > settings.leaseMillis())
                    && trackers.get().allMatch(tracker -> tracker.isRedundant(worker));
        }
        Retirement retirement = retired.get(worker);
        return retirement != null
                && registry.now() - retirement.time > RETIREMENT_MILLIS
                && !ownEpoch.table().isWritingBefore(retirement.partition)
                && holdsNothing(worker);
    }

    private boolean holdsNothing(RegisteredWorker worker) {
        return trackers.get().allMatch(tracker -> tracker.hasNothingOn(worker));
    }

    private void removeWorker(RegisteredWorker worker) {
        placement.remove(worker);
        retired.remove(worker);
        knownCandidates.remove(worker);
        trackers.get().forEach(tracker -> tracker.removeWorker(worker));
    }
}
