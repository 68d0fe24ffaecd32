package io.dovetail.master.core;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The workers that one job uses, and the choice among them for each partition. It is arithmetic on their last reports:
 * workers take turns, at a pace set by their free space and load.
 */
final class Placement {
    /** Spare workers beyond the number of copies, so that a writer can replace one without asking anybody. */
    private static final int SPARES = 2;

    /** More free space than this makes a worker no more attractive. */
    private static final double AMPLE_BYTES = 256L << 30;

    private static final double TYPICAL_LOAD = 64;

    private final Fleet fleet;
    private final int replicas;

    /** Each worker's place in the queue. The lowest is next. */
    private final Map<Member, Double> turns = new LinkedHashMap<>();

    private int producers;

    Placement(Fleet fleet, int replicas) {
        this.fleet = fleet;
        this.replicas = replicas;
    }

    Set<Member> roster() {
        return turns.keySet();
    }

    void add(Member worker) {
        turns.putIfAbsent(worker, nextTurn());
    }

    /** The roster grows with the root of the job's widest result, since every consumer talks to all of it. */
    void growFor(int producersOfResult) {
        producers = Math.max(producers, producersOfResult);
        long wanted = Math.max(replicas + SPARES, Math.round(2 * Math.sqrt((double) producers * replicas)));
        List<Member> usable = new ArrayList<>(usable());
        if (usable.size() >= wanted) {
            return;
        }
        List<Member> others = new ArrayList<>();
        fleet.members().stream()
                .filter(worker -> worker.takesPartitions() && !turns.containsKey(worker))
                .sorted(Comparator.comparingDouble(worker -> (1 + worker.ledgers.size()) / pace(worker)))
                .forEach(others::add);
        while (usable.size() < wanted && !others.isEmpty()) {
            Member next =
                    usable.size() < replicas + SPARES ? Collections.min(others, apartFrom(usable)) : others.get(0);
            others.remove(next);
            usable.add(next);
            add(next);
        }
    }

    /** Returns fewer workers than copies, or none, if no more are usable now. */
    List<Member> choose() {
        List<Member> candidates = new ArrayList<>(usable());
        List<Member> chosen = new ArrayList<>();
        // One that was away does not get everything until it has caught up.
        double floor = nextTurn();
        turns.replaceAll((worker, turn) -> Math.max(turn, floor));
        while (chosen.size() < replicas && !candidates.isEmpty()) {
            Member worker = Collections.min(candidates, apartFrom(chosen).thenComparing(this::turnOf));
            candidates.remove(worker);
            chosen.add(worker);
            turns.put(worker, turnOf(worker) + 1 / pace(worker));
        }
        return chosen;
    }

    /** Puts first the workers that would not fail together with these. */
    static Comparator<Member> apartFrom(List<Member> others) {
        return Comparator.comparing(
                worker -> others.stream().anyMatch(other -> other.endpoint.ip().equals(worker.endpoint.ip())));
    }

    private List<Member> usable() {
        return turns.keySet().stream().filter(Member::takesPartitions).toList();
    }

    private double turnOf(Member worker) {
        return requireNonNull(turns.get(worker));
    }

    private double nextTurn() {
        return usable().stream().mapToDouble(this::turnOf).min().orElse(0);
    }

    private static double pace(Member worker) {
        return Math.min(1, (worker.freeBytes() + 1) / AMPLE_BYTES) / (1 + worker.load() / TYPICAL_LOAD);
    }
}
