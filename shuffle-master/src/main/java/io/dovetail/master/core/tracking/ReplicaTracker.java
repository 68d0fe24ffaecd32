package io.dovetail.master.core.tracking;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Ids;
import io.dovetail.api.RecentNumbers;
import io.dovetail.api.wire.ControlMessages.CopyOrder;
import io.dovetail.api.wire.ControlMessages.EpochOrigin;
import io.dovetail.api.wire.ControlMessages.Lease;
import io.dovetail.api.wire.ControlMessages.LivePartitions;
import io.dovetail.api.wire.ControlMessages.Missed;
import io.dovetail.api.wire.ControlMessages.PartitionReport;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One epoch as its master sees it: which partitions are still wanted, and what each worker has of them. */
public final class ReplicaTracker {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaTracker.class);

    /** Releases come one by one; this long a wait gathers them into one message. */
    private static final long RELEASE_DELAY_MILLIS = 100;

    /** A larger set of live partitions is not sent whole, or leases would grow as partitions times workers. */
    private static final int MAX_WHOLE_BYTES = 256;

    /** Longer than the time between two reports of a worker that readers keep asking. */
    private static final long MISSED_MILLIS = 3_000;

    private final WorkerRegistry fleet;
    private final JobSettings policy;
    private final EpochOrigin origin;
    private final long epoch;
    private final long rank;
    private final Map<RegisteredWorker, WorkerPartitions> tenancies = new LinkedHashMap<>();
    private final Map<Integer, byte[]> names = new HashMap<>();
    private final RoaringBitmap live = new RoaringBitmap();
    private final RoaringBitmap everCommitted = new RoaringBitmap();
    private final ReplicationPlanner repairs = new ReplicationPlanner(this);
    private final LossDetector losses;
    private final DrainTracker departures;
    private final JobWorkerTracker whereabouts;
    private final RecentNumbers available = new RecentNumbers(MISSED_MILLIS);
    private final RecentNumbers missed = new RecentNumbers(MISSED_MILLIS);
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
        this.losses = new LossDetector(this, fleet);
        this.departures = new DrainTracker(this, fleet);
        this.whereabouts = new JobWorkerTracker(this, fleet);
    }

    public long epoch() {
        return epoch;
    }

    public EpochOrigin origin() {
        return origin;
    }

    public long rank() {
        return rank;
    }

    public Map<RegisteredWorker, WorkerPartitions> tenancies() {
        return tenancies;
    }

    public JobWorkerTracker whereabouts() {
        return whereabouts;
    }

    boolean isDeposed() {
        return deposed;
    }

    /** The number of the next partition. */
    public int next() {
        return next;
    }

    public RoaringBitmap live() {
        return live;
    }

    public RoaringBitmap everCommitted() {
        return everCommitted;
    }

    public byte[] name(int partition) {
        return requireNonNull(names.get(partition));
    }

    public WorkerPartitions join(RegisteredWorker worker) {
        return tenancies.computeIfAbsent(worker, key -> {
            worker.ledgers.add(this);
            worker.syncBy(fleet.now());
            whereabouts.onRosterChanged();
            return new WorkerPartitions();
        });
    }

    public void leave(RegisteredWorker worker) {
        tenancies.remove(worker);
        worker.ledgers.remove(this);
        whereabouts.onRosterChanged();
    }

    public void tellRosterAgain(RegisteredWorker worker) {
        join(worker).rosterVersion = 0;
    }

    public int add(byte[] name, List<RegisteredWorker> planned) {
        int partition = next;
        next = Math.incrementExact(next);
        live.add(partition);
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
        live.add(partition);
        everCommitted.add(partition);
        names.put(partition, name);
        holders.forEach(worker -> join(worker).committed.add(partition));
    }

    /** Releases all of an adopted epoch that was not kept. */
    public void seal() {
        next = Integer.MAX_VALUE;
        syncSoon();
    }

    public boolean isSealedAndEmpty() {
        return next == Integer.MAX_VALUE && live.isEmpty();
    }

    public void release(int partition) {
        if (!live.checkedRemove(partition)) {
            return;
        }
        names.remove(partition);
        everCommitted.remove(partition);
        if (isEnded()) {
            end();
        }
        tenancies.forEach((worker, tenancy) -> {
            if (tenancy.mayHold(partition)) {
                tenancy.planned.remove(partition);
                worker.syncBy(fleet.now() + RELEASE_DELAY_MILLIS);
            }
        });
    }

    public void syncSoon() {
        tenancies.keySet().forEach(worker -> worker.syncBy(fleet.now()));
    }

    public void onMissed(Missed word) {
        missed.add(word.partitions(), fleet.now());
        available.add(word.available(), fleet.now());
    }

    /** What the readers that miss some partitions can still get. */
    RoaringBitmap availableToReaders() {
        return available.get(fleet.now());
    }

    /** The live partitions that a reader has failed to get for the whole wait, and is still trying to. */
    RoaringBitmap missed() {
        return RoaringBitmap.and(missed.get(fleet.now()), live);
    }

    public Lease leaseFor(RegisteredWorker worker) {
        if (deposed) {
            // A worker that was away has not heard of the successor yet, and would obey this master's releases.
            return new Lease(epoch, rank, ++version, policy.leaseMillis(), false, LivePartitions.all(), List.of());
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
        RoaringBitmap whole = live.clone();
        whole.runOptimize();
        return whole.serializedSizeInBytes() <= MAX_WHOLE_BYTES || isEnded()
                ? new LivePartitions(next, whole, departures.awaitsWorker())
                : tenancy.allButReleased(live, losses.announced(), next, departures.awaitsWorker());
    }

    public void onReport(RegisteredWorker worker, Lease lease, PartitionReport holding, long sentAt) {
        WorkerPartitions tenancy = tenancies.get(worker);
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
        everCommitted.or(RoaringBitmap.and(RoaringBitmap.or(holding.committed(), holding.dropped()), live));
    }

    /** Whether the worker is reachable, or went away so recently that it is expected back. */
    boolean countsOn(RegisteredWorker worker) {
        return worker.isCountedOn(fleet.now(), policy);
    }

    /** Like {@link #countsOn}, with the time that it can take to find a worker which is back at another address. */
    public boolean mayStillFind(RegisteredWorker worker) {
        return countsOn(worker) || worker.isCountedOn(fleet.now() - fleet.nameCacheMillis(worker), policy);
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
        tenancies.values().forEach(tenancy -> reported.or(RoaringBitmap.or(tenancy.committed, tenancy.writing)));
        tenancies.values().forEach(tenancy -> tenancy.planned.andNot(reported));
        tenancies.values().forEach(tenancy -> tenancy.absent.review(live, fleet.now() - policy.waitMillis()));
        repairs.review(policy.replicas(), fleet.now());
        return losses.review();
    }

    /** Stops renewing the lease. The releases so far still go out. */
    public void end() {
        finalVersion = version + 1;
        syncSoon();
    }

    public boolean isEnded() {
        return finalVersion != Long.MAX_VALUE;
    }

    /** Whether these workers have all heard the last word of an ended ledger. */
    public boolean isConfirmedBy(Predicate<RegisteredWorker> workers) {
        return tenancies.entrySet().stream()
                .allMatch(entry -> !workers.test(entry.getKey()) || entry.getValue().confirmedVersion >= finalVersion);
    }

    public void close() {
        tenancies.keySet().forEach(worker -> worker.ledgers.remove(this));
        tenancies.clear();
        whereabouts.watch().close();
    }
}
