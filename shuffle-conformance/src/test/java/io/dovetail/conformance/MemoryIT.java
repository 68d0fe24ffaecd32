package io.dovetail.conformance;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.management.ManagementFactory;
import java.util.concurrent.CyclicBarrier;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One TaskManager with Flink's default memory: 128 MB for the network, and 128 MB of other direct memory. */
@Tag("memory")
class MemoryIT {
    private static final int SLOTS = 8;
    private static final CyclicBarrier ALL_SLOTS_BUSY = new CyclicBarrier(SLOTS);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail().size(1, SLOTS).set("taskmanager.memory.managed.size", "16mb");

    @BeforeEach
    void directMemoryIsLimited() {
        assertThat(ManagementFactory.getRuntimeMXBean().getInputArguments()).contains("-XX:MaxDirectMemorySize=256m");
    }

    @Test
    void taskWith50Outputs() throws Exception {
        Load load = new Load(1, 1000, 4000);
        Job job = CLUSTER.batchJob();
        var items = job.produce("writer", load);
        for (int i = 0; i < 50; i++) {
            // A maximum of its own keeps Flink from sharing one output between the consumers.
            job.consume("reader" + i, items.rebalance(), 1).setMaxParallelism(i + 1);
        }
        Outcome outcome = job.run();

        for (int i = 0; i < 50; i++) {
            assertThat(outcome.tally("reader" + i)).isEqualTo(load.tally());
        }
        outcome.assertWorkersTook(50 * load.bytes());
    }

    @Test
    void taskWith50Inputs() throws Exception {
        Load load = new Load(1, 1000, 4000);
        Job job = CLUSTER.batchJob();
        DataStream<Item> union = job.produce("writer", load).rebalance();
        for (int i = 1; i < 50; i++) {
            union = union.union(job.produce("writer" + i, load).rebalance());
        }
        job.consume("reader", union, 1);
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader")).isEqualTo(load.tally().times(50));
        outcome.assertWorkersTook(50 * load.bytes());
    }

    @Test
    void eightBusySlots() throws Exception {
        Load load = new Load(SLOTS, 6000, 4000);
        Hook together = (task, done) -> {
            if (done % 2000 == 0) {
                ALL_SLOTS_BUSY.await(60, SECONDS);
            }
        };
        Job job = CLUSTER.batchJob();
        var middle = job.consume("middle", job.produce("writer", load, together).rebalance(), SLOTS, together);
        job.consume("reader", middle.rebalance(), SLOTS, together);
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader")).isEqualTo(load.tally());
        outcome.assertWorkersTook(2 * load.bytes());
    }
}
