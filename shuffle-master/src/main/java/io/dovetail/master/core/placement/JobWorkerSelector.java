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
    private static final int GUIDES = 2;

    /** Jobs look at newcomers at different moments of this period, so that they do not all take the same one. */
    private static final long RECONSIDER_MILLIS = 10_000;

    /** Longer than a writer takes to get from one worker to the next. */
    private static final long NOTICE_MILLIS = 60_000;

    /** Since when a worker gets no new partitions. Writers of those before {@code partition} may still turn to it. */
    private record Retirement(long time, int partition) {}

    private final WorkerRegistry fleet;
    private final JobSettings policy;
    private final ReplicaTracker own;
    private final MonitoredWorkers watch;
    private final Supplier<Stream<ReplicaTracker>> ledgers;
    private final PlacementPolicy placement;
    private final Set<RegisteredWorker> considered = new HashSet<>();
    private final Map<RegisteredWorker, Retirement> retired = new HashMap<>();
    private int wanted;
    private int chosenFor;
    private long reconsiderAt = Long.MIN_VALUE;

    public JobWorkerSelector(
            WorkerRegistry fleet, JobSettings policy, ReplicaTracker own, Supplier<Stream<ReplicaTracker>> ledgers) {
        this.fleet = fleet;
        this.policy = policy;
        this.own = own;
        this.watch = own.whereabouts().watch();
        this.ledgers = ledgers;
        this.placement = new PlacementPolicy(policy.replicas());
        this.wanted = policy.replicas() + SPARES;
    }

    /** The workers that get the job's leases. */
    public Set<RegisteredWorker> roster() {
        return own.tenancies().keySet();
    }

    /** Those of the roster that may get new partitions. */
    public Set<RegisteredWorker> active() {
        return placement.workers();
    }

    /** The crew grows with the root of the job's widest result, since every consumer talks to all of it. */
    public CompletableFuture<Void> prepareFor(int producers) {
        wanted = (int) Math.max(wanted, Math.round(2 * Math.sqrt((double) producers * policy.replicas())));
        // Some more than it needs, so that there is a choice.
        return watch.widenTo(wanted + Math.max(MonitoredWorkers.NARROWEST / 2, wanted / 4));
    }

    /** Returns fewer workers than copies, or none, if no more are usable now. */
    public List<RegisteredWorker> choose(Set<RegisteredWorker> avoid) {
        fill();
        return placement.choose(avoid);
    }

    public void enlist(RegisteredWorker worker) {
        placement.add(worker);
        if (retired.remove(worker) != null) {
            own.onRosterChanged();
        }
        ledgers.get().forEach(ledger -> ledger.join(worker));
    }

    public void review() {
        if ((chosenFor == 0 && roster().isEmpty()) || watch.isWidening()) {
            return;
        }
        if (reconsiderAt == Long.MIN_VALUE) {
            reconsiderAt = fleet.now() + Math.floorMod(own.epoch(), RECONSIDER_MILLIS);
        }
        fill();
        ledgers.get().filter(ledger -> !ledger.isSealedAndEmpty()).forEach(this::appointGuides);
        if (fleet.now() >= reconsiderAt) {
            reconsiderAt = fleet.now() + RECONSIDER_MILLIS;
            addBetter();
            retireSurplus();
        }
        roster().stream().filter(this::mayLeave).toList().forEach(this::dismiss);
    }

    private void fill() {
        if (chosenFor < wanted) {
            chosenFor = wanted;
            considered.addAll(usableCandidates());
        }
        List<RegisteredWorker> usable = placement.usable();
        if (usable.size() >= wanted) {
            return;
        }
        List<RegisteredWorker> working = new ArrayList<>(usable);
        List<RegisteredWorker> others = outsiders();
        others.sort(Comparator.comparingDouble(worker -> (1 + worker.leases()) / PlacementPolicy.pace(worker)));
        while (working.size() < wanted && !others.isEmpty()) {
            RegisteredWorker next = policy.replicas() == 1 ? others.get(0) : firstApart(others, working);
            others.remove(next);
            working.add(next);
            enlist(next);
        }
    }

    /** The first few are as far apart as can be. After those, no zone should outgrow its share of the copies. */
    private RegisteredWorker firstApart(List<RegisteredWorker> others, List<RegisteredWorker> working) {
        if (working.size() < policy.replicas() + SPARES) {
            return Collections.min(others, FailureDomains.apartFrom(working, RegisteredWorker::endpoint));
        }
        Multiset<String> zones = HashMultiset.create();
        working.forEach(worker -> zones.add(worker.endpoint().zone()));
        return others.stream()
                .filter(worker -> zones.count(worker.endpoint().zone()) * policy.replicas() < wanted)
                .findFirst()
                .orElse(others.get(0));
    }

    private List<RegisteredWorker> usableCandidates() {
        return watch.candidates().stream()
                .filter(RegisteredWorker::takesPartitions)
                .toList();
    }

    private List<RegisteredWorker> outsiders() {
        List<RegisteredWorker> others = new ArrayList<>(usableCandidates());
        others.removeIf(active()::contains);
        return others;
    }

    private void appointGuides(ReplicaTracker ledger) {
        List<RegisteredWorker> reserves = ledger.whereabouts().watch().reserves();
        long missing = GUIDES - reserves.stream().filter(roster()::contains).count();
        reserves.stream()
                .filter(worker -> worker.takesPartitions() && !roster().contains(worker))
                .sorted(Comparator.comparingInt(RegisteredWorker::leases))
                .limit(Math.max(0, missing))
                .forEach(this::enlist);
    }

    /** A newcomer is taken until it has as many jobs as the others have. */
    private void addBetter() {
        List<RegisteredWorker> working = placement.usable();
        double leases = median(working, RegisteredWorker::leases);
        double room = median(working, PlacementPolicy::room);
        for (RegisteredWorker worker : outsiders()) {
            if ((!considered.contains(worker) && worker.leases() <= leases)
                    || PlacementPolicy.room(worker) > 2 * room) {
                enlist(worker);
            }
        }
        considered.addAll(usableCandidates());
        considered.removeIf(worker -> worker.contacts.isEmpty());
    }

    private static double median(List<RegisteredWorker> workers, ToDoubleFunction<RegisteredWorker> figure) {
        return workers.stream()
                .mapToDouble(figure)
                .sorted()
                .skip(workers.size() / 2)
                .findFirst()
                .orElse(0);
    }

    /** Stops placing on workers that have left the list, and on those that newcomers have pushed out of the watch. */
    private void retireSurplus() {
        Set<RegisteredWorker> candidates = new HashSet<>(usableCandidates());
        if (candidates.size() < policy.replicas()) {
            return;
        }
        List<RegisteredWorker> working = placement.usable();
        int surplus = working.size() - watch.width();
        for (RegisteredWorker worker : working) {
            if (!candidates.contains(worker) && (surplus > 0 || !fleet.lists(worker))) {
                surplus--;
                placement.remove(worker);
                retired.put(worker, new Retirement(fleet.now(), own.next()));
                own.onRosterChanged();
            }
        }
    }

    private boolean mayLeave(RegisteredWorker worker) {
        if (worker.hasLeft()) {
            return holdsNothing(worker);
        }
        if (!worker.isReachable()) {
            // One that is listed may be back, and should then hear of the releases, unless its lease has done that.
            return !own.table().mayStillFind(worker)
                    && (!fleet.lists(worker) || fleet.now() - worker.heardAt > policy.leaseMillis())
                    && ledgers.get().allMatch(ledger -> ledger.canDoWithout(worker));
        }
        Retirement retirement = retired.get(worker);
        return retirement != null
                && fleet.now() - retirement.time > NOTICE_MILLIS
                && !own.table().isWritingBefore(retirement.partition)
                && holdsNothing(worker);
    }

    private boolean holdsNothing(RegisteredWorker worker) {
        return ledgers.get().allMatch(ledger -> ledger.hasNothingOn(worker));
    }

    private void dismiss(RegisteredWorker worker) {
        placement.remove(worker);
        retired.remove(worker);
        considered.remove(worker);
        ledgers.get().forEach(ledger -> ledger.leave(worker));
    }
}
