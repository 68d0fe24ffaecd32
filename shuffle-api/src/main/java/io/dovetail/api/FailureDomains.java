package io.dovetail.api;

import java.util.Collection;
import java.util.Comparator;
import java.util.function.Function;

/** Rates how likely workers are to fail together. Every choice of a worker for a replica uses it. */
public final class FailureDomains {
    private FailureDomains() {}

    /** Returns 0 for unrelated workers. A shared zone counts 2, and a shared host 1. */
    public static int overlap(Endpoint one, Endpoint other) {
        return (!one.zone().isEmpty() && one.zone().equals(other.zone()) ? 2 : 0)
                + (one.ip().equals(other.ip()) ? 1 : 0);
    }

    public static <W> int overlap(W worker, Collection<W> others, Function<W, Endpoint> endpoint) {
        int sum = 0;
        for (W other : others) {
            sum += overlap(endpoint.apply(worker), endpoint.apply(other));
        }
        return sum;
    }

    /** Sorts first the workers in other zones than {@code others}, and then those on other hosts. */
    public static <W> Comparator<W> apartFrom(Collection<W> others, Function<W, Endpoint> endpoint) {
        return Comparator.comparingInt(worker -> overlap(worker, others, endpoint));
    }
}
