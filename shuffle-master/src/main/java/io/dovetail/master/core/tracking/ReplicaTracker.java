package io.dovetail.master.core.tracking;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Ids;
import io.dovetail.api.wire.ControlMessages.CopyOrder;
import io.dovetail.api.wire.ControlMessages.EpochOrigin;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.api.wire.ControlMessages.LivePartitions;
import io.dovetail.api.wire.ControlMessages.Missed;
import io.dovetail.api.wire.ControlMessages.PartitionReport;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.registry.LeaseSource;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One epoch as its master sees it: which partitions are still wanted, and what each worker has of them. */
public final class ReplicaTracker implements LeaseSource {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaTracker.class);

    /** Releases come one by one; this long a wait gathers them into one message. */
    private static final long RELEASE_DELAY_MILLIS = 100;

    /** A larger set of live partitions is not sent whole, or leases would grow as partitions times workers. */
    private static final int MAX_WHOLE_BYTES = 256;

    private final WorkerRegistry fleet;
    private final JobSettings policy;
    private final EpochOrigin origin;
    private final long epoch;
    private final long rank;
    private final ReplicaTable table;
    private final Map<Integer, byte[]> names = new HashMap<>();

    private final ReplicationPlanner repairs;
    private final LossDetector losses;
    private final DrainTracker departures;
    private final JobWorkerTracker whereabouts;

    private int next;
    private long version;
    private long finalVersion = Long.MAX_VALUE;
    private boolean deposed;

    public ReplicaTracker(WorkerRegistry fleet, JobSettings policy, EpochOrigin origin, long rank) {
        this.origin = origin;
        this.fleet = fleet;
        this.policy = policy;
        this.epoch = origin.epoch();
        this.rank = rank;
        this.table = new ReplicaTable(fleet, policy);
        this.repairs = new ReplicationPlanner(table);
        this.losses = new LossDetector(table, fleet, epoch);
        this.departures = new DrainTracker(table, fleet.clock());
        this.whereabouts = new JobWorkerTracker(table, fleet, epoch, rank);
    }

    public long epoch() {
        return epoch;
    }

    @Override
    public EpochOrigin origin() {
        return origin;
    }

    public long rank() {
        return rank;
    }

    public Map<RegisteredWorker, WorkerPartitions> tenancies() {
        return table.byWorker;
    }

    public ReplicaTable table() {
        return table;
    }

    public void reviewWorkers() {
        whereabouts.review(deposed);
    }

    public JobWorkerTracker whereabouts() {
        return whereabouts;
    }

    /** The number of the next partition. */
    public int next() {
        return next;
    }

    public RoaringBitmap live() {
        return table.live;
    }

    public RoaringBitmap everCommitted() {
        return table.everCommitted;
    }

    public byte[] name(int partition) {
        return requireNonNull(names.get(partition));
    }

    public WorkerPartitions join(RegisteredWorker worker) {
        return table.byWorker.computeIfAbsent(worker, key -> {
            worker.ledgers.add(this);
            worker.syncBy(fleet.now());
            whereabouts.onRosterChanged();
            return new WorkerPartitions();
        });
    }

    public void leave(RegisteredWorker worker) {
        table.byWorker.remove(worker);
        worker.ledgers.remove(this);
        whereabouts.onRosterChanged();
    }

    @Override
    public void tellRosterAgain(RegisteredWorker worker) {
        join(worker).rosterVersion = 0;
    }

    public int add(byte[] name, List<RegisteredWorker> planned) {
        int partition = next;
        next = Math.incrementExact(next);
        table.live.add(partition);
        names.put(partition, name);
        for (RegisteredWorker worker : planned) {
            WorkerPartitions tenancy = join(worker);
            tenancy.planned.add(partition);
            tenancy.seen.add(partition);
        }
        return partition;
    }

    /** Keeps a partition of an adopted epoch. */
    public void keep(int partition, byte[] name, List<RegisteredWorker> holders) {
        table.live.add(partition);
        table.everCommitted.add(partition);
        names.put(partition, name);
        holders.forEach(worker -> join(worker).committed.add(partition));
    }

    /** Releases all of an adopted epoch that was not kept. */
    public void seal() {
        next = Integer.MAX_VALUE;
        syncSoon();
    }

    public boolean isSealedAndEmpty() {
        return next == Integer.MAX_VALUE && table.live.isEmpty();
    }

    public void release(int partition) {
        if (!table.live.checkedRemove(partition)) {
            return;
        }
        names.remove(partition);
        table.everCommitted.remove(partition);
        if (isEnded()) {
            end();
        }
        table.byWorker.forEach((worker, tenancy) -> {
            if (tenancy.mayHold(partition)) {
                tenancy.planned.remove(partition);
                worker.syncBy(fleet.now() + RELEASE_DELAY_MILLIS);
            }
        });
    }

    public void syncSoon() {
        table.byWorker.keySet().forEach(worker -> worker.syncBy(fleet.now()));
    }

    @Override
    public void onMissed(Missed missed) {
        table.onMissed(missed);
    }

    @Override
    public void onRosterChanged() {
        whereabouts.onRosterChanged();
    }

    @Override
    public Lease leaseFor(RegisteredWorker worker) {
        if (deposed) {
            // A worker that was away has not heard of the successor yet, and would obey this master's releases.
            return new Lease(
                    epoch,
                    rank,
                    ++version,
                    policy.leaseMillis(),
                    false,
                    LivePartitions.all(),
                    List.of(),
                    JobWorkerList.NO_NEWS,
                    1,
                    new RoaringBitmap());
        }
        WorkerPartitions tenancy = join(worker);
        List<CopyOrder> copies = isEnded() ? List.of() : repairs.ordersFor(worker);
        return new Lease(
                epoch,
                rank,
                ++version,
                policy.leaseMillis(),
                !isEnded(),
                wantedOn(tenancy),
                copies,
                whereabouts.roster().after(tenancy.rosterVersion),
                policy.replicas(),
                departures.seenElsewhere(worker));
    }

    private LivePartitions wantedOn(WorkerPartitions tenancy) {
        RoaringBitmap whole = table.live.clone();
        whole.runOptimize();
        return whole.serializedSizeInBytes() <= MAX_WHOLE_BYTES || isEnded()
                ? new LivePartitions(next, whole, departures.awaitsWorker())
                : tenancy.allButReleased(table.live, losses.announced(), next, departures.awaitsWorker());
    }

    @Override
    public void onReport(RegisteredWorker worker, Lease lease, PartitionReport holding, long sentAt) {
        WorkerPartitions tenancy = table.byWorker.get(worker);
        if (tenancy == null) {
            return;
        }
        tenancy.confirmedVersion = lease.version();
        if (holding.deposed()) {
            if (!deposed && !isEnded()) {
                LOG.warn("Another JobManager has taken over epoch {}; leaving it alone.", Ids.format(epoch));
            }
            deposed = true;
            return;
        }
        tenancy.reportedAt = sentAt;
        tenancy.rosterVersion = Math.max(tenancy.rosterVersion, lease.roster().version());
        tenancy.seen.or(holding.committed());
        if (worker.hasLeft()) {
            return;
        }
        tenancy.onReport(holding, fleet.now());
        table.everCommitted.or(RoaringBitmap.and(RoaringBitmap.or(holding.committed(), holding.dropped()), table.live));
    }

    /** Whether other workers have every live partition that this one had. */
    public boolean canDoWithout(RegisteredWorker worker) {
        return table.committedOn(RegisteredWorker::isInReach)
                .contains(RoaringBitmap.and(join(worker).held(), table.live));
    }

    public boolean hasNothingOn(RegisteredWorker worker) {
        return join(worker).held().isEmpty() && !repairs.involves(worker);
    }

    /** Plans the copies that are missing, and returns the partitions that have just proved lost. */
    public RoaringBitmap review() {
        if (deposed || isEnded()) {
            return new RoaringBitmap();
        }
        departures.review();
        RoaringBitmap reported = new RoaringBitmap();
        table.byWorker.values().forEach(tenancy -> reported.or(RoaringBitmap.or(tenancy.committed, tenancy.writing)));
        table.byWorker.values().forEach(tenancy -> tenancy.planned.andNot(reported));
        table.byWorker
                .values()
                .forEach(tenancy -> tenancy.absent.review(table.live, fleet.now() - policy.waitMillis()));
        repairs.review(policy.replicas(), fleet.now());
        return losses.review();
    }

    /** Stops renewing the lease. The releases so far still go out. */
    public void end() {
        finalVersion = version + 1;
        syncSoon();
    }

    @Override
    public boolean isEnded() {
        return finalVersion != Long.MAX_VALUE;
    }

    /** Whether these workers have all heard the last word of an ended ledger. */
    public boolean isConfirmedBy(Predicate<RegisteredWorker> workers) {
        return table.byWorker.entrySet().stream()
                .allMatch(entry -> !workers.test(entry.getKey()) || entry.getValue().confirmedVersion >= finalVersion);
    }

    public void close() {
        table.byWorker.keySet().forEach(worker -> worker.ledgers.remove(this));
        table.byWorker.clear();
        whereabouts.watch().close();
    }
}
