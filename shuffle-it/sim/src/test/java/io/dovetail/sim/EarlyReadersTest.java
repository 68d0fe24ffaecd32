package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Readers that start before their producers have committed, as on a hybrid exchange. */
class EarlyReadersTest extends DirectedTest {
    private final Set<Integer> ended = new HashSet<>();
    private int questions;

    private ReadingTask startReadingEarly(List<Output> inputs) {
        return cluster.startReadingEarly(inputs, channel -> {
            questions++;
            return CompletableFuture.completedFuture(ended.contains(channel));
        });
    }

    @Test
    void aReaderWaitsForRunningProducersWithoutALimitAndWithoutAComplaint() {
        start(2, 1);
        WritingTask begun = halfWritten();
        Output notBegun = place(Output.Shape.SMALL);
        ReadingTask reader = startReadingEarly(List.of(write(Output.Shape.SMALL), begun.output, notBegun));

        clock.run(30 * MINUTE);
        assertThat(reader.hasEnded()).isFalse();
        assertThat(questions).isBetween(1, 30 * 60);

        begun.resume();
        cluster.startWriting(notBegun, 1).awaitSuccess();
        begun.awaitSuccess();
        clock.await("the reader", SECOND, reader::hasEnded);
        reader.awaitSuccess();
        clock.run(5 * SECOND);
        assertThat(master.losses).isEmpty();
        assertThat(master.delays).isEmpty();
    }

    @Test
    void theWaitForAWorkerBeginsWhenTheProducerHasEnded() {
        start(3, 1);
        Output finished = write(Output.Shape.SMALL);
        Output running = place(Output.Shape.SMALL);
        assertThat(planned(running, 0)).isNotEqualTo(planned(finished, 0));
        planned(finished, 0).kill();
        ReadingTask reader = startReadingEarly(List.of(running, finished));
        clock.run(5 * MINUTE);
        assertThat(master.losses).isEmpty();

        ended.add(1);
        clock.run(SimCluster.WAIT_MILLIS - SECOND);
        assertThat(reader.hasEnded()).isFalse();

        clock.await("the loss", 10 * SECOND, reader::hasEnded);
        assertThat(reader.lostInput()).isSameAs(finished);
    }

    @Test
    void aReaderFollowsAProducerToAnotherWorker() {
        start(3, 1);
        Output output = place(Output.Shape.LARGE);
        ReadingTask reader = startReadingEarly(List.of(output));
        planned(output, 0).kill();
        clock.run(5 * MINUTE);

        cluster.startWriting(output, 1).awaitSuccess();

        reader.awaitSuccess();
        assertThat(master.losses).isEmpty();
    }
}
