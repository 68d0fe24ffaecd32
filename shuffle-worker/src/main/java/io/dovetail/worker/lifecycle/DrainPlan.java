package io.dovetail.worker.lifecycle;

import io.dovetail.api.Endpoint;
import io.dovetail.api.FailureDomains;
import io.dovetail.api.Failures;
import io.dovetail.api.Ids;
import io.dovetail.worker.replication.CopyTask;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.StoredPartition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What one canvass shows to be left of a drain, and the next copies to make. */
final class DrainPlan {
    private static final int MAX_ERRANDS = 1024;

    /** A worker, for one epoch. It may refuse that for a quota or a missing key, and still take the others. */
    record Destination(long worker, long epoch) {
        static Destination of(CopyTask task) {
            return new Destination(task.targetId(), task.epoch().id());
        }
    }

    /** A partition with too few copies on workers that stay. {@code partition} is null while its disk is out. */
    private record Need(
            ReplicaStatus estate, int number, @Nullable StoredPartition partition, List<PeerReplicas> holders) {
        long bytes() {
            return partition == null ? 0 : partition.bytes();
        }
    }

    /** Those that have no other copy come first, and the small before the large: the most is saved the soonest. */
    final List<CopyTask> errands = new ArrayList<>();

    private final ReplicaScanner.Round round;
    private final String zone;
    private final Map<Destination, String> failures;
    private final List<Need> needs = new ArrayList<>();
    private final Map<ReplicaStatus, List<PeerReplicas>> targets = new HashMap<>();
    private final Map<Long, Long> promisedBytes = new HashMap<>();
    private int openWrites;
    private int replicasOfWrites;
    private boolean awaitsMaster;
    private String obstacle = "";

    /**
     * @param unseen errands that the canvass may not show, since they ran while it did or still do
     * @param failures why workers have just failed to take a copy
     */
    DrainPlan(
            WorkerContext service,
            ReplicaScanner.Round round,
            Collection<CopyTask> unseen,
            Map<Destination, String> failures) {
        this.round = round;
        this.failures = failures;
        this.zone = service.site().zone();
        service.store().epochs().forEach(epoch -> assess(new ReplicaStatus(epoch, round.neighbours())));
        needs.sort(Comparator.<Need>comparingInt(need -> need.holders.size()).thenComparingLong(Need::bytes));
        Set<StoredPartition> underWay = new HashSet<>();
        for (CopyTask errand : unseen) {
            underWay.add(errand.partition());
            promise(errand);
        }
        for (Need need : needs) {
            if (errands.size() < MAX_ERRANDS && !underWay.contains(need.partition)) {
                assign(need);
            }
        }
        if (obstacle.isEmpty()
                && round.neighbours().stream()
                                .filter(PeerReplicas::takesPartitions)
                                .count()
                        < replicasOfWrites) {
            obstacle = "its open writes need " + replicasOfWrites + " other workers: " + describeOthers(Map.of());
        }
    }

    private void assess(ReplicaStatus estate) {

        openWrites += estate.own.writing().size();
        if (!estate.own.writing().isEmpty()) {
            replicasOfWrites = Math.max(replicasOfWrites, estate.replicas);
        }
        awaitsMaster |= estate.awaitsMaster();
        if (estate.hasUnknownData()) {
            obstacle = "the folder of epoch " + Ids.format(estate.epoch.id()) + " cannot be read";
        }
        for (int number : estate.wanted()) {
            List<PeerReplicas> holders = estate.holdersOf(number);
            if (holders.size() < estate.replicas) {
                needs.add(new Need(estate, number, estate.epoch.find(number), holders));
            }
        }
    }

    private void assign(Need need) {
        Optional<PeerReplicas> target = targets.computeIfAbsent(need.estate, ReplicaStatus::targets).stream()
                .filter(worker -> objection(need, worker).isEmpty())
                .min(preference(need));
        if (need.partition != null && target.isPresent()) {
            CopyTask errand = new CopyTask(need.estate.epoch, need.partition, target.get().endpoint, target.get().id);
            errands.add(errand);
            promise(errand);
        } else if (obstacle.isEmpty()) {
            obstacle = explain(need);
        }
    }

    private void promise(CopyTask errand) {
        promisedBytes.merge(errand.targetId(), errand.partition().bytes(), Long::sum);
    }

    private long promisedTo(PeerReplicas worker) {
        return promisedBytes.getOrDefault(worker.id, 0L);
    }

    private String objection(Need need, PeerReplicas worker) {
        if (need.holders.contains(worker)) {
            return "it has a copy already";
        }
        if (worker.status.freeBytes() - promisedTo(worker) < need.bytes()) {
            return "it has no room";
        }
        return failures.getOrDefault(new Destination(worker.id, need.estate.epoch.id()), "");
    }

    private Comparator<PeerReplicas> preference(Need need) {
        long epoch = need.estate.epoch.id();
        // A copy that somebody has begun is finished first, or there would be one too many.
        return Comparator.<PeerReplicas, Boolean>comparing(
                        worker -> !worker.isWriting(epoch, need.number) && !worker.hasCommitted(epoch, need.number))
                .thenComparing(FailureDomains.apartFrom(need.holders, worker -> worker.endpoint))
                // The other copies may be moving too, and each stays in its zone.
                .thenComparing(worker -> !worker.endpoint.zone().equals(zone))
                .thenComparing(need.estate::isStranger)
                .thenComparingDouble(worker -> (promisedTo(worker) + 1.0) / (worker.status.freeBytes() + 1.0));
    }

    private String explain(Need need) {
        String partition = Ids.describePartition(need.estate.epoch.id(), need.number);
        if (need.partition == null) {
            return "the disk that holds " + partition + " cannot be read";
        }
        Map<Endpoint, String> objections = new HashMap<>();
        for (PeerReplicas worker : round.neighbours()) {
            String objection = objection(need, worker);
            objections.put(worker.endpoint, objection.isEmpty() ? "the job's JobManager does not use it" : objection);
        }
        return "no other worker can take " + partition
                + (need.estate.replicas > 1 ? ", which needs " + need.estate.replicas + " copies" : "") + ": "
                + describeOthers(objections);
    }

    private String describeOthers(Map<Endpoint, String> objections) {
        Map<Endpoint, String> all = new LinkedHashMap<>();
        for (PeerReplicas worker : round.neighbours()) {
            // Only the headline, or two workers that drain would quote each other without end.
            String own = DrainStatus.headline(worker.status.obstacle());
            all.put(worker.endpoint, own.isEmpty() ? objections.getOrDefault(worker.endpoint, "in service") : own);
        }
        all.putAll(round.problems());
        return all.isEmpty() ? "it knows of none; start one, and name it in --peers" : Failures.list(all);
    }

    /** Whether the data needs this worker no more. */
    boolean isComplete() {
        return needs.isEmpty() && openWrites == 0 && !awaitsMaster && obstacle.isEmpty();
    }

    DrainBacklog remainder() {
        return new DrainBacklog(
                needs.size(),
                needs.stream().mapToLong(Need::bytes).sum(),
                (int) needs.stream().filter(need -> need.holders.isEmpty()).count(),
                openWrites,
                obstacle);
    }
}
