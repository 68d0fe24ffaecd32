package io.dovetail.conformance;

import static org.apache.flink.streaming.api.transformations.StreamExchangeMode.BATCH;
import static org.apache.flink.streaming.api.transformations.StreamExchangeMode.PIPELINED;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every kind of blocking exchange, and the ways that a job combines them. */
class ExchangesIT {
    private static final Load LOAD = new Load(3, 2000, 200);
    private static final Load OTHER = new Load(2, 1500, 300);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail();

    @Test
    void hash() throws Exception {
        Job job = CLUSTER.batchJob();
        job.consume("reader", Exchange.HASH.of(job.produce("writer", LOAD)), 4);
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        // Every producer emits every key once.
        assertThat(outcome.tallies("reader")).allMatch(tally -> tally.items() > 0 && tally.items() % 3 == 0);
        outcome.assertWorkersTook(LOAD.bytes());
    }

    @ParameterizedTest
    @CsvSource({"REBALANCE, 4", "RESCALE, 7", "RESCALE, 2"})
    void spreadsItems(Exchange exchange, int consumers) throws Exception {
        Outcome outcome = run(exchange, consumers);

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        assertThat(outcome.reports("reader"))
                .hasSize(consumers)
                .allMatch(report -> report.tally().items() > 0);
    }

    /** The default scheduler gives a consumer one subpartition of each producer; there is no order across several. */
    @Test
    void keepsEachProducersOrder() throws Exception {
        Job job = defaultSchedulerJob();
        job.consume("reader", job.produce("writer", LOAD).rebalance(), 2);
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        assertThat(outcome.reports("reader")).allMatch(report -> report.reordered() == 0);
        outcome.assertWorkersTook(LOAD.bytes());
    }

    @Test
    void forward() throws Exception {
        assertThat(run(Exchange.FORWARD, 3).tallies("reader"))
                .containsExactly(LOAD.tallyOf(0), LOAD.tallyOf(1), LOAD.tallyOf(2));
    }

    @Test
    void global() throws Exception {
        assertThat(run(Exchange.GLOBAL, 3).tallies("reader"))
                .containsExactly(LOAD.tally(), Tally.NOTHING, Tally.NOTHING);
    }

    @ParameterizedTest
    @ValueSource(strings = {"AdaptiveBatch", "Default"})
    void broadcastIsStoredOnceAndReadOncePerConsumer(String scheduler) throws Exception {
        Job job = CLUSTER.job(Map.of("execution.runtime-mode", "BATCH", "jobmanager.scheduler", scheduler));
        job.consume("reader", job.produce("writer", LOAD).broadcast(), 5);
        Outcome outcome = job.run();

        assertThat(outcome.tallies("reader")).hasSize(5).containsOnly(LOAD.tally());
        outcome.assertWorkersTook(LOAD.bytes());
    }

    @Test
    void severalOutputsOfOneTask() throws Exception {
        Job job = CLUSTER.batchJob();
        var items = job.produce("writer", LOAD);
        job.consume("hashed", Exchange.HASH.of(items), 2);
        job.consume("rescaled", items.rescale(), 6);
        job.consume("everywhere", items.broadcast(), 2);
        Outcome outcome = job.run();

        assertThat(outcome.tally("hashed")).isEqualTo(LOAD.tally());
        assertThat(outcome.tally("rescaled")).isEqualTo(LOAD.tally());
        assertThat(outcome.tally("everywhere")).isEqualTo(LOAD.tally().times(2));
        outcome.assertWorkersTook(3 * LOAD.bytes());
    }

    @Test
    void oneResultReadBySeveralConsumers() throws Exception {
        Job job = CLUSTER.batchJob();
        var shared = job.produce("writer", LOAD).rebalance();
        job.consume("first", shared, 2);
        job.consume("second", shared, 2);
        Outcome outcome = job.run();

        assertThat(outcome.tally("first")).isEqualTo(LOAD.tally());
        assertThat(outcome.tallies("second")).isEqualTo(outcome.tallies("first"));
        outcome.assertWorkersTook(LOAD.bytes());
    }

    @Test
    void unionsAndTwoInputs() throws Exception {
        Job job = CLUSTER.batchJob();
        var left = job.produce("left", LOAD).rebalance();
        var right = job.produce("right", OTHER).rebalance();
        job.consume("union", left.union(right), 2);
        job.consume("both", left.connect(right), 2);
        job.consume("twice", left.connect(left.union(right)), 2);
        Outcome outcome = job.run();

        assertThat(outcome.tally("union")).isEqualTo(LOAD.tally().plus(OTHER.tally()));
        assertThat(outcome.tally("both")).isEqualTo(LOAD.tally().plus(OTHER.tally()));
        assertThat(outcome.tally("twice")).isEqualTo(LOAD.tally().times(2).plus(OTHER.tally()));
        assertThat(outcome.workerBytes()).isGreaterThan(LOAD.bytes() + OTHER.bytes());
    }

    @Test
    void severalStagesOnTheDefaultScheduler() throws Exception {
        Job job = defaultSchedulerJob();
        var middle = job.consume("middle", Exchange.HASH.of(job.produce("writer", LOAD)), 4);
        job.consume("reader", middle.rescale(), 2);
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        outcome.assertWorkersTook(2 * LOAD.bytes());
    }

    /** Each union is of one kind, because Flink's own shuffle never finishes a union of both. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void blockingAndPipelinedInputsOfOneTask(boolean blockingFirst) throws Exception {
        Job job = defaultSchedulerJob();
        var blocking =
                job.exchange(job.produce("first", LOAD), BATCH).union(job.exchange(job.produce("second", LOAD), BATCH));
        var pipelined = job.exchange(job.produce("third", OTHER), PIPELINED)
                .union(job.exchange(job.produce("fourth", OTHER), PIPELINED));
        job.consume("reader", blockingFirst ? blocking.connect(pipelined) : pipelined.connect(blocking), 2);
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader"))
                .isEqualTo(LOAD.tally().plus(OTHER.tally()).times(2));
        outcome.assertWorkersTook(2 * LOAD.bytes());
    }

    @Test
    void blockingAndPipelinedOutputsOfOneTask() throws Exception {
        Job job = defaultSchedulerJob();
        var items = job.produce("writer", LOAD);
        job.consume("first", job.exchange(items, PIPELINED), 2);
        job.consume("second", job.exchange(items, BATCH), 4);
        job.consume("third", job.exchange(items, PIPELINED), 3);
        Outcome outcome = job.run();

        for (String consumer : List.of("first", "second", "third")) {
            assertThat(outcome.tally(consumer)).isEqualTo(LOAD.tally());
        }
        outcome.assertWorkersTook(LOAD.bytes());
    }

    /** The reader is deployed together with the writer, so it learns where its blocking input is only later. */
    @Test
    void blockingEdgeInsideAPipelinedRegion() throws Exception {
        Job job = defaultSchedulerJob();
        var items = job.produce("writer", LOAD);
        job.consume("reader", job.exchange(items, BATCH).connect(job.exchange(items, PIPELINED)), 2);
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally().times(2));
        outcome.assertWorkersTook(LOAD.bytes());
    }

    @Test
    void pipelinedBatchJobStaysWithFlink() throws Exception {
        Job job = CLUSTER.job(Map.of(
                "execution.runtime-mode", "BATCH",
                "jobmanager.scheduler", "Default",
                "execution.batch-shuffle-mode", "ALL_EXCHANGES_PIPELINED"));
        job.consume("reader", job.produce("writer", LOAD).rebalance(), 4);
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        outcome.assertWorkersTookNothing();
    }

    private static Job defaultSchedulerJob() throws Exception {
        return CLUSTER.job(Map.of("execution.runtime-mode", "BATCH", "jobmanager.scheduler", "Default"));
    }

    private static Outcome run(Exchange exchange, int consumers) throws Exception {
        Job job = CLUSTER.batchJob();
        job.consume("reader", exchange.of(job.produce("writer", LOAD)), consumers);
        Outcome outcome = job.run();
        outcome.assertWorkersTook(LOAD.bytes());
        return outcome;
    }
}
