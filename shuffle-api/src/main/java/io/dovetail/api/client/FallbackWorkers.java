package io.dovetail.api.client;

import com.google.common.collect.Comparators;
import com.google.common.hash.Hashing;
import io.dovetail.api.Endpoint;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/**
 * The addresses of the operator's list at which everybody looks first for an epoch. Each epoch ranks the list in an
 * order of its own, which a master and its tasks work out alike, and in which a new address displaces just one other.
 * So nobody has to ask all workers of a large service.
 */
public final class FallbackWorkers {
    /** How many a task uses. A master watches more, since it may see a newer list. */
    public static final int FOR_TASKS = 12;

    private record Scored(long score, Endpoint address) {}

    private FallbackWorkers() {}

    /** A list that tasks use whole keeps its order. */
    public static List<Endpoint> of(long epoch, Collection<Endpoint> listed, int count) {
        if (listed.size() <= FOR_TASKS) {
            return List.copyOf(listed);
        }
        return listed.stream()
                .map(address -> new Scored(score(epoch, address), address))
                .collect(Comparators.least(count, Comparator.comparingLong(Scored::score)))
                .stream()
                .map(Scored::address)
                .toList();
    }

    private static long score(long epoch, Endpoint address) {
        long ipAndPort = (long) address.ip().hashCode() << 16 | address.port();
        return Hashing.murmur3_128().hashLong(epoch ^ ipAndPort).asLong();
    }
}
