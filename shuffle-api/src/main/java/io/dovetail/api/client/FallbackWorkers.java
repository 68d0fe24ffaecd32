package io.dovetail.api.client;

import com.google.common.collect.Comparators;
import com.google.common.hash.Hashing;
import io.dovetail.api.Endpoint;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Chooses the addresses of the operator's list at which masters and tasks look first for an epoch, so that none has to
 * ask all workers of a large service. Rendezvous hashing gives each epoch an order of its own, which all compute alike,
 * and in which a new address displaces only one other.
 */
public final class FallbackWorkers {
    /** How many fallback workers a task uses. A master monitors more, since it may see a newer list. */
    public static final int FOR_TASKS = 12;

    private record Scored(long score, Endpoint address) {}

    private FallbackWorkers() {}

    /** Returns the epoch's first {@code count} addresses, or all in their given order if a task would use all. */
    public static List<Endpoint> of(long epoch, Collection<Endpoint> listed, int count) {
        if (listed.size() <= FOR_TASKS) {
            return List.copyOf(listed);
        }
        Stream<Scored> scored = listed.stream().map(address -> new Scored(score(epoch, address), address));
        List<Scored> first = scored.collect(Comparators.least(count, Comparator.comparingLong(Scored::score)));
        return first.stream().map(Scored::address).toList();
    }

    private static long score(long epoch, Endpoint address) {
        long ipAndPort = (long) address.ip().hashCode() << 16 | address.port();
        return Hashing.murmur3_128().hashLong(epoch ^ ipAndPort).asLong();
    }
}
