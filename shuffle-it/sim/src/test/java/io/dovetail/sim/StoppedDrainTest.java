package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** SIGTERM for a worker whose drain cannot end, since it has the second of two replicas and no third worker. */
class StoppedDrainTest extends DirectedTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 20})
    void jobsDoNotWaitForARestartPastTheDrainsDeadline(int deadlineSeconds) {
        List<Output> outputs = stopInMidDrain(Optional.of(Duration.ofSeconds(deadlineSeconds)));

        clock.run(SimCluster.WAIT_MILLIS + 15 * SECOND);

        assertThat(outputs).allMatch(output -> cluster.holders(output).size() == 2, "has its second replica again");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void jobsWaitForARestartIfTheDeadlineIsFarOrThereIsNone(boolean hasDeadline) {
        List<Output> outputs = stopInMidDrain(hasDeadline ? Optional.of(Duration.ofHours(1)) : Optional.empty());

        clock.run(SimWorker.RESTART_WAIT.toMillis() - 10 * SECOND);

        assertThat(outputs).allMatch(output -> cluster.holders(output).size() == 1, "is not copied again");
    }

    private List<Output> stopInMidDrain(Optional<Duration> deadline) {
        start(2, 2);
        List<Output> outputs = write(2);
        SimWorker leaver = workers.get(0);
        leaver.drain(deadline);
        clock.run(5 * SECOND);
        leaver.terminate();
        clock.await("the worker to stop", 3 * SECOND, () -> !leaver.isUp());
        cluster.addWorker();
        return outputs;
    }
}
