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
        double virtualTime;
        int penalty;

        Candidate(RegisteredWorker worker, double virtualTime) {
            this.worker = worker;
            this.virtualTime = virtualTime;
        }
    }

    private final int replicas;
    private final Map<RegisteredWorker, Candidate> candidatesByWorker = new LinkedHashMap<>();

    /** The lowest turn of a usable worker at the last choice. */
    private double minVirtualTime;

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
        candidatesByWorker.computeIfAbsent(worker, key -> new Candidate(worker, minVirtualTime));
    }

    void remove(RegisteredWorker worker) {
        candidatesByWorker.remove(worker);
    }

    /** Returns fewer workers than copies, or none, if no more are usable now. Those to {@code avoid} come last. */
    List<RegisteredWorker> choose(Set<RegisteredWorker> avoid) {
        List<Candidate> candidates = new ArrayList<>(candidatesByWorker.size());
        double maxFreeShare = 0;
        for (Candidate candidate : candidatesByWorker.values()) {
            if (candidate.worker.acceptsPartitions()) {
                maxFreeShare = Math.max(maxFreeShare, freeShare(candidate.worker));
                candidates.add(candidate);
            }
        }
        double lowest = Double.MAX_VALUE;
        for (Candidate candidate : candidates) {
            boolean isScarce = freeShare(candidate.worker) < SCARCE_SHARE * maxFreeShare;
            candidate.penalty = (isScarce ? 2 : 0) + (avoid.contains(candidate.worker) ? 1 : 0);
            // One that was away does not get everything until it has caught up.
            candidate.virtualTime = Math.max(candidate.virtualTime, minVirtualTime);
            lowest = isScarce ? lowest : Math.min(lowest, candidate.virtualTime);
        }
        minVirtualTime = candidates.isEmpty() ? minVirtualTime : lowest;
        List<RegisteredWorker> chosen = new ArrayList<>(replicas);
        while (chosen.size() < replicas && !candidates.isEmpty()) {
            Candidate candidate = candidates.remove(indexOfNext(candidates, chosen));
            chosen.add(candidate.worker);
            // A scarce worker that had to be used must not wait for ages once it has room again.
            candidate.virtualTime += 1
                    / Math.max(
                            weight(candidate.worker),
                            SCARCE_SHARE * maxFreeShare / (1 + candidate.worker.load() / TYPICAL_LOAD));
        }
        return chosen;
    }

    /** A plain loop, since it runs for each copy of each partition. */
    private static int indexOfNext(List<Candidate> candidates, List<RegisteredWorker> chosen) {
        int best = 0;
        int least = Integer.MAX_VALUE;
        for (int i = 0; i < candidates.size(); i++) {
            boolean isEarlier = candidates.get(i).virtualTime < candidates.get(best).virtualTime;
            if (isEarlier || least > 0) {
                int score = MAX_PENALTY
                                * FailureDomains.overlap(candidates.get(i).worker, chosen, RegisteredWorker::endpoint)
                        + candidates.get(i).penalty;
                if (score < least || (score == least && isEarlier)) {
                    best = i;
                    least = score;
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
