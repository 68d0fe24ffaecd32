package io.dovetail.worker.store;

import io.dovetail.api.RecentNumbers;
import io.dovetail.api.wire.LeaseMessages.Delay;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import io.dovetail.api.wire.LookupMessages.Locate;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/** Keeps the missed partitions, overflows and delays that tasks recently reported, for the epoch's master. Thread-safe. */
public final class TaskReports {
    /** At least the time between two heartbeats. Readers repeat their reports, so losing one does no harm. */
    private static final long MISSED_MILLIS = 2_000;

    private static final long OVERFLOW_MILLIS = 30_000;
    private static final int MAX_OVERFLOWS = 32;

    private static final int MAX_DELAYS = 32;

    private record DelayKey(Delay.Kind kind, String worker) {}

    private record TimedDelay(Delay delay, long endedAt) {}

    private record TimedOverflow(Overflow overflow, long time) {}

    private final RecentNumbers missed = new RecentNumbers(MISSED_MILLIS);
    private final RecentNumbers available = new RecentNumbers(MISSED_MILLIS);
    private final Deque<TimedOverflow> overflows = new ArrayDeque<>(0);
    private final Map<DelayKey, TimedDelay> delays = new LinkedHashMap<>();
    private long now;

    static long bytesOf(String cause) {
        return 2L * cause.length();
    }

    synchronized void onMissed(Locate lookup) {
        missed.add(lookup.missed(), now);
        available.add(lookup.available(), now);
    }

    synchronized void onOverflow(Overflow overflow) {
        if (overflows.size() == MAX_OVERFLOWS) {
            overflows.remove();
        }
        overflows.add(new TimedOverflow(overflow, now));
    }

    static long bytesOf(Delay delay) {
        return 128 + bytesOf(delay.worker()) + bytesOf(delay.cause());
    }

    /** Joins the overlapping waits of all tasks for one worker. The ticks are too coarse for their times. */
    synchronized void onDelay(Delay delay, long receivedAt) {
        long end = receivedAt - delay.ageMillis();
        long start = end - delay.millis();
        DelayKey key = new DelayKey(delay.kind(), delay.worker());
        TimedDelay before = delays.get(key);
        if (before != null && start <= before.endedAt) {
            start = Math.min(start, before.endedAt - before.delay.millis());
            end = Math.max(end, before.endedAt);
        }
        if (before != null || delays.size() < MAX_DELAYS) {
            Delay joined = new Delay(delay.epoch(), delay.kind(), delay.worker(), delay.cause(), end - start, 0);
            delays.put(key, new TimedDelay(joined, end));
        }
    }

    /** Returns each delay once. Tasks repeat their reports, so a lost response only shortens a wait in the record. */
    public synchronized List<Delay> takeDelays(long millis) {
        List<Delay> taken = delays.values().stream()
                .map(each -> each.delay.withAge(Math.max(0, millis - each.endedAt)))
                .toList();
        delays.clear();
        return taken;
    }

    public synchronized MissedPartitions missed(long epoch) {
        return new MissedPartitions(epoch, missed.get(now), available.get(now));
    }

    synchronized long growthBy(Locate lookup) {
        return bytesOf(RoaringBitmap.andNot(lookup.missed(), missed.get(now)))
                + bytesOf(RoaringBitmap.andNot(lookup.available(), available.get(now)));
    }

    /** A bitmap counts twice, because it is kept for two periods. */
    private static long bytesOf(RoaringBitmap numbers) {
        return numbers.isEmpty() ? 0 : 2 * MetadataLimiter.bytesOf(numbers);
    }

    public synchronized List<Overflow> overflows() {
        return overflows.stream().map(TimedOverflow::overflow).toList();
    }

    synchronized long heapBytes() {
        long causeBytes = overflows.stream()
                .mapToLong(each -> bytesOf(each.overflow.cause()))
                .sum();
        long delayBytes =
                delays.values().stream().mapToLong(each -> bytesOf(each.delay)).sum();
        return bytesOf(missed.get(now)) + bytesOf(available.get(now)) + causeBytes + delayBytes;
    }

    /** Runs once a second. */
    synchronized void tick() {
        now += 1000;
        overflows.removeIf(each -> now - each.time > OVERFLOW_MILLIS);
    }
}
