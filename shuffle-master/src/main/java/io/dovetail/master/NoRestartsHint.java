package io.dovetail.master;

import org.apache.flink.runtime.executiongraph.failover.NoRestartBackoffTimeStrategy;
import org.apache.flink.runtime.executiongraph.failover.RestartBackoffTimeStrategy;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replaces Flink's strategy of no restarts, the default of a batch job. Flink prints the strategy in the error of
 * exactly those failures that a restart would have handled, so {@link #toString} names the setting to change.
 */
final class NoRestartsHint implements RestartBackoffTimeStrategy {
    private static final Logger LOG = LoggerFactory.getLogger(NoRestartsHint.class);
    private static final String ADVICE = "Set restart-strategy.type, for example to exponential-delay";

    private NoRestartsHint() {}

    /** Returns any other strategy as it is. */
    static RestartBackoffTimeStrategy wrap(RestartBackoffTimeStrategy strategy, String job) {
        if (!(strategy instanceof NoRestartBackoffTimeStrategy)) {
            return strategy;
        }
        LOG.warn("Job {} has no restart strategy, so one lost TaskManager or worker can fail it. {}.", job, ADVICE);
        return new NoRestartsHint();
    }

    @Override
    public boolean canRestart() {
        return false;
    }

    @Override
    public long getBackoffTime() {
        return 0;
    }

    @Override
    public boolean notifyFailure(Throwable cause) {
        return true;
    }

    @Override
    public String toString() {
        return NoRestartBackoffTimeStrategy.INSTANCE + ". " + ADVICE + ", and Flink runs a failed task again.";
    }
}
