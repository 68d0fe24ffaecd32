package io.dovetail.sim;

import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * Virtual time and the only source of randomness. Everything in a simulation runs as an event of its clock, on the
 * thread that calls {@link #run}.
 */
public final class Clock {
    public static final long SECOND = 1_000;
    public static final long MINUTE = 60 * SECOND;

    private static final int MAX_EVENTS_AT_ONE_TIME = 1_000_000;

    private record Event(long time, long order, Runnable task) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
        }
    }

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private final SplittableRandom random;
    private long now;
    private long scheduled;
    private long fingerprint;
    private int eventsAtThisTime;

    public Clock(long seed) {
        random = new SplittableRandom(seed);
    }

    public long now() {
        return now;
    }

    SplittableRandom random() {
        return random;
    }

    /** Both ends are inclusive. */
    int between(long low, long high) {
        return (int) random.nextLong(low, high + 1);
    }

    boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    void after(long millis, Runnable task) {
        events.add(new Event(now + millis, scheduled++, task));
    }

    /** Differs between two runs unless they had the same events at the same times, and noted the same values. */
    long fingerprint() {
        return fingerprint;
    }

    void note(long value) {
        fingerprint = fingerprint * 1_000_003 + value;
    }

    public void run(long millis) {
        long end = now + millis;
        while (!events.isEmpty() && events.peek().time <= end) {
            Event next = events.remove();
            eventsAtThisTime = next.time == now ? eventsAtThisTime + 1 : 0;
            if (eventsAtThisTime > MAX_EVENTS_AT_ONE_TIME) {
                throw new AssertionError("Something spins at " + now + " ms");
            }
            now = next.time;
            note(next.time ^ next.order);
            next.task.run();
        }
        now = end;
    }

    /** Runs until the condition holds. The condition is checked less often as time goes by. */
    void await(String what, long limitMillis, BooleanSupplier condition) {
        long start = now;
        while (!condition.getAsBoolean()) {
            if (now - start >= limitMillis) {
                throw new AssertionError("Waited in vain for " + what + " from " + start + " to " + now + " ms");
            }
            run(Math.min(500, 1 + (now - start) / 8));
        }
    }

    <T> T await(String what, long limitMillis, CompletableFuture<T> future) {
        await(what, limitMillis, future::isDone);
        return future.join();
    }
}
