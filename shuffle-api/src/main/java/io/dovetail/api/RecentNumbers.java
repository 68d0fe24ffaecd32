package io.dovetail.api;

import org.roaringbitmap.RoaringBitmap;

/** A set of partition numbers, each of which expires one to two periods after it was added. Not thread-safe. */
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

    /** Returns a new bitmap. */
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
