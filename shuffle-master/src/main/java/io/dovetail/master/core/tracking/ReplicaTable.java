package io.dovetail.master.core.tracking;

import io.dovetail.api.RecentNumbers;
import io.dovetail.api.wire.ControlMessages.Missed;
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
import org.roaringbitmap.RoaringBitmap;

/**
 * Which worker has which partitions of one epoch, by the workers' last reports and the readers' complaints. It answers
 * whether a partition is safe, and how many replicas it has. For the loop only.
 */
public final class ReplicaTable {
    /** Longer than the time between two reports of a worker that readers keep asking. */
    private static final long MISSED_MILLIS = 3_000;
    /**
     * Where partitions are, by how sure the master can be of them.
     *
     * @param safe on a worker that answers or is still waited for
     * @param unreadable left out of the reports of a worker that answers
     * @param unreachable for each worker that is gone, what it had
     */
    record Availability(RoaringBitmap safe, RoaringBitmap unreadable, List<RoaringBitmap> unreachable) {}

    final Map<RegisteredWorker, WorkerPartitions> byWorker = new LinkedHashMap<>();
    /** Placed or recovered, and not released. */
    final RoaringBitmap live = new RoaringBitmap();
    /** The live partitions that some worker has reported as committed. */
    final RoaringBitmap everCommitted = new RoaringBitmap();

    private final WorkerRegistry fleet;
    private final JobSettings policy;
    private final RecentNumbers available = new RecentNumbers(MISSED_MILLIS);
    private final RecentNumbers missed = new RecentNumbers(MISSED_MILLIS);

    ReplicaTable(WorkerRegistry fleet, JobSettings policy) {
        this.fleet = fleet;
        this.policy = policy;
    }

    Set<RegisteredWorker> workers() {
        return byWorker.keySet();
    }

    void onMissed(Missed report) {
        missed.add(report.partitions(), fleet.now());
        available.add(report.available(), fleet.now());
    }

    /** The live partitions that a reader has failed to get for the whole wait, and is still trying to get. */
    RoaringBitmap missed() {
        return RoaringBitmap.and(missed.get(fleet.now()), live);
    }

    /** What the readers that miss some partitions can still get. */
    RoaringBitmap availableToReaders() {
        return available.get(fleet.now());
    }

    /** Whether the worker is reachable, or went away so recently that it is expected back. */
    boolean countsOn(RegisteredWorker worker) {
        return worker.isCountedOn(fleet.now(), policy);
    }

    /** Like {@link #countsOn}, plus the time that it can take to find a worker which is back at another address. */
    public boolean mayStillFind(RegisteredWorker worker) {
        return countsOn(worker) || worker.isCountedOn(fleet.now() - fleet.nameCacheMillis(worker), policy);
    }

    RoaringBitmap committedOn(Predicate<RegisteredWorker> workers) {
        RoaringBitmap committed = new RoaringBitmap();
        byWorker.forEach((worker, tenancy) -> {
            if (workers.test(worker)) {
                committed.or(tenancy.committed);
            }
        });
        return committed;
    }

    /** Whether a partition with a lower number may still have a writer. */
    public boolean isWritingBefore(int partition) {
        RoaringBitmap open = new RoaringBitmap();
        byWorker.values().forEach(tenancy -> open.or(RoaringBitmap.or(tenancy.writing, tenancy.planned)));
        open.and(live);
        return !open.isEmpty() && open.first() < partition;
    }

    /** The live partitions that have a replica, but fewer than this many. */
    RoaringBitmap withFewerReplicasThan(int replicas) {
        // Element i has the partitions with more than i replicas.
        RoaringBitmap[] moreThan = new RoaringBitmap[replicas];
        Arrays.setAll(moreThan, i -> new RoaringBitmap());
        byWorker.forEach((worker, tenancy) -> {
            if (countsOn(worker)) {
                RoaringBitmap copies = RoaringBitmap.or(tenancy.committed, tenancy.absent.awaited());
                for (int i = replicas - 1; i > 0; i--) {
                    moreThan[i].or(RoaringBitmap.and(moreThan[i - 1], copies));
                }
                moreThan[0].or(copies);
            }
        });
        return RoaringBitmap.and(RoaringBitmap.andNot(moreThan[0], moreThan[replicas - 1]), live);
    }

    /** {@code finished} are the partitions whose producers are known to have finished. */
    Availability availability(RoaringBitmap finished) {
        Availability all = new Availability(new RoaringBitmap(), new RoaringBitmap(), new ArrayList<>());
        byWorker.forEach((worker, tenancy) -> {
            // A silent worker may have committed what it was writing. But an unfinished replica of a partition
            // that was committed elsewhere is a leftover, and must not delay the decision.
            RoaringBitmap held = RoaringBitmap.or(tenancy.writing, tenancy.planned);
            held.andNot(worker.isReachable() ? finished : everCommitted);
            held.or(tenancy.committed);
            RoaringBitmap away = tenancy.absent.all();
            all.safe.or(tenancy.absent.awaited());
            (mayStillFind(worker) ? all.safe : away).or(held);
            if (worker.isInReach()) {
                all.unreadable.or(away);
            } else {
                all.unreachable.add(away);
            }
        });
        return all;
    }
}
