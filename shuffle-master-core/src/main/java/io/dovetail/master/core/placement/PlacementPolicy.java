package io.dovetail.master.core.placement;

import io.dovetail.api.FailureDomains;
import io.dovetail.master.core.registry.RegisteredWorker;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Chooses the workers of each partition, by a round robin weighted by free space and load. For the loop only. */
final class PlacementPolicy {
    /** Free space beyond this does not raise a worker's weight. */
    private static final double AMPLE_BYTES = 256L << 30;

    private static final double TYPICAL_LOAD = 64;

    /** A worker with less than this share of the largest free space is used last, as one partition may fill it. */
    private static final double SCARCE_SHARE = 1.0 / 16;

    /** Every penalty is less than this, so that separating the replicas takes precedence. */
    private static final int MAX_PENALTY = 4;

    /** The candidate with the lowest virtual time is next. Choosing it advances that time by 1 / weight. */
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

    /** The lowest virtual time of a usable worker at the last choice. */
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

    /** Returns fewer workers than replicas, or none, if no more are usable. Those to {@code avoid} come last. */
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
            // A worker that was unusable for a while must not get every partition until it has caught up.
            candidate.virtualTime = Math.max(candidate.virtualTime, minVirtualTime);
            lowest = isScarce ? lowest : Math.min(lowest, candidate.virtualTime);
        }
        minVirtualTime = candidates.isEmpty() ? minVirtualTime : lowest;
        List<RegisteredWorker> chosen = new ArrayList<>(replicas);
        while (chosen.size() < replicas && !candidates.isEmpty()) {
            Candidate candidate = candidates.remove(indexOfNext(candidates, chosen));
            chosen.add(candidate.worker);
            // A nearly full worker that had to be used must not be skipped for long once it has space again.
            double minWeight = SCARCE_SHARE * maxFreeShare / (1 + candidate.worker.load() / TYPICAL_LOAD);
            candidate.virtualTime += 1 / Math.max(weight(candidate.worker), minWeight);
        }
        return chosen;
    }

    /** This is a plain loop, since it runs for each replica of each partition. */
    private static int indexOfNext(List<Candidate> candidates, List<RegisteredWorker> chosen) {
        int best = 0;
        int least = Integer.MAX_VALUE;
        for (int i = 0; i < candidates.size(); i++) {
            Candidate candidate = candidates.get(i);
            boolean isEarlier = candidate.virtualTime < candidates.get(best).virtualTime;
            if (isEarlier || least > 0) {
                int overlap = FailureDomains.overlap(candidate.worker, chosen, RegisteredWorker::endpoint);
                int score = MAX_PENALTY * overlap + candidate.penalty;
                if (score < least || (score == least && isEarlier)) {
                    best = i;
                    least = score;
                }
            }
        }
        return best;
    }

    /** The worker's free space, as a share of {@link #AMPLE_BYTES}. */
    static double freeShare(RegisteredWorker worker) {
        return Math.min(1, (worker.freeBytes() + 1) / AMPLE_BYTES);
    }

    static double weight(RegisteredWorker worker) {
        return freeShare(worker) / (1 + worker.load() / TYPICAL_LOAD);
    }
}
