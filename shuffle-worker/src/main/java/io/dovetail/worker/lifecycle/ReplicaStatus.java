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
    private final List<PeerReplicas> keepers;

    private final EpochInventory inventory;
    private final List<PeerReplicas> neighbours;
    private final List<EpochReplicas> latest;
    private final boolean hasMaster;

    ReplicaStatus(EpochCatalog epoch, List<PeerReplicas> neighbours) {
        this.epoch = epoch;
        this.inventory = epoch.inventory();
        this.own = inventory.toReplicas();
        this.neighbours = neighbours;
        List<EpochReplicas> stakes = Stream.concat(
                        Stream.of(own),
                        neighbours.stream()
                                .map(worker -> worker.stake(epoch.id()))
                                .filter(Objects::nonNull))
                .toList();
        long rank =
                stakes.stream().mapToLong(stake -> stake.terms().rank()).max().orElseThrow();
        this.latest =
                stakes.stream().filter(stake -> stake.terms().rank() == rank).toList();
        this.hasMaster = latest.stream().anyMatch(EpochReplicas::leased);
        this.replicas =
                stakes.stream().mapToInt(stake -> stake.terms().replicas()).reduce(1, Math::max);
        this.keepers = neighbours.stream().filter(this::isKeeper).toList();
    }

    /** A copy is of no use where the job's master does not look, or where a deposed master could delete it. */
    private boolean isKeeper(PeerReplicas worker) {
        EpochReplicas stake = worker.stake(epoch.id());
        return worker.stays
                && stake != null
                && (hasMaster
                        ? stake.leased()
                                && stake.terms().rank() == latest.get(0).terms().rank()
                        : stake.terms().rank() >= own.terms().rank());
    }

    /** The committed partitions, but for those whose release this worker has missed. */
    RoaringBitmap wanted() {
        RoaringBitmap wanted = inventory.committed().clone();
        if (!own.leased()) {
            for (int partition : wanted.toArray()) {
                if (latest.stream().anyMatch(stake -> !stake.terms().wanted().contains(partition))) {
                    wanted.remove(partition);
                }
            }
        }
        return wanted;
    }

    /** Whether a master is in touch that has not yet seen every partition on a worker that stays. */
    boolean awaitsMaster() {
        return own.leased() && !inventory.seenElsewhere().contains(own.committed());
    }

    boolean hasUnknownData() {
        return epoch.hasUnreadableFolder();
    }

    List<PeerReplicas> holdersOf(int partition) {
        List<PeerReplicas> holders = new ArrayList<>();
        for (PeerReplicas worker : keepers) {
            if (worker.hasCommitted(epoch.id(), partition)) {
                holders.add(worker);
            }
        }
        return holders;
    }

    /** Where copies would count. Without a master that is anywhere, and best where readers look first. */
    List<PeerReplicas> targets() {
        return (hasMaster ? keepers : neighbours)
                .stream()
                        .filter(PeerReplicas::takesPartitions)
                        .sorted(Comparator.comparing(this::isStranger)
                                .thenComparingLong(worker -> -worker.status.freeBytes()))
                        .limit(MAX_TARGETS)
                        .toList();
    }

    boolean isStranger(PeerReplicas worker) {
        return worker.stake(epoch.id()) == null;
    }
}
