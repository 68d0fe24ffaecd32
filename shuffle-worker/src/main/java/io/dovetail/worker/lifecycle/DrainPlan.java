package io.dovetail.worker.lifecycle;

import io.dovetail.api.Endpoint;
import io.dovetail.api.FailureDomains;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.worker.lifecycle.ReplicaScanner.Round;
import io.dovetail.worker.replication.CopyTask;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.BucketTier;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.StoredPartition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Computes from one replica scan what is left of a drain, and which partitions to copy next. For the loop only. */
final class DrainPlan {
    private static final int MAX_TASKS = 1024;

    /** A target worker and an epoch. A worker may refuse one epoch, for a quota or a missing key, and take others. */
    record Destination(long worker, long epoch) {
        static Destination of(CopyTask task) {
            return new Destination(task.targetId(), task.epoch().id());
        }
    }

    /** A partition with too few replicas on workers that stay. {@code partition} is null if its disk is unreadable. */
    private record MissingReplica(
            ReplicaStatus status, int number, @Nullable StoredPartition partition, List<PeerReplicas> holders) {
        long bytes() {
            return partition == null ? 0 : partition.bytes();
        }
    }

    /** Partitions without another replica come first, and small before large, so that the most are safe soonest. */
    final List<CopyTask> tasks = new ArrayList<>();

    /** The partitions that no other worker can take, if there is a bucket. */
    final Map<EpochCatalog, RoaringBitmap> uploads = new LinkedHashMap<>();

    private final @Nullable BucketTier bucket;

    private final Round round;
    private final String zone;
    private final Map<Destination, String> failures;
    private final List<MissingReplica> missing = new ArrayList<>();
    private final Map<ReplicaStatus, List<PeerReplicas>> targets = new HashMap<>();
    private final Map<Long, Long> reservedBytes = new HashMap<>();
    private int openWrites;
    private int replicasOfWrites;
    private boolean awaitsMaster;
    private String blockedReason = "";

    /** {@code unscanned} has the tasks that the scan may have missed, and {@code failures} says why others failed. */
    DrainPlan(WorkerContext context, Round round, Collection<CopyTask> unscanned, Map<Destination, String> failures) {
        this.round = round;
        this.bucket = context.store().bucket().orElse(null);
        this.failures = failures;
        this.zone = context.location().zone();
        // This is asked first, because a directory that opens meanwhile brings further partitions.
        if (context.store().mayNeedUnopenedDirectory()) {
            blockedReason = context.store().disks().unopenedReason()
                    + ". Running jobs may have data there; to give it up, restart the worker without that --dir";
        }
        context.store().epochs().forEach(epoch -> assess(new ReplicaStatus(epoch, round.peers())));
        missing.sort(Comparator.<MissingReplica>comparingInt(need -> need.holders.size())
                .thenComparingLong(MissingReplica::bytes));
        Set<StoredPartition> underWay = new HashSet<>();
        for (CopyTask task : unscanned) {
            underWay.add(task.partition());
            reserveSpace(task);
        }
        for (MissingReplica need : missing) {
            if (tasks.size() < MAX_TASKS && !underWay.contains(need.partition)) {
                assign(need);
            }
        }
        long accepting =
                round.peers().stream().filter(PeerReplicas::acceptsPartitions).count();
        if (blockedReason.isEmpty() && accepting < replicasOfWrites && bucket == null) {
            blockedReason = "its open writes need " + replicasOfWrites + " other workers: " + describeOthers(Map.of());
        }
    }

    private void assess(ReplicaStatus status) {

        openWrites += status.own.writing().size();
        if (!status.own.writing().isEmpty()) {
            replicasOfWrites = Math.max(replicasOfWrites, status.replicas);
        }
        awaitsMaster |= status.awaitsMaster();
        if (status.epoch.hasUnreadableDirectory()) {
            blockedReason = "the directory of epoch " + Ids.format(status.epoch.id()) + " cannot be read";
        }
        for (int number : status.livePartitions()) {
            List<PeerReplicas> holders = status.holdersOf(number);
            if (holders.size() < status.replicas) {
                missing.add(new MissingReplica(status, number, status.epoch.find(number), holders));
            }
        }
    }

    private void assign(MissingReplica need) {
        PeerReplicas target = targets.computeIfAbsent(need.status, ReplicaStatus::targets).stream()
                .filter(worker -> whyNotTarget(need, worker).isEmpty())
                .min(preference(need))
                .orElse(null);
        if (need.partition != null && target != null) {
            CopyTask task = new CopyTask(need.status.epoch, need.partition, target.endpoint, target.id);
            tasks.add(task);
            reserveSpace(task);
        } else if (need.partition != null && bucket != null) {
            uploads.computeIfAbsent(need.status.epoch, epoch -> new RoaringBitmap())
                    .add(need.number);
            String problem = bucket.problem();
            if (blockedReason.isEmpty() && !problem.isEmpty()) {
                blockedReason = "it " + problem + "; and " + explain(need);
            }
        } else if (blockedReason.isEmpty()) {
            blockedReason = explain(need);
        }
    }

    private void reserveSpace(CopyTask task) {
        reservedBytes.merge(task.targetId(), task.partition().bytes(), Long::sum);
    }

    private long reservedOn(PeerReplicas worker) {
        return reservedBytes.getOrDefault(worker.id, 0L);
    }

    private String whyNotTarget(MissingReplica need, PeerReplicas worker) {
        if (need.holders.contains(worker)) {
            return "it has a replica already";
        }
        if (worker.status.freeBytes() - reservedOn(worker) < need.bytes()) {
            return "it has no space";
        }
        return failures.getOrDefault(new Destination(worker.id, need.status.epoch.id()), "");
    }

    private Comparator<PeerReplicas> preference(MissingReplica need) {
        long epoch = need.status.epoch.id();
        // A replica that another worker has begun is finished first, or there would be one too many.
        return Comparator.<PeerReplicas, Boolean>comparing(
                        worker -> !worker.isWriting(epoch, need.number) && !worker.hasCommitted(epoch, need.number))
                .thenComparing(FailureDomains.apartFrom(need.holders, worker -> worker.endpoint))
                // The other replicas may be moving too, so each stays in its own zone.
                .thenComparing(worker -> !worker.endpoint.zone().equals(zone))
                .thenComparing(need.status::lacksEpoch)
                .thenComparingDouble(worker -> (reservedOn(worker) + 1.0) / (worker.status.freeBytes() + 1.0));
    }

    private String explain(MissingReplica need) {
        String partition = Ids.describePartition(need.status.epoch.id(), need.number);
        if (need.partition == null) {
            return "the disk that holds " + partition + " cannot be read";
        }
        Map<Endpoint, String> reasons = new HashMap<>();
        for (PeerReplicas worker : round.peers()) {
            String reason = whyNotTarget(need, worker);
            reasons.put(worker.endpoint, reason.isEmpty() ? "the job's JobManager does not use it" : reason);
        }
        return "no other worker can take " + partition
                + (need.status.replicas > 1 ? ", which needs " + need.status.replicas + " replicas" : "") + ": "
                + describeOthers(reasons);
    }

    private String describeOthers(Map<Endpoint, String> reasons) {
        Map<Endpoint, String> all = new LinkedHashMap<>();
        for (PeerReplicas worker : round.peers()) {
            // The details are cut off, or two draining workers would quote each other without end.
            String own = DrainStatus.withoutDetails(worker.status.unavailableReason());
            all.put(worker.endpoint, own.isEmpty() ? reasons.getOrDefault(worker.endpoint, "in service") : own);
        }
        all.putAll(round.problems());
        return all.isEmpty() ? "it knows of none; start one, and name it in --peers" : Failures.list(all);
    }

    boolean isComplete() {
        return missing.isEmpty() && openWrites == 0 && !awaitsMaster && blockedReason.isEmpty();
    }

    DrainBacklog backlog() {
        long bytes = missing.stream().mapToLong(MissingReplica::bytes).sum();
        long sole = missing.stream().filter(need -> need.holders.isEmpty()).count();
        return new DrainBacklog(missing.size(), bytes, (int) sole, openWrites, blockedReason);
    }
}
