package io.dovetail.master.core.tracking;

import static io.dovetail.api.wire.JobWorkerList.UNCHANGED;
import static java.util.Objects.requireNonNull;

import io.dovetail.api.Ids;
import io.dovetail.api.wire.BucketMessages.BucketOrder;
import io.dovetail.api.wire.BucketMessages.BucketReport;
import io.dovetail.api.wire.JobWorkerList;
import io.dovetail.api.wire.LeaseMessages.CopyOrder;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.Lease;
import io.dovetail.api.wire.LeaseMessages.LivePartitions;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
import io.dovetail.api.wire.LeaseMessages.PartitionReport;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.model.LostPartition;
import io.dovetail.master.core.registry.LeaseSource;
import io.dovetail.master.core.registry.MonitoredWorkers;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tracks one epoch's live partitions and their replicas, and builds its leases. For the loop only. */
public final class ReplicaTracker implements LeaseSource {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaTracker.class);

    /** Releases come one by one, and this delay gathers them into one heartbeat. */
    private static final long RELEASE_DELAY_MILLIS = 100;

    /** A larger set of live partitions is not sent whole, or leases would grow as partitions times workers. */
    private static final int MAX_WHOLE_BYTES = 256;

    public final long epoch;
    public final long fencingToken;
    public final ReplicaTable table;
    public final MonitoredWorkers monitored;
    public final WorkerRegistry registry;
    public final JobSettings settings;
    private final EpochOrigin origin;
    private final Map<Integer, byte[]> names = new HashMap<>();
    private final ReplicationPlanner planner;
    private final LossDetector losses;

    private int next;
    private long version;
    private long finalVersion = Long.MAX_VALUE;
    private boolean fenced;
    private JobWorkerList workerList = UNCHANGED;
    private boolean workerListHasChanged;

    /** Whether a worker is away for an announced restart, so that readers should keep waiting. */
    private boolean isWorkerRestarting;

    public ReplicaTracker(WorkerRegistry registry, JobSettings settings, EpochOrigin origin, long fencingToken) {
        this.origin = origin;
        this.registry = registry;
        this.settings = settings;
        this.epoch = origin.epoch();
        this.fencingToken = fencingToken;
        this.table = new ReplicaTable(registry, settings, fencingToken != 0);
        this.planner = new ReplicationPlanner(table);
        this.monitored = new MonitoredWorkers(registry, epoch);
        this.losses = new LossDetector(table, registry, monitored, epoch);
    }

    @Override
    public EpochOrigin origin() {
        return origin;
    }

    public JobWorkerList workerList() {
        if (workerListHasChanged) {
            workerListHasChanged = false;
            // The fencing token is in the high bits, so that the next master's list is the newer one.
            long listVersion = Math.max(fencingToken << 20, workerList.version()) + 1;
            workerList = new JobWorkerList(listVersion, RegisteredWorker.endpoints(table.workers()));
        }
        return workerList;
    }

    /** Starts a scan if a worker is missing. */
    public void reconcileWorkers() {
        boolean workerIsAway = !table.workers().stream().allMatch(RegisteredWorker::canServeReads);
        boolean dataIsMissing = workerIsAway && !fenced && !table.areReadable(table.everCommitted);
        monitored.reconcile(workerIsAway, dataIsMissing);
    }

    /** The number of the next partition. */
    public int next() {
        return next;
    }

    /** Call it before the partitions are released. */
    public List<LostPartition> explain(RoaringBitmap lost) {
        LossCauses causes = new LossCauses(table, lost);
        return lost.stream()
                .mapToObj(partition -> causes.explain(partition, requireNonNull(names.get(partition))))
                .toList();
    }

    /** Declares every live partition lost unless it is in a bucket, and returns those that were not yet. */
    public RoaringBitmap loseAll() {
        RoaringBitmap lost = fenced ? new RoaringBitmap() : RoaringBitmap.andNot(table.live, losses.declaredLost);
        lost.andNot(table.inBucket.all());
        losses.declaredLost.or(lost);
        return lost;
    }

    public void addWorker(RegisteredWorker worker) {
        partitionsOn(worker);
    }

    /** Adds the worker if it is new. */
    private WorkerPartitions partitionsOn(RegisteredWorker worker) {
        return table.byWorker.computeIfAbsent(worker, key -> {
            worker.leaseSources.add(this);
            worker.heartbeatBy(registry.now());
            onWorkerListChanged();
            return new WorkerPartitions();
        });
    }

    public void removeWorker(RegisteredWorker worker) {
        table.byWorker.remove(worker);
        worker.leaseSources.remove(this);
        onWorkerListChanged();
    }

    @Override
    public void resendWorkerList(RegisteredWorker worker) {
        partitionsOn(worker).workerListVersion = 0;
    }

    public int add(byte[] name, List<RegisteredWorker> planned) {
        int partition = next;
        next = Math.incrementExact(next);
        table.live.add(partition);
        names.put(partition, name);
        for (RegisteredWorker worker : planned) {
            WorkerPartitions onWorker = partitionsOn(worker);
            onWorker.planned.add(partition);
            onWorker.seen.add(partition);
        }
        return partition;
    }

    /** {@code bucketUrl} is empty unless the partition is in that bucket. */
    public void addRecovered(int partition, byte[] name, List<RegisteredWorker> holders, String bucketUrl) {
        table.live.add(partition);
        table.everCommitted.add(partition);
        names.put(partition, name);
        holders.forEach(worker -> partitionsOn(worker).committed.add(partition));
        if (!bucketUrl.isEmpty()) {
            table.inBucket.add(bucketUrl, RoaringBitmap.bitmapOf(partition));
        }
    }

    /** Releases each partition of an adopted epoch that was not passed to {@link #addRecovered}. */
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
        table.inBucket.release(partition);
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
        table.workers().forEach(worker -> worker.heartbeatBy(registry.now()));
    }

    @Override
    public void onMissed(MissedPartitions missed) {
        table.onMissed(missed);
    }

    @Override
    public void onWorkerListChanged() {
        workerListHasChanged = true;
    }

    @Override
    public Lease leaseFor(RegisteredWorker worker) {
        long leaseMillis = settings.leaseMillis();
        version++;
        if (fenced) {
            // A worker that was unreachable may not know the next master yet, and would obey this one's releases.
            LivePartitions all = LivePartitions.all();
            RoaringBitmap none = new RoaringBitmap();
            return new Lease(epoch, fencingToken, version, leaseMillis, false, all, List.of(), UNCHANGED, 1, none);
        }
        WorkerPartitions onWorker = partitionsOn(worker);
        List<CopyOrder> orders = isEnded() ? List.of() : planner.ordersFor(worker);
        LivePartitions live = livePartitionsFor(onWorker);
        JobWorkerList workers = workerList().ifNewerThan(onWorker.workerListVersion);
        RoaringBitmap elsewhere = table.seenElsewhere(worker);
        int replicas = settings.replicas();
        return new Lease(
                epoch, fencingToken, version, leaseMillis, !isEnded(), live, orders, workers, replicas, elsewhere);
    }

    @Override
    public Optional<BucketOrder> bucketOrderFor(RegisteredWorker worker) {
        WorkerPartitions onWorker = table.byWorker.get(worker);
        int listVersion = onWorker == null ? 0 : onWorker.listVersion;
        return fenced || onWorker == null || (!settings.backup() && listVersion == 0)
                ? Optional.empty()
                : Optional.of(new BucketOrder(
                        epoch, fencingToken, settings.backup(), onWorker.toBackUp.clone(), listVersion));
    }

    private LivePartitions livePartitionsFor(WorkerPartitions onWorker) {
        RoaringBitmap whole = table.live.clone();
        whole.runOptimize();
        return whole.serializedSizeInBytes() <= MAX_WHOLE_BYTES || isEnded()
                ? new LivePartitions(next, whole, isWorkerRestarting)
                : onWorker.allButReleased(table.live, losses.declaredLost, next, isWorkerRestarting);
    }

    @Override
    public void onReport(
            RegisteredWorker worker, Lease lease, PartitionReport report, BucketReport bucket, long sentAt) {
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
        onWorker.seen.or(RoaringBitmap.and(bucket.complete(), onWorker.writing));
        if (worker.isDrained()) {
            return;
        }
        BucketReport before = onWorker.bucket;
        onWorker.onReport(report, bucket, registry.now());
        table.inBucket.onReport(worker.bucketUrl, before, bucket);
        RoaringBitmap finished =
                RoaringBitmap.or(report.committed(), report.dropped(), bucket.complete(), bucket.dropped());
        table.everCommitted.or(RoaringBitmap.and(finished, table.live));
    }

    /** Whether other workers have every live partition that this one had. */
    public boolean isRedundant(RegisteredWorker worker) {
        return table.areReadable(RoaringBitmap.and(partitionsOn(worker).held(), table.live));
    }

    public boolean hasNothingOn(RegisteredWorker worker) {
        return partitionsOn(worker).held().isEmpty() && !planner.involves(worker);
    }

    /** Plans the missing replicas, and returns the partitions that have just proved lost. */
    public RoaringBitmap reconcile() {
        if (fenced || isEnded()) {
            return new RoaringBitmap();
        }
        isWorkerRestarting = table.workers().stream().anyMatch(worker -> worker.isExpectedBack(registry.now()));
        table.inBucket.reconcile(monitored, registry.now());
        if (settings.backup() && settings.replicas() > 1) {
            table.inBucket.assignBackups(registry.now());
        }
        table.reconcileDrainedWorkers();
        RoaringBitmap reported = table.inBucket.all();
        table.byWorker.values().forEach(held -> reported.or(RoaringBitmap.or(held.committed, held.writing)));
        for (WorkerPartitions onWorker : table.byWorker.values()) {
            onWorker.planned.andNot(reported);
            onWorker.absent.reconcile(table.live, registry.now() - settings.waitMillis());
        }
        planner.reconcile(settings.replicas(), registry.now());
        return losses.findLost();
    }

    /** Stops renewing the lease. The releases so far are still sent. */
    public void end() {
        finalVersion = version + 1;
        heartbeatSoon();
    }

    @Override
    public boolean isEnded() {
        return finalVersion != Long.MAX_VALUE;
    }

    /** Whether all these workers have confirmed the last lease of an ended epoch. */
    public boolean isConfirmedBy(Predicate<RegisteredWorker> workers) {
        return table.byWorker.entrySet().stream()
                .allMatch(entry -> !workers.test(entry.getKey()) || entry.getValue().confirmedVersion >= finalVersion);
    }

    public void close() {
        table.workers().forEach(worker -> worker.leaseSources.remove(this));
        table.byWorker.clear();
        monitored.close();
    }
}
