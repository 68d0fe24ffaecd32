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

    private volatile CompletableFuture<?> overdue = CompletableFuture.completedFuture(null);

    /** Does not wait while an earlier placement is overdue, as when workers have yet to answer for the first time. */
    void await(CompletableFuture<?> placement) {
        if (!overdue.isDone()) {
            return;
        }
        CountDownLatch done = new CountDownLatch(1);
        placement.whenComplete((placed, failure) -> done.countDown());
        if (!Uninterruptibles.awaitUninterruptibly(done, MAX_MILLIS, MILLISECONDS)) {
            overdue = placement;
        }
    }
}
