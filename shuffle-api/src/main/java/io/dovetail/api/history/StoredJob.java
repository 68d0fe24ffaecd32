package io.dovetail.api.history;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;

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
 * A job's summary on a worker. Both times are by that worker's clock.
 *
 * @param validUntil when the worker drops an ended job, or counts a running one as expired
 */
public record StoredJob(JobSummary summary, long receivedAt, long validUntil) {
    /** The most ended jobs that one worker keeps. */
    public static final int MAX_KEPT = 20_000;

    /**
     * Returns the ended jobs to drop so that the others weigh at most {@code limit}. Each is the oldest job of the
     * heaviest tenant, so that one tenant's many jobs do not displace another's history.
     */
    public static List<StoredJob> oldestBeyond(int limit, Collection<StoredJob> jobs) {
        if (jobs.stream().mapToInt(StoredJob::weight).sum() <= limit) {
            return List.of();
        }
        Map<String, Deque<StoredJob>> byTenant = jobs.stream()
                .filter(job -> job.summary.state().hasEnded())
                .sorted(Comparator.comparingLong(StoredJob::receivedAt).thenComparingLong(job -> job.summary.run()))
                .collect(groupingBy(job -> job.summary.tenant(), TreeMap::new, toCollection(ArrayDeque::new)));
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

    /** A job weighs 1, plus 1 for each 512 bytes of heap that its names and epochs take. */
    private int weight() {
        int characters = summary.name().length();
        for (Map.Entry<String, String> option : summary.cluster().options().entrySet()) {
            characters += option.getKey().length() + option.getValue().length();
        }
        return 1 + (Character.BYTES * characters + 32 * summary.epochs().size()) / 512;
    }

    /** Converts the times to a clock that is {@code millis} ahead. */
    public StoredJob shift(long millis) {
        return new StoredJob(summary, receivedAt + millis, validUntil + millis);
    }

    public void writeTo(ByteBuf out) {
        summary.writeTo(out);
        out.writeLong(receivedAt).writeLong(validUntil);
    }

    public static StoredJob read(ByteBuf in) {
        return new StoredJob(JobSummary.read(in), in.readLong(), in.readLong());
    }
}
