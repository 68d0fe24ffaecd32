package io.dovetail.worker.store;

import io.dovetail.api.RecentNumbers;
import io.dovetail.api.wire.LeaseMessages.MissedPartitions;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import io.dovetail.api.wire.LookupMessages.Locate;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** Keeps the missed partitions and overflows that tasks recently reported, for the epoch's master. Thread-safe. */
public final class TaskReports {
    /** At least the time between two heartbeats. Readers repeat their reports, so losing one does no harm. */
    private static final long MISSED_MILLIS = 2_000;

    private static final long OVERFLOW_MILLIS = 30_000;
    private static final int MAX_OVERFLOWS = 32;

    private record TimedOverflow(Overflow overflow, long time) {}

    private final RecentNumbers missed = new RecentNumbers(MISSED_MILLIS);
    private final RecentNumbers available = new RecentNumbers(MISSED_MILLIS);
    private final Deque<TimedOverflow> overflows = new ArrayDeque<>(0);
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
        return bytesOf(missed.get(now)) + bytesOf(available.get(now)) + causeBytes;
    }

    /** Runs once a second. */
    synchronized void tick() {
        now += 1000;
        overflows.removeIf(each -> now - each.time > OVERFLOW_MILLIS);
    }
}
