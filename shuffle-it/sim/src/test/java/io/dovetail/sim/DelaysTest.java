package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.wire.LeaseMessages.Delay;
import java.util.Collections;
import java.util.Comparator;
import org.junit.jupiter.api.Test;

/** What the master learns of its tasks' waits, and of the causes of losses. */
class DelaysTest extends DirectedTest {
    private Delay longest() {
        clock.run(5 * SECOND);
        return Collections.max(master.delays, Comparator.comparingLong(Delay::millis));
    }

    @Test
    void aReadersWaitForTheOnlyWorkerIsReportedWhenThatReturns() {
        start(1, 1);
        Output output = write(Output.Shape.LARGE);
        SimWorker worker = workers.get(0);
        ReadingTask reader = halfRead(output);
        worker.terminate();
        clock.await("the stop", MINUTE, () -> !worker.isUp());
        reader.resume();
        clock.run(MINUTE);
        worker.start();
        reader.awaitSuccess();

        Delay wait = longest();
        assertThat(wait.kind()).isEqualTo(Delay.Kind.READ_WAIT);
        assertThat(wait.worker()).isEqualTo(worker.address().toString());
        assertThat(wait.cause()).isEqualTo("it is restarting");
        assertThat(wait.millis()).isBetween(58 * SECOND, 62 * SECOND);
    }

    @Test
    void aWaitIsReportedThroughAnotherWorkerWhileItLasts() {
        start(2, 1);
        WritingTask writer = halfWritten();
        SimWorker worker = planned(writer.output, 0);
        worker.process().freeze();
        writer.resume();

        Delay wait = longest();
        assertThat(writer.hasEnded()).isFalse();
        assertThat(wait.kind()).isEqualTo(Delay.Kind.WRITE_WAIT);
        assertThat(wait.worker()).isEqualTo(worker.address().toString());
    }

    @Test
    void tasksThatPauseByThemselvesDoNotWaitForAWorker() {
        start(2, 1);
        ReadingTask reader = halfRead(write(Output.Shape.LARGE));
        WritingTask writer = halfWritten();
        clock.run(MINUTE);
        reader.resume();
        writer.resume();
        reader.awaitSuccess();
        writer.awaitSuccess();
        clock.run(5 * SECOND);

        assertThat(master.delays).isEmpty();
    }

    @Test
    void aLossNamesItsWorkerAndWhatBecameOfIt() {
        start(2, 1);
        Output output = write(Output.Shape.SMALL);
        SimWorker worker = planned(output, 0);
        worker.kill();

        assertLost(output);

        assertThat(master.lostPartitions).singleElement().satisfies(lost -> {
            assertThat(lost.worker()).isEqualTo(worker.address().toString());
            assertThat(lost.cause())
                    .startsWith("worker " + worker.address() + " is unreachable (")
                    .containsIgnoringCase("refused");
        });
    }
}
