package io.dovetail.worker.lifecycle;

import io.dovetail.api.wire.DrainMessages.EpochReplicas;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.EpochInventory;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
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
        List<EpochReplicas> allReplicas = Stream.concat(
                        Stream.of(own),
                        peers.stream()
                                .map(worker -> worker.replicasOf(epoch.id()))
                                .filter(Objects::nonNull))
                .toList();
        long rank = allReplicas.stream()
                .mapToLong(epochReplicas -> epochReplicas.lease().fencingToken())
                .max()
                .orElseThrow();
        this.latest = allReplicas.stream()
                .filter(epochReplicas -> epochReplicas.lease().fencingToken() == rank)
                .toList();
        this.hasMaster = latest.stream().anyMatch(EpochReplicas::hasMaster);
        this.replicas = allReplicas.stream()
                .mapToInt(epochReplicas -> epochReplicas.lease().replicas())
                .reduce(1, Math::max);
        this.countedPeers = peers.stream().filter(this::isCounted).toList();
    }

    /** A copy is of no use where the job's master does not look, or where a deposed master could delete it. */
    private boolean isCounted(PeerReplicas worker) {
        EpochReplicas epochReplicas = worker.replicasOf(epoch.id());
        return worker.stays
                && epochReplicas != null
                && (hasMaster
                        ? epochReplicas.hasMaster()
                                && epochReplicas.lease().fencingToken()
                                        == latest.get(0).lease().fencingToken()
                        : epochReplicas.lease().fencingToken() >= own.lease().fencingToken());
    }

    /** The committed partitions, but for those whose release this worker has missed. */
    RoaringBitmap livePartitions() {
        RoaringBitmap wanted = inventory.committed().clone();
        if (!own.hasMaster()) {
            for (int partition : wanted.toArray()) {
                if (latest.stream()
                        .anyMatch(epochReplicas ->
                                !epochReplicas.lease().livePartitions().contains(partition))) {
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

    boolean hasUnknownData() {
        return epoch.hasUnreadableDirectory();
    }

    List<PeerReplicas> holdersOf(int partition) {
        List<PeerReplicas> holders = new ArrayList<>();
        for (PeerReplicas worker : countedPeers) {
            if (worker.hasCommitted(epoch.id(), partition)) {
                holders.add(worker);
            }
        }
        return holders;
    }

    /** Where copies would count. Without a master that is anywhere, and best where readers look first. */
    List<PeerReplicas> targets() {
        return (hasMaster ? countedPeers : peers)
                .stream()
                        .filter(PeerReplicas::acceptsPartitions)
                        .sorted(Comparator.comparing(this::lacksEpoch)
                                .thenComparingLong(worker -> -worker.status.freeBytes()))
                        .limit(MAX_TARGETS)
                        .toList();
    }

    boolean lacksEpoch(PeerReplicas worker) {
        return worker.replicasOf(epoch.id()) == null;
    }
}
