package io.dovetail.worker.lifecycle;

import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.EpochInventory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.roaringbitmap.RoaringBitmap;

/**
 * Compares a draining worker's replicas of one epoch with those of the other workers. It remembers no past moves, so
 * its result is right after a crash, and when other workers drain or die meanwhile. For the loop only.
 */
final class ReplicaStatus {
    /** Bounds the cost of choosing a target in a large service. */
    private static final int MAX_TARGETS = 64;

    final EpochCatalog epoch;
    final EpochReplicas own;

    /** How many workers that stay must have each partition. */
    final int replicas;

    private final List<PeerReplicas> countedPeers;
    private final EpochInventory inventory;
    private final List<PeerReplicas> peers;
    private final List<EpochReplicas> latest;
    private final boolean hasMaster;

    ReplicaStatus(EpochCatalog epoch, List<PeerReplicas> peers) {
        this.epoch = epoch;
        this.inventory = epoch.inventory();
        this.own = inventory.toReplicas();
        this.peers = peers;
        List<EpochReplicas> all = new ArrayList<>(List.of(own));
        peers.stream()
                .map(peer -> peer.byEpoch.get(epoch.id()))
                .filter(Objects::nonNull)
                .forEach(all::add);
        long token = all.stream().mapToLong(ReplicaStatus::tokenOf).max().orElseThrow();
        this.latest = all.stream().filter(held -> tokenOf(held) == token).toList();
        this.hasMaster = latest.stream().anyMatch(EpochReplicas::hasMaster);
        this.replicas = requiredReplicas(all);
        this.countedPeers = peers.stream().filter(this::isCounted).toList();
    }

    /** A replica does not count if the job's master does not use its worker, or if a fenced master could delete it. */
    private boolean isCounted(PeerReplicas worker) {
        EpochReplicas held = worker.byEpoch.get(epoch.id());
        if (!worker.stays || held == null) {
            return false;
        }
        return hasMaster ? held.hasMaster() && tokenOf(held) == tokenOf(latest.get(0)) : tokenOf(held) >= tokenOf(own);
    }

    private static long tokenOf(EpochReplicas held) {
        return held.lease().fencingToken();
    }

    static int requiredReplicas(List<EpochReplicas> all) {
        return all.stream().mapToInt(held -> held.lease().replicas()).reduce(1, Math::max);
    }

    /** Returns the committed partitions, except those in the bucket and those whose release this worker has missed. */
    RoaringBitmap livePartitions() {
        RoaringBitmap wanted = RoaringBitmap.andNot(inventory.committed(), epoch.safeInBucket());
        if (!own.hasMaster()) {
            for (int partition : wanted.toArray()) {
                if (latest.stream()
                        .anyMatch(held -> !held.lease().livePartitions().contains(partition))) {
                    wanted.remove(partition);
                }
            }
        }
        return wanted;
    }

    /** Whether a connected master has not yet seen every partition in the bucket, or on a worker that stays. */
    boolean awaitsMaster() {
        return own.hasMaster() && !inventory.seenElsewhere().contains(own.committed());
    }

    List<PeerReplicas> holdersOf(int partition) {
        return countedPeers.stream()
                .filter(worker -> worker.hasCommitted(epoch.id(), partition))
                .toList();
    }

    /** Returns the possible targets. Those that have the epoch come first, since readers look there first. */
    List<PeerReplicas> targets() {
        List<PeerReplicas> candidates = hasMaster ? countedPeers : peers;
        return candidates.stream()
                .filter(PeerReplicas::acceptsPartitions)
                .sorted(Comparator.comparing(this::lacksEpoch).thenComparingLong(worker -> -worker.status.freeBytes()))
                .limit(MAX_TARGETS)
                .toList();
    }

    boolean lacksEpoch(PeerReplicas worker) {
        return !worker.byEpoch.containsKey(epoch.id());
    }
}
