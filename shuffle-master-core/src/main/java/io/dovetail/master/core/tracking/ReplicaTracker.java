package io.dovetail.master.core.tracking;

import static java.util.Objects.requireNonNull;

import io.dovetail.api.Ids;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.CopyOrder;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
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

    private final WorkerRegistry registry;
    private final JobSettings settings;
    private final EpochOrigin origin;
    private final long epoch;
    private final long fencingToken;
    private final ReplicaTable table;
    private final Map<Integer, byte[]> names = new HashMap<>();

    private final ReplicationPlanner planner;
    private final LossDetector losses;
    private final DrainTracker drains;
    private final JobWorkerTracker workerTracker;

    private int next;
    private long version;
    private long finalVersion = Long.MAX_VALUE;
    private boolean fenced;

    public ReplicaTracker(WorkerRegistry registry, JobSettings settings, EpochOrigin origin, long fencingToken) {
        this.origin = origin;
        this.registry = registry;
        this.settings = settings;
        this.epoch = origin.epoch();
        this.fencingToken = fencingToken;
        this.table = new ReplicaTable(registry, settings);
        this.planner = new ReplicationPlanner(table);
        this.losses = new LossDetector(table, registry, epoch);
        this.drains = new DrainTracker(table, registry.clock());
        this.workerTracker = new JobWorkerTracker(table, registry, epoch, fencingToken);
    }

    public long epoch() {
        return epoch;
    }

    @Override
    public EpochOrigin origin() {
        return origin;
    }

    public long fencingToken() {
        return fencingToken;
    }

    public Map<RegisteredWorker, WorkerPartitions> partitionsByWorker() {
        return table.byWorker;
    }

    public ReplicaTable table() {
        return table;
    }

    public void reconcileWorkers() {
        workerTracker.reconcile(fenced);
    }

    public JobWorkerTracker workerTracker() {
        return workerTracker;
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

    public WorkerPartitions addWorker(RegisteredWorker worker) {
        return table.byWorker.computeIfAbsent(worker, key -> {
            worker.leaseSources.add(this);
            worker.heartbeatBy(registry.now());
            workerTracker.onWorkerListChanged();
            return new WorkerPartitions();
        });
    }

    public void removeWorker(RegisteredWorker worker) {
        table.byWorker.remove(worker);
        worker.leaseSources.remove(this);
        workerTracker.onWorkerListChanged();
    }

    @Override
    public void resendWorkerList(RegisteredWorker worker) {
        addWorker(worker).workerListVersion = 0;
    }

    public int add(byte[] name, List<RegisteredWorker> planned) {
        int partition = next;
        next = Math.incrementExact(next);
        table.live.add(partition);
        names.put(partition, name);
        for (RegisteredWorker worker : planned) {
            WorkerPartitions onWorker = addWorker(worker);
            onWorker.planned.add(partition);
            onWorker.seen.add(partition);
        }
        return partition;
    }

    /** Keeps a partition of an adopted epoch. */
    public void addRecovered(int partition, byte[] name, List<RegisteredWorker> holders) {
        table.live.add(partition);
        table.everCommitted.add(partition);
        names.put(partition, name);
        holders.forEach(worker -> addWorker(worker).committed.add(partition));
    }

    /** Releases all of an adopted epoch that was not kept. */
    public void seal() {
        next = Integer.MAX_VALUE;
        heartbeatSoon();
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
        table.byWorker.forEach((worker, onWorker) -> {
            if (onWorker.mayHold(partition)) {
                onWorker.planned.remove(partition);
                worker.heartbeatBy(registry.now() + RELEASE_DELAY_MILLIS);
            }
        });
    }

    public void heartbeatSoon() {
        table.byWorker.keySet().forEach(worker -> worker.heartbeatBy(registry.now()));
    }

    @Override
    public void onMissed(MissedPartitions missed) {
        table.onMissed(missed);
    }

    @Override
    public void onWorkerListChanged() {
        workerTracker.onWorkerListChanged();
    }

    @Override
    public Lease leaseFor(RegisteredWorker worker) {
        if (fenced) {
            // A worker that was away has not heard of the successor yet, and would obey this master's releases.
            return new Lease(
                    epoch,
                    fencingToken,
                    ++version,
                    settings.leaseMillis(),
                    false,
                    LivePartitions.all(),
                    List.of(),
                    JobWorkerList.UNCHANGED,
                    1,
                    new RoaringBitmap());
        }
        WorkerPartitions onWorker = addWorker(worker);
        List<CopyOrder> orders = isEnded() ? List.of() : planner.ordersFor(worker);
        return new Lease(
                epoch,
                fencingToken,
                ++version,
                settings.leaseMillis(),
                !isEnded(),
                livePartitionsFor(onWorker),
                orders,
                workerTracker.workerList().ifNewerThan(onWorker.workerListVersion),
                settings.replicas(),
                drains.seenElsewhere(worker));
    }

    private LivePartitions livePartitionsFor(WorkerPartitions onWorker) {
        RoaringBitmap whole = table.live.clone();
        whole.runOptimize();
        return whole.serializedSizeInBytes() <= MAX_WHOLE_BYTES || isEnded()
                ? new LivePartitions(next, whole, drains.isWorkerRestarting())
                : onWorker.allButReleased(table.live, losses.declaredLost(), next, drains.isWorkerRestarting());
    }

    @Override
    public void onReport(RegisteredWorker worker, Lease lease, PartitionReport report, long sentAt) {
        WorkerPartitions onWorker = table.byWorker.get(worker);
        if (onWorker == null) {
            return;
        }
        onWorker.confirmedVersion = lease.version();
        if (report.fenced()) {
            if (!fenced && !isEnded()) {
                LOG.warn("Another JobManager has taken over epoch {}; leaving it alone.", Ids.format(epoch));
            }
            fenced = true;
            return;
        }
        onWorker.reportedAt = sentAt;
        onWorker.workerListVersion =
                Math.max(onWorker.workerListVersion, lease.workerList().version());
        onWorker.seen.or(report.committed());
        if (worker.isDrained()) {
            return;
        }
        onWorker.onReport(report, registry.now());
        table.everCommitted.or(RoaringBitmap.and(
                RoaringBitmap.or(report.committed(), report.dropped()), table.live));
    }

    /** Whether other workers have every live partition that this one had. */
    public boolean isRedundant(RegisteredWorker worker) {
        return table.committedOn(RegisteredWorker::canServeReads)
                .contains(RoaringBitmap.and(addWorker(worker).held(), table.live));
    }

    public boolean hasNothingOn(RegisteredWorker worker) {
        return addWorker(worker).held().isEmpty() && !planner.involves(worker);
    }

    /** Plans the copies that are missing, and returns the partitions that have just proved lost. */
    public RoaringBitmap reconcile() {
        if (fenced || isEnded()) {
            return new RoaringBitmap();
        }
        drains.reconcile();
        RoaringBitmap reported = new RoaringBitmap();
        table.byWorker
                .values()
                .forEach(onWorker -> reported.or(RoaringBitmap.or(onWorker.committed, onWorker.writing)));
        table.byWorker.values().forEach(onWorker -> onWorker.planned.andNot(reported));
        table.byWorker
                .values()
                .forEach(onWorker -> onWorker.absent.reconcile(table.live, registry.now() - settings.waitMillis()));
        planner.reconcile(settings.replicas(), registry.now());
        return losses.findLost();
    }

    /** Stops renewing the lease. The releases so far still go out. */
    public void end() {
        finalVersion = version + 1;
        heartbeatSoon();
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
        table.byWorker.keySet().forEach(worker -> worker.leaseSources.remove(this));
        table.byWorker.clear();
        workerTracker.monitored().close();
    }
}
