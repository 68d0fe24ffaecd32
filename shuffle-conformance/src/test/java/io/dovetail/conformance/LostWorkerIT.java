package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.Collections;
import org.apache.flink.api.common.JobID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One of three workers is killed after all producers have finished, with one copy of each partition. */
class LostWorkerIT {
    private static final Load LOAD = new Load(9, 200, 100);
    private static final Hook GATE = (task, done) -> Gates.pass("reader");

    private Workers doomed;
    private Cluster cluster;
    private Gates.Gate readers;

    @BeforeEach
    void start() throws Exception {
        doomed = Workers.extra();
        cluster = Cluster.thatMayLose(doomed).withMasterMetrics();
        readers = Gates.close("reader");
    }

    @AfterEach
    void stop() throws Exception {
        Gates.reset();
        doomed.kill();
        cluster.close();
    }

    @Test
    void oneFailoverRemakesTheInputsOfAllForwardAndRescaleConsumers() throws Exception {
        Job job = cluster.job(Cluster.batchWithRestarts(1));
        job.consume("one each", job.produce("forwarding", LOAD).forward(), LOAD.producers(), GATE);
        job.consume("three each", job.produce("rescaling", LOAD).rescale(), 3, GATE);
        JobID id = job.start();
        readers.awaitTask();
        doomed.kill();
        readers.open();
        Outcome outcome = job.finish();

        assertThat(outcome.tally("one each")).isEqualTo(LOAD.tally());
        assertThat(outcome.tally("three each")).isEqualTo(LOAD.tally());
        int forwarding = Collections.frequency(outcome.attempts("forwarding"), 1);
        int rescaling = Collections.frequency(outcome.attempts("rescaling"), 1);
        assertThat(forwarding).isBetween(2, 5);
        assertThat(rescaling).isBetween(2, 5);
        assertThat((long) forwarding + rescaling).isLessThanOrEqualTo(MasterMetrics.get(id, "partitionsLost"));
    }

    @Test
    void failedAttemptsAreReleasedAndNeverCountAsLost() throws Exception {
        Job job = cluster.job(Cluster.batchWithRestarts(LOAD.producers() + 1));
        var items = job.produce("writer", LOAD, (task, done) -> {
            if (task.getAttemptNumber() == 0) {
                throw new IllegalStateException("planned failure");
            }
        });
        job.consume("reader", items.rebalance(), 2, GATE);
        JobID id = job.start();
        readers.awaitTask();
        long placedBeforeLoss = MasterMetrics.get(id, "partitionsPlaced");
        assertThat(placedBeforeLoss).isGreaterThan(LOAD.producers());
        await().untilAsserted(
                        () -> assertThat(MasterMetrics.get(id, "partitions")).isEqualTo(LOAD.producers()));
        doomed.kill();
        readers.open();
        Outcome outcome = job.finish();

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        assertThat(MasterMetrics.get(id, "partitionsLost"))
                .isPositive()
                .isEqualTo(MasterMetrics.get(id, "partitionsPlaced") - placedBeforeLoss);
    }
}
