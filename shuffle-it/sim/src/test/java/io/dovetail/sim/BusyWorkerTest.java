package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.api.client.PartitionLostException;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class BusyWorkerTest extends DirectedTest {
    /** Enough for a lease or a lookup, and too little for a stream. */
    private static final long HEAP_BYTES = 1000;

    @Test
    void aReaderWaitsForAWorkerThatHasNoMemoryForIt() {
        ReadingTask reader = readFromBusyWorker();

        clock.run(3 * MINUTE);
        assertThat(workers.get(0).errorsAtLimits()).isPositive();
        restart(workers.get(0));

        reader.awaitSuccess();
    }

    @Test
    void theWaitHasAnEnd() {
        ReadingTask reader = readFromBusyWorker();

        clock.run(30 * MINUTE);

        assertThat(reader.awaitFailure())
                .isInstanceOf(IOException.class)
                .isNotInstanceOf(PartitionLostException.class)
                .hasMessageContainingAll("could not read", "for requests and streams");
        assertThat(reader.endedAt() - reader.startedAt).as("the wait").isBetween(10 * MINUTE, 15 * MINUTE);
        assertThat(master.losses).isEmpty();
    }

    private ReadingTask readFromBusyWorker() {
        start(1, 1);
        List<Output> outputs = write(1);
        workers.get(0).limitHeapForClients(HEAP_BYTES);
        restart(workers.get(0));
        return startReading(outputs);
    }
}
