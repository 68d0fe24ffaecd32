package io.dovetail.worker.drain;

import io.dovetail.api.wire.DepartureMessages.Stake;
import io.dovetail.worker.store.Epoch;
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
final class Estate {
    /** Bounds the work of choosing in a large service. */
    private static final int MAX_TARGETS = 64;

    final Epoch epoch;
    final Stake own;

    /** How many workers that stay must have each partition. */
    final int replicas;

    /** The workers whose copies count. */
    private final List<Neighbour> keepers;

    private final List<Neighbour> neighbours;
    private final List<Stake> latest;
    private final boolean hasMaster;

    Estate(Epoch epoch, List<Neighbour> neighbours) {
        this.epoch = epoch;
        this.own = epoch.stake();
        this.neighbours = neighbours;
        List<Stake> stakes = Stream.concat(
                        Stream.of(own),
                        neighbours.stream()
                                .map(worker -> worker.stake(epoch.id()))
                                .filter(Objects::nonNull))
                .toList();
        long rank =
                stakes.stream().mapToLong(stake -> stake.terms().rank()).max().orElseThrow();
        this.latest =
                stakes.stream().filter(stake -> stake.terms().rank() == rank).toList();
        this.hasMaster = latest.stream().anyMatch(Stake::leased);
        this.replicas =
                stakes.stream().mapToInt(stake -> stake.terms().replicas()).reduce(1, Math::max);
        this.keepers = neighbours.stream().filter(this::isKeeper).toList();
    }

    /** A copy is of no use where the job's master does not look, or where a deposed master could delete it. */
    private boolean isKeeper(Neighbour worker) {
        Stake stake = worker.stake(epoch.id());
        return worker.stays
                && stake != null
                && (hasMaster
                        ? stake.leased()
                                && stake.terms().rank() == latest.get(0).terms().rank()
                        : stake.terms().rank() >= own.terms().rank());
    }

    /** The committed partitions, but for those whose release this worker has missed. */
    RoaringBitmap wanted() {
        RoaringBitmap wanted = epoch.committedOnAnyDisk();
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
        return own.leased() && !epoch.seenElsewhere().contains(own.committed());
    }

    boolean hasUnknownData() {
        return epoch.hasUnreadableFolder();
    }

    List<Neighbour> holdersOf(int partition) {
        List<Neighbour> holders = new ArrayList<>();
        for (Neighbour worker : keepers) {
            if (worker.hasCommitted(epoch.id(), partition)) {
                holders.add(worker);
            }
        }
        return holders;
    }

    /** Where copies would count. Without a master that is anywhere, and best where readers look first. */
    List<Neighbour> targets() {
        return (hasMaster ? keepers : neighbours)
                .stream()
                        .filter(Neighbour::takesPartitions)
                        .sorted(Comparator.comparing(this::isStranger)
                                .thenComparingLong(worker -> -worker.status.freeBytes()))
                        .limit(MAX_TARGETS)
                        .toList();
    }

    boolean isStranger(Neighbour worker) {
        return worker.stake(epoch.id()) == null;
    }
}
