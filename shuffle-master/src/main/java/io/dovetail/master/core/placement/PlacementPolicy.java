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
    private static final int DRAWBACKS = 4;

    /** A worker's place in the queue. The lowest turn is next. */
    private static final class Candidate {
        final RegisteredWorker worker;
        double turn;
        int drawback;

        Candidate(RegisteredWorker worker, double turn) {
            this.worker = worker;
            this.turn = turn;
        }
    }

    private final int replicas;
    private final Map<RegisteredWorker, Candidate> seats = new LinkedHashMap<>();

    /** The lowest turn of a usable worker at the last choice. */
    private double floor;

    PlacementPolicy(int replicas) {
        this.replicas = replicas;
    }

    Set<RegisteredWorker> workers() {
        return Collections.unmodifiableSet(seats.keySet());
    }

    List<RegisteredWorker> usable() {
        return seats.keySet().stream().filter(RegisteredWorker::takesPartitions).toList();
    }

    void add(RegisteredWorker worker) {
        seats.computeIfAbsent(worker, key -> new Candidate(worker, floor));
    }

    void remove(RegisteredWorker worker) {
        seats.remove(worker);
    }

    /** Returns fewer workers than copies, or none, if no more are usable now. Those to {@code avoid} come last. */
    List<RegisteredWorker> choose(Set<RegisteredWorker> avoid) {
        List<Candidate> candidates = new ArrayList<>(seats.size());
        double mostRoom = 0;
        for (Candidate seat : seats.values()) {
            if (seat.worker.takesPartitions()) {
                mostRoom = Math.max(mostRoom, room(seat.worker));
                candidates.add(seat);
            }
        }
        double lowest = Double.MAX_VALUE;
        for (Candidate seat : candidates) {
            boolean isScarce = room(seat.worker) < SCARCE_SHARE * mostRoom;
            seat.drawback = (isScarce ? 2 : 0) + (avoid.contains(seat.worker) ? 1 : 0);
            // One that was away does not get everything until it has caught up.
            seat.turn = Math.max(seat.turn, floor);
            lowest = isScarce ? lowest : Math.min(lowest, seat.turn);
        }
        floor = candidates.isEmpty() ? floor : lowest;
        List<RegisteredWorker> chosen = new ArrayList<>(replicas);
        while (chosen.size() < replicas && !candidates.isEmpty()) {
            Candidate seat = candidates.remove(indexOfNext(candidates, chosen));
            chosen.add(seat.worker);
            // A scarce worker that had to be used must not wait for ages once it has room again.
            seat.turn +=
                    1 / Math.max(pace(seat.worker), SCARCE_SHARE * mostRoom / (1 + seat.worker.load() / TYPICAL_LOAD));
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
                int rank =
                        DRAWBACKS * FailureDomains.overlap(candidates.get(i).worker, chosen, RegisteredWorker::endpoint)
                                + candidates.get(i).drawback;
                if (rank < least || (rank == least && isEarlier)) {
                    best = i;
                    least = rank;
                }
            }
        }

        return best;
    }

    /** Its free space, as a share of what is ample. */
    static double room(RegisteredWorker worker) {
        return Math.min(1, (worker.freeBytes() + 1) / AMPLE_BYTES);
    }

    static double pace(RegisteredWorker worker) {
        return room(worker) / (1 + worker.load() / TYPICAL_LOAD);
    }
}
