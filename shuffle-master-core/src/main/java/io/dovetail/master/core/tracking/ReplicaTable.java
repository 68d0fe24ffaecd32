package io.dovetail.master.core.tracking;

import com.google.common.collect.Maps;
import io.dovetail.api.RecentNumbers;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Records which worker has which partitions of one epoch, from reports and reader failures. For the loop only. */
public final class ReplicaTable {
    /** This is longer than the time between two reports of a worker that readers keep asking. */
    private static final long MISSED_MILLIS = 3_000;
    /**
     * Groups partitions by how certain their replicas are.
     *
     * @param safe in a bucket, or on a worker that answers or is still waited for
     * @param unreadable missing from the reports of a worker that answers
     * @param unreachable for each unreachable or drained worker, the partitions that it had
     */
    record Availability(RoaringBitmap safe, RoaringBitmap unreadable, List<RoaringBitmap> unreachable) {}

    final Map<RegisteredWorker, WorkerPartitions> byWorker = new LinkedHashMap<>();
    final BucketPartitions inBucket;

    /** The partitions that are placed or recovered, and not released. */
    public final RoaringBitmap live = new RoaringBitmap();
    /** The live partitions that some worker has reported as committed. */
    public final RoaringBitmap everCommitted = new RoaringBitmap();

    private final WorkerRegistry registry;
    private final JobSettings settings;
    private final RecentNumbers available = new RecentNumbers(MISSED_MILLIS);
    private final RecentNumbers missed = new RecentNumbers(MISSED_MILLIS);

    ReplicaTable(WorkerRegistry registry, JobSettings settings, boolean isAdopted) {
        this.inBucket = new BucketPartitions(this, isAdopted);
        this.registry = registry;
        this.settings = settings;
    }

    public Set<RegisteredWorker> workers() {
        return byWorker.keySet();
    }

    /** The partitions that were ever placed on the worker, or reported by it. */
    public RoaringBitmap seenOn(@Nullable RegisteredWorker worker) {
        WorkerPartitions onWorker = byWorker.get(worker);
        return onWorker == null ? new RoaringBitmap() : onWorker.seen.clone();
    }

    /** Removes all released partitions from {@link #seenOn}. */
    public void forgetReleased() {
        byWorker.values().forEach(onWorker -> onWorker.seen.and(live));
    }

    void onMissed(MissedPartitions report) {
        missed.add(report.partitions(), registry.now());
        available.add(report.available(), registry.now());
    }

    /** The live partitions that a reader has failed to get for the whole wait, and is still trying to get. */
    RoaringBitmap missed() {
        return RoaringBitmap.and(missed.get(registry.now()), live);
    }

    /** The partitions that readers can still get, although they miss others. */
    RoaringBitmap availableToReaders() {
        return available.get(registry.now());
    }

    boolean isAliveOrExpected(RegisteredWorker worker) {
        return worker.isAliveOrExpected(registry.now(), settings);
    }

    /** Like {@link #isAliveOrExpected}, plus the time that it can take to find a worker at a new address. */
    public boolean mayStillFind(RegisteredWorker worker) {
        return isAliveOrExpected(worker)
                || worker.isAliveOrExpected(registry.now() - registry.nameCacheMillis(worker), settings);
    }

    boolean areReadable(RoaringBitmap partitions) {
        return RoaringBitmap.or(committedOn(RegisteredWorker::canServeReads), inBucket.all())
                .contains(partitions);
    }

    private RoaringBitmap committedOn(Predicate<RegisteredWorker> workers) {
        RoaringBitmap committed = new RoaringBitmap();
        Maps.filterKeys(byWorker, workers::test).forEach((worker, onWorker) -> committed.or(onWorker.committed));
        return committed;
    }

    /** Whether a partition with a lower number may still have a writer. */
    public boolean isWritingBefore(int partition) {
        RoaringBitmap open = new RoaringBitmap();
        byWorker.values().forEach(onWorker -> open.or(RoaringBitmap.or(onWorker.writing, onWorker.planned)));
        open.and(live);
        return !open.isEmpty() && open.first() < partition;
    }

    /** The live partitions that have a replica, but fewer than this many. One in a bucket needs no more. */
    RoaringBitmap withFewerReplicasThan(int replicas) {
        // Element i has the partitions with more than i replicas.
        RoaringBitmap[] moreThan = new RoaringBitmap[replicas];
        Arrays.setAll(moreThan, i -> new RoaringBitmap());
        byWorker.forEach((worker, onWorker) -> {
            if (isAliveOrExpected(worker)) {
                RoaringBitmap held = RoaringBitmap.or(onWorker.committed, onWorker.absent.awaited());
                for (int i = replicas - 1; i > 0; i--) {
                    moreThan[i].or(RoaringBitmap.and(moreThan[i - 1], held));
                }
                moreThan[0].or(held);
            }
        });
        moreThan[0].andNot(RoaringBitmap.or(moreThan[replicas - 1], inBucket.all()));
        return RoaringBitmap.and(moreThan[0], live);
    }

    /** {@code finished} are the partitions whose producers are known to have finished. */
    Availability availability(RoaringBitmap finished) {
        // A damaged replica needs no reader to count as lost, but its writer may still be committing another.
        RoaringBitmap awaitsOtherReplica = RoaringBitmap.or(
                byWorker.values().stream().map(onWorker -> onWorker.dropped).iterator());
        awaitsOtherReplica.andNot(missed());
        Availability all = new Availability(inBucket.all(), new RoaringBitmap(), new ArrayList<>());
        byWorker.forEach((worker, onWorker) -> {
            // An unreachable worker may have committed what it was writing. But an unfinished replica of a partition
            // that was committed elsewhere is a leftover, and must not delay the decision.
            RoaringBitmap held = RoaringBitmap.or(onWorker.writing, onWorker.planned);
            held.andNot(worker.isReachable() ? finished : everCommitted);
            held.or(onWorker.committed);
            if (worker.isReachable()) {
                held.or(RoaringBitmap.and(onWorker.writing, awaitsOtherReplica));
            }
            RoaringBitmap away = onWorker.absent.all();
            all.safe.or(onWorker.absent.awaited());
            (mayStillFind(worker) ? all.safe : away).or(held);
            if (worker.canServeReads()) {
                all.unreadable.or(away);
            } else {
                all.unreachable.add(away);
            }
        });
        return all;
    }

    /** A draining worker leaves only when all its partitions are in this set, which its lease carries. */
    RoaringBitmap seenElsewhere(RegisteredWorker worker) {
        return worker.state() == WorkerState.DRAINING ? onServingWorkersOrInBucket() : new RoaringBitmap();
    }

    /** A drained worker's partitions count as its own until a serving worker reports them, or the wait is over. */
    void reconcileDrainedWorkers() {
        Maps.filterKeys(byWorker, RegisteredWorker::isDrained).forEach((worker, onWorker) -> {
            onWorker.writing.clear();
            onWorker.planned.clear();
            onWorker.committed.and(live);
            if (!onWorker.held().isEmpty()) {
                RoaringBitmap elsewhere = onServingWorkersOrInBucket();
                onWorker.committed.andNot(elsewhere);
                onWorker.absent.remove(elsewhere);
            }
        });
    }

    private RoaringBitmap onServingWorkersOrInBucket() {
        RoaringBitmap partitions = committedOn(worker -> worker.isReachable() && worker.state() == WorkerState.SERVING);
        partitions.or(inBucket.all());
        partitions.runOptimize();
        return partitions;
    }
}
