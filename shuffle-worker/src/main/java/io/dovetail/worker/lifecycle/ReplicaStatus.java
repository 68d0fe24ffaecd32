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
 * What a draining worker has of one epoch, beside what its neighbours have. Only states are compared, and nothing is
 * remembered of past moves, so it comes out right after a crash, and when others drain or die meanwhile.
 */
final class ReplicaStatus {
    /** Bounds the work of choosing in a large service. */
    private static final int MAX_TARGETS = 64;

    final EpochCatalog epoch;
    final EpochReplicas own;

    /** How many workers that stay must have each partition. */
    final int replicas;

    /** The workers whose copies count. */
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
                .map(peer -> peer.replicasOf(epoch.id()))
                .filter(Objects::nonNull)
                .forEach(all::add);
        long token = all.stream().mapToLong(ReplicaStatus::tokenOf).max().orElseThrow();
        this.latest = all.stream().filter(held -> tokenOf(held) == token).toList();
        this.hasMaster = latest.stream().anyMatch(EpochReplicas::hasMaster);
        this.replicas = requiredReplicas(all);
        this.countedPeers = peers.stream().filter(this::isCounted).toList();
    }

    /** A copy is of no use where the job's master does not look, or where a deposed master could delete it. */
    private boolean isCounted(PeerReplicas worker) {
        EpochReplicas held = worker.replicasOf(epoch.id());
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

    /** The committed partitions, but for those whose release this worker has missed. */
    RoaringBitmap livePartitions() {
        RoaringBitmap wanted = inventory.committed().clone();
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

    /** Whether a master is in touch that has not yet seen every partition on a worker that stays. */
    boolean awaitsMaster() {
        return own.hasMaster() && !inventory.seenElsewhere().contains(own.committed());
    }

    List<PeerReplicas> holdersOf(int partition) {
        return countedPeers.stream()
                .filter(worker -> worker.hasCommitted(epoch.id(), partition))
                .toList();
    }

    /** Where copies would count. Without a master that is anywhere, and best where readers look first. */
    List<PeerReplicas> targets() {
        List<PeerReplicas> candidates = hasMaster ? countedPeers : peers;
        return candidates.stream()
                .filter(PeerReplicas::acceptsPartitions)
                .sorted(Comparator.comparing(this::lacksEpoch).thenComparingLong(worker -> -worker.status.freeBytes()))
                .limit(MAX_TARGETS)
                .toList();
    }

    boolean lacksEpoch(PeerReplicas worker) {
        return worker.replicasOf(epoch.id()) == null;
    }
}
