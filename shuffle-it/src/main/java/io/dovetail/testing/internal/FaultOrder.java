package io.dovetail.testing.internal;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Predicate;

/** Gives faults in rounds, each of which has every kind once in a random order, so that a run meets them all. */
final class FaultOrder {
    private final List<Fault> kinds;
    private final Random random;
    private final List<Fault> coming = new ArrayList<>();
    private int rounds;

    FaultOrder(List<Fault> kinds, Random random) {
        this.kinds = kinds;
        this.random = random;
        beginRound();
    }

    private void beginRound() {
        rounds++;
        coming.addAll(kinds);
        Collections.shuffle(coming, random);
    }

    Fault peek() {
        return coming.get(0);
    }

    /** Takes the first of this round's remaining faults that fits. */
    Optional<Fault> take(Predicate<Fault> fits) {
        Optional<Fault> next = coming.stream().filter(fits).findFirst();
        next.ifPresent(coming::remove);
        if (coming.isEmpty()) {
            beginRound();
        }
        return next;
    }

    /** The kinds that have not been given yet. */
    List<Fault> unmet() {
        return rounds == 1 ? List.copyOf(coming) : List.of();
    }
}
