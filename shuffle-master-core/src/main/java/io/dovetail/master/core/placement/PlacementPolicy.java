package io.dovetail.master.core.placement;

import io.dovetail.api.FailureDomains;
import io.dovetail.master.core.registry.RegisteredWorker;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The choice among a job's workers for each partition. It is arithmetic on their last reports: workers take turns, at a
 * pace set by their free space and load.
 */
public final class PlacementPolicy {
    /** More free space than this makes a worker no more attractive. */
    private static final double AMPLE_BYTES = 256L << 30;

    private static final double TYPICAL_LOAD = 64;

    /**
     * A worker with less than this part of the most room that any has is used last, since even one partition may fill
     * it.
     */
    private static final double SCARCE_SHARE = 1.0 / 16;

    /** A seat's drawback is less than this, so that distance between copies weighs more. */
    private static final int MAX_PENALTY = 4;

    /** A worker's place in the queue. The lowest turn is next. */
    private static final class Candidate {
        final RegisteredWorker worker;
        double turn;
        int penalty;

        Candidate(RegisteredWorker worker, double turn) {
            this.worker = worker;
            this.turn = turn;
        }
    }

    private final int replicas;
    private final Map<RegisteredWorker, Candidate> candidatesByWorker = new LinkedHashMap<>();

    /** The lowest turn of a usable worker at the last choice. */
    private double floor;

    PlacementPolicy(int replicas) {
        this.replicas = replicas;
    }

    Set<RegisteredWorker> workers() {
        return Collections.unmodifiableSet(candidatesByWorker.keySet());
    }

    List<RegisteredWorker> usable() {
        return candidatesByWorker.keySet().stream()
                .filter(RegisteredWorker::acceptsPartitions)
                .toList();
    }

    void add(RegisteredWorker worker) {
        candidatesByWorker.computeIfAbsent(worker, key -> new Candidate(worker, floor));
    }

    void remove(RegisteredWorker worker) {
        candidatesByWorker.remove(worker);
    }

    /** Returns fewer workers than copies, or none, if no more are usable now. Those to {@code avoid} come last. */
    List<RegisteredWorker> choose(Set<RegisteredWorker> avoid) {
        List<Candidate> candidates = new ArrayList<>(candidatesByWorker.size());
        double mostRoom = 0;
        for (Candidate account : candidatesByWorker.values()) {
            if (account.worker.acceptsPartitions()) {
                mostRoom = Math.max(mostRoom, freeShare(account.worker));
                candidates.add(account);
            }
        }
        double lowest = Double.MAX_VALUE;
        for (Candidate account : candidates) {
            boolean isScarce = freeShare(account.worker) < SCARCE_SHARE * mostRoom;
            account.penalty = (isScarce ? 2 : 0) + (avoid.contains(account.worker) ? 1 : 0);
            // One that was away does not get everything until it has caught up.
            account.turn = Math.max(account.turn, floor);
            lowest = isScarce ? lowest : Math.min(lowest, account.turn);
        }
        floor = candidates.isEmpty() ? floor : lowest;
        List<RegisteredWorker> chosen = new ArrayList<>(replicas);
        while (chosen.size() < replicas && !candidates.isEmpty()) {
            Candidate account = candidates.remove(indexOfNext(candidates, chosen));
            chosen.add(account.worker);
            // A scarce worker that had to be used must not wait for ages once it has room again.
            account.turn += 1
                    / Math.max(
                            weight(account.worker),
                            SCARCE_SHARE * mostRoom / (1 + account.worker.load() / TYPICAL_LOAD));
        }
        return chosen;
    }

    /** A plain loop, since it runs for each copy of each partition. */
    private static int indexOfNext(List<Candidate> candidates, List<RegisteredWorker> chosen) {
        int best = 0;
        int least = Integer.MAX_VALUE;
        for (int i = 0; i < candidates.size(); i++) {
            boolean isEarlier = candidates.get(i).turn < candidates.get(best).turn;
            if (isEarlier || least > 0) {
                int rank = MAX_PENALTY
                                * FailureDomains.overlap(candidates.get(i).worker, chosen, RegisteredWorker::endpoint)
                        + candidates.get(i).penalty;
                if (rank < least || (rank == least && isEarlier)) {
                    best = i;
                    least = rank;
                }
            }
        }

        return best;
    }

    /** Its free space, as a share of what is ample. */
    static double freeShare(RegisteredWorker worker) {
        return Math.min(1, (worker.freeBytes() + 1) / AMPLE_BYTES);
    }

    static double weight(RegisteredWorker worker) {
        return freeShare(worker) / (1 + worker.load() / TYPICAL_LOAD);
    }
}
