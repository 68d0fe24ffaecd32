package io.dovetail.api;

import org.roaringbitmap.RoaringBitmap;

/** The partition numbers that were added lately. Each stays for one to two periods. For one thread at a time. */
public final class RecentNumbers {
    private final long periodMillis;
    private RoaringBitmap current = new RoaringBitmap();
    private RoaringBitmap previous = new RoaringBitmap();
    private long period;

    public RecentNumbers(long periodMillis) {
        this.periodMillis = periodMillis;
    }

    public void add(RoaringBitmap numbers, long now) {
        advanceTo(now);
        current.or(numbers);
    }

    /** The caller owns the result. */
    public RoaringBitmap get(long now) {
        advanceTo(now);
        return RoaringBitmap.or(current, previous);
    }

    private void advanceTo(long now) {
        long next = Math.floorDiv(now, periodMillis);
        if (next != period) {
            previous = next == period + 1 ? current : new RoaringBitmap();
            current = new RoaringBitmap();
            period = next;
        }
    }
}
