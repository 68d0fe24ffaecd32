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

/** Decides which workers a job uses, and adds, replaces and removes them over time. For the loop only. */
public final class JobWorkerSelector {
    /** Workers beyond the number of replicas, so that a writer can replace one without asking the master. */
    private static final int SPARES = 2;

    /** This many fallback workers get the lease, and with it the worker list, for readers that know no others. */
    private static final int LEASED_FALLBACK_WORKERS = 2;

    /** Jobs check for new workers at different times in this period, so that they do not all take the same one. */
    private static final long RECONSIDER_MILLIS = 10_000;

    /** This is longer than a writer takes to fail over from one worker to the next. */
    private static final long RETIREMENT_MILLIS = 60_000;

    /** When a worker stopped getting new partitions. Writers of those before {@code partition} may still use it. */
    private record Retirement(long time, int partition) {}

    private final WorkerRegistry registry;
    private final JobSettings settings;
    private final ReplicaTracker ownEpoch;

    private final Supplier<Stream<ReplicaTracker>> trackers;
    private final PlacementPolicy placement;
    private final Set<RegisteredWorker> knownCandidates = new HashSet<>();
    private final Map<RegisteredWorker, Retirement> retired = new HashMap<>();
    private int targetSize;
    private int selectedForSize;
    private long reconsiderAt = Long.MIN_VALUE;

    public JobWorkerSelector(ReplicaTracker ownEpoch, Supplier<Stream<ReplicaTracker>> trackers) {
        this.registry = ownEpoch.registry;
        this.settings = ownEpoch.settings;
        this.ownEpoch = ownEpoch;
        this.trackers = trackers;
        this.placement = new PlacementPolicy(settings.replicas());
        this.targetSize = settings.replicas() + SPARES;
    }

    /** The workers that get the job's leases. */
    public Set<RegisteredWorker> workers() {
        return ownEpoch.table.workers();
    }

    /** The job's workers that may get new partitions. */
    public Set<RegisteredWorker> active() {
        return placement.workers();
    }

    /** The number of workers grows with the square root of the widest result, as each consumer reads from all. */
    public CompletableFuture<Void> prepareFor(int producers) {
        targetSize = (int) Math.max(targetSize, Math.round(2 * Math.sqrt((double) producers * settings.replicas())));
        // A few more workers are monitored than the job needs, so that there is a choice.
        return ownEpoch.monitored.widenTo(targetSize + Math.max(MonitoredWorkers.MIN_WIDTH / 2, targetSize / 4));
    }

    /** Returns fewer workers than replicas, or none, if no more are usable now. */
    public List<RegisteredWorker> choose(Set<RegisteredWorker> avoid) {
        addWorkersIfShort();
        return placement.choose(avoid);
    }

    /** The workers from which {@link #choose} would choose now. */
    public List<RegisteredWorker> usable() {
        addWorkersIfShort();
        return placement.usable();
    }

    public void addWorker(RegisteredWorker worker) {
        placement.add(worker);
        if (retired.remove(worker) != null) {
            ownEpoch.onWorkerListChanged();
        }
        trackers.get().forEach(tracker -> tracker.addWorker(worker));
    }

    public void reconcile() {
        if ((selectedForSize == 0 && workers().isEmpty()) || ownEpoch.monitored.isWidening()) {
            return;
        }
        if (reconsiderAt == Long.MIN_VALUE) {
            reconsiderAt = registry.now() + Math.floorMod(ownEpoch.epoch, RECONSIDER_MILLIS);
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

    /** The first few workers are as far apart as possible. After those, no zone should exceed its share. */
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
        return ownEpoch.monitored.candidates().stream()
                .filter(RegisteredWorker::acceptsPartitions)
                .toList();
    }

    private List<RegisteredWorker> unusedCandidates() {
        List<RegisteredWorker> others = new ArrayList<>(usableCandidates());
        others.removeIf(active()::contains);
        return others;
    }

    private void addFallbackWorkers(ReplicaTracker tracker) {
        List<RegisteredWorker> fallbackWorkers = tracker.monitored.fallbackWorkers();
        long missing = LEASED_FALLBACK_WORKERS
                - fallbackWorkers.stream().filter(workers()::contains).count();
        fallbackWorkers.stream()
                .filter(worker -> worker.acceptsPartitions() && !workers().contains(worker))
                .sorted(Comparator.comparingInt(RegisteredWorker::leases))
                .limit(Math.max(0, missing))
                .forEach(this::addWorker);
    }

    /** Adds each new worker that has no more leases than the median, and each that has twice the free space. */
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
        knownCandidates.removeIf(worker -> !worker.hasAddress());
    }

    private static double median(List<RegisteredWorker> workers, ToDoubleFunction<RegisteredWorker> value) {
        double[] sorted = workers.stream().mapToDouble(value).sorted().toArray();
        return sorted.length == 0 ? 0 : sorted[sorted.length / 2];
    }

    /** Stops placing on workers that are no longer listed, and on surplus ones that are no longer monitored. */
    private void retireSurplus() {
        Set<RegisteredWorker> candidates = new HashSet<>(usableCandidates());
        if (candidates.size() < settings.replicas()) {
            return;
        }
        List<RegisteredWorker> working = placement.usable();
        int surplus = working.size() - ownEpoch.monitored.width();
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
            // A listed worker may return and must then receive the releases, unless its lease has expired.
            return !ownEpoch.table.mayStillFind(worker)
                    && (!registry.isListed(worker) || registry.now() - worker.lastContactAt > settings.leaseMillis())
                    && trackers.get().allMatch(tracker -> tracker.isRedundant(worker));
        }
        Retirement retirement = retired.get(worker);
        return retirement != null
                && registry.now() - retirement.time > RETIREMENT_MILLIS
                && !ownEpoch.table.isWritingBefore(retirement.partition)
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
