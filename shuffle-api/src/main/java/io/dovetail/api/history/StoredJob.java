package io.dovetail.api.history;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A job that a worker keeps. The times are by that worker's clock.
 *
 * @param heardAt when the worker took the record in
 * @param validUntil when the worker will drop it or, if the job runs, count it as expired
 */
public record StoredJob(JobSummary summary, long heardAt, long validUntil) {
    /** How many ended jobs one worker keeps. */
    public static final int MAX_KEPT = 20_000;

    /**
     * The ended jobs that must go for no more than {@code limit} ended ones to remain. Each is the oldest of the tenant
     * that has most, so that one tenant's flood costs no other its history.
     */
    public static List<StoredJob> oldestBeyond(int limit, Collection<StoredJob> jobs) {
        if (jobs.stream().mapToInt(StoredJob::weight).sum() <= limit) {
            return List.of();
        }
        Map<String, Deque<StoredJob>> byTenant = new TreeMap<>();
        jobs.stream()
                .filter(job -> job.summary.state().hasEnded())
                .sorted(Comparator.comparingLong(StoredJob::heardAt).thenComparingLong(job -> job.summary.run()))
                .forEach(job -> byTenant.computeIfAbsent(job.summary.tenant(), tenant -> new ArrayDeque<>())
                        .add(job));
        List<StoredJob> excess = new ArrayList<>();
        Map<String, Integer> weights = new TreeMap<>(Maps.transformValues(
                byTenant, ended -> ended.stream().mapToInt(StoredJob::weight).sum()));
        int left = weights.values().stream().mapToInt(Integer::intValue).sum();
        while (left > limit) {
            String most = Collections.max(weights.entrySet(), Map.Entry.comparingByValue())
                    .getKey();
            StoredJob oldest = requireNonNull(byTenant.get(most)).remove();
            excess.add(oldest);
            weights.merge(most, -oldest.weight(), Integer::sum);
            left -= oldest.weight();
        }
        return excess;
    }

    /** A job counts once more for each 512 bytes of heap that its names and epochs take. */
    private int weight() {
        int characters = summary.name().length();
        for (Map.Entry<String, String> option : summary.cluster().options().entrySet()) {
            characters += option.getKey().length() + option.getValue().length();
        }
        return 1 + (Character.BYTES * characters + 32 * summary.epochs().size()) / 512;
    }

    /** The same listing by a clock that is this much ahead. */
    public StoredJob shift(long millis) {
        return new StoredJob(summary, heardAt + millis, validUntil + millis);
    }

    public void writeTo(ByteBuf out) {
        summary.writeTo(out);
        out.writeLong(heardAt).writeLong(validUntil);
    }

    public static StoredJob read(ByteBuf in) {
        return new StoredJob(JobSummary.read(in), in.readLong(), in.readLong());
    }
}
