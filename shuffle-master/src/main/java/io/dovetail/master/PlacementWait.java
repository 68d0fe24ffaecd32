package io.dovetail.master;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;

/**
 * Lets the scheduler's thread wait for the master's loop, which places at once when it knows its workers. Flink fails a
 * task whose placement does not complete on that thread within the RPC timeout, even if that thread itself stalls.
 */
final class PlacementWait {
    private static final long MAX_MILLIS = 500;

    /** Above the 3 s for workers' first answers plus the 2 s for a check of the key, and below Flink's RPC timeout. */
    private static final long MAX_HYBRID_MILLIS = 8_000;

    private volatile CompletableFuture<?> overdue = CompletableFuture.completedFuture(null);
    private volatile CompletableFuture<?> overdueHybrid = CompletableFuture.completedFuture(null);

    /** Does not wait while an earlier placement is overdue, as when workers have yet to answer for the first time. */
    void await(CompletableFuture<?> placement) {
        if (overdue.isDone() && !isDoneWithin(MAX_MILLIS, placement)) {
            overdue = placement;
        }
    }

    /**
     * Waits also for the workers' first answers. Flink may deploy the consumers in this turn, and never tells them of a
     * hybrid partition that is placed later. Returns whether the placement is complete.
     */
    boolean awaitHybrid(CompletableFuture<?> placement) {
        if (overdueHybrid.isDone() && !isDoneWithin(MAX_HYBRID_MILLIS, placement)) {
            overdueHybrid = placement;
        }
        return placement.isDone();
    }

    private static boolean isDoneWithin(long millis, CompletableFuture<?> placement) {
        CountDownLatch done = new CountDownLatch(1);
        placement.whenComplete((placed, failure) -> done.countDown());
        return Uninterruptibles.awaitUninterruptibly(done, millis, MILLISECONDS);
    }
}
