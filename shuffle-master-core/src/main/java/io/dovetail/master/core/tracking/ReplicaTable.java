package io.dovetail.master.core.tracking;

import io.dovetail.api.RecentNumbers;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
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

    private final WorkerRegistry registry;
    private final JobSettings settings;
    private final RecentNumbers available = new RecentNumbers(MISSED_MILLIS);
    private final RecentNumbers missed = new RecentNumbers(MISSED_MILLIS);

    ReplicaTable(WorkerRegistry registry, JobSettings settings) {
        this.registry = registry;
        this.settings = settings;
    }

    Set<RegisteredWorker> workers() {
        return byWorker.keySet();
    }

    void onMissed(MissedPartitions report) {
        missed.add(report.partitions(), registry.now());
        available.add(report.available(), registry.now());
    }

    /** The live partitions that a reader has failed to get for the whole wait, and is still trying to get. */
    RoaringBitmap missed() {
        return RoaringBitmap.and(missed.get(registry.now()), live);
    }

    /** What the readers that miss some partitions can still get. */
    RoaringBitmap availableToReaders() {
        return available.get(registry.now());
    }

    /** Whether the worker is reachable, or went away so recently that it is expected back. */
    boolean isAliveOrExpected(RegisteredWorker worker) {
        return worker.isAliveOrExpected(registry.now(), settings);
    }

    /**
     * Like {@link #isAliveOrExpected}, plus the time that it can take to find a worker which is back at another
     * address.
     */
    public boolean mayStillFind(RegisteredWorker worker) {
        return isAliveOrExpected(worker)
                || worker.isAliveOrExpected(registry.now() - registry.nameCacheMillis(worker), settings);
    }

    RoaringBitmap committedOn(Predicate<RegisteredWorker> workers) {
        RoaringBitmap committed = new RoaringBitmap();
        byWorker.forEach((worker, onWorker) -> {
            if (workers.test(worker)) {
                committed.or(onWorker.committed);
            }
        });
        return committed;
    }

    /** Whether a partition with a lower number may still have a writer. */
    public boolean isWritingBefore(int partition) {
        RoaringBitmap open = new RoaringBitmap();
        byWorker.values().forEach(onWorker -> open.or(RoaringBitmap.or(onWorker.writing, onWorker.planned)));
        open.and(live);
        return !open.isEmpty() && open.first() < partition;
    }

    /** The live partitions that have a replica, but fewer than this many. */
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
        return RoaringBitmap.and(RoaringBitmap.andNot(moreThan[0], moreThan[replicas - 1]), live);
    }

    /** {@code finished} are the partitions whose producers are known to have finished. */
    Availability availability(RoaringBitmap finished) {
        Availability all = new Availability(new RoaringBitmap(), new RoaringBitmap(), new ArrayList<>());
        byWorker.forEach((worker, onWorker) -> {
            // A silent worker may have committed what it was writing. But an unfinished replica of a partition
            // that was committed elsewhere is a leftover, and must not delay the decision.
            RoaringBitmap held = RoaringBitmap.or(onWorker.writing, onWorker.planned);
            held.andNot(worker.isReachable() ? finished : everCommitted);
            held.or(onWorker.committed);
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
}
