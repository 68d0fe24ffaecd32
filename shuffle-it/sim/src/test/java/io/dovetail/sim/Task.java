package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.Failures;
import io.dovetail.api.client.ShuffleClient;
import java.io.IOException;

/** What a Flink task would do with a writer or a reader, in steps on the clock instead of on a thread. */
abstract class Task {
    final Clock clock;
    final SimProcess taskManager;
    final long startedAt;

    /** The longest pause between two steps. */
    int paceMillis = 2;

    private int steps;
    private int holdAt = Integer.MAX_VALUE;
    private boolean held;
    private boolean ended;
    private Throwable failure;
    private long endedAt;
    private Runnable onEnd = () -> {};

    Task(Clock clock, ShuffleClient client) {
        this.taskManager = (SimProcess) client.loop();
        this.startedAt = clock.now();
        this.clock = clock;
    }

    abstract void step();

    abstract void cleanUp(boolean succeeded);

    /** Makes the task stop after this many steps, until {@link #resume}. */
    final void holdAfter(int count) {
        holdAt = count;
    }

    final void resume() {
        holdAt = Integer.MAX_VALUE;
        if (held) {
            held = false;
            stepSoon();
        }
    }

    final void countStep() {
        steps++;
    }

    final void stepSoon() {
        clock.after(clock.between(0, paceMillis), () -> {
            held = steps >= holdAt;
            if (!held && !ended) {
                step();
            }
        });
    }

    final void whenEnded(Runnable action) {
        onEnd = action;
    }

    /** Ends the task without running the action of {@link #whenEnded}. */
    final void cancel() {
        onEnd = () -> {};
        end(new IOException("cancelled"));
    }

    /** A null cause is success. */
    final void end(Throwable cause) {
        if (!ended) {
            ended = true;
            endedAt = clock.now();
            failure = cause == null ? null : Failures.unwrap(cause);
            cleanUp(cause == null);
            onEnd.run();
        }
    }

    final boolean hasEnded() {
        return ended;
    }

    final long endedAt() {
        return endedAt;
    }

    final Throwable failure() {
        return failure;
    }

    final void awaitHold() {
        clock.await("a task to be held", Clock.MINUTE, () -> held);
        clock.run(100);
    }

    final void awaitSuccess() {
        awaitEnd();
        if (failure != null) {
            throw new AssertionError("A task failed at " + endedAt + " ms", failure);
        }
    }

    final Throwable awaitFailure() {
        awaitEnd();
        assertThat(failure).as("the task's failure").isNotNull();
        return failure;
    }

    final void awaitEnd() {
        resume();
        clock.await("a task to end", 10 * Clock.MINUTE, () -> ended);
    }
}
