package io.dovetail.conformance;

import static io.dovetail.conformance.Job.DECIDED;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nothing, very much, and very many. The cases tagged "extreme" run under the profile "extremes". */
class ExtremesIT {
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail();

    @ParameterizedTest
    @CsvSource({"HASH, 9", "REBALANCE, -1", "BROADCAST, 2"})
    void emptyPartitions(Exchange exchange, int consumers) throws Exception {
        Job job = CLUSTER.batchJob();
        job.consume("reader", exchange.of(job.produce("writer", new Load(5, 0, 0))), consumers);

        assertThat(job.run().tallies("reader")).containsOnly(Tally.NOTHING);
    }

    /** Two of 16 subpartitions hold everything, so the ranges that the scheduler cuts are mostly empty. */
    @Test
    void emptySlicesInARange() throws Exception {
        Load load = new Load(3, 2, 1 << 20);
        assertThat(run(load, Exchange.CUSTOM, DECIDED).tally("reader")).isEqualTo(load.tally());
    }

    @Test
    void recordOf100Megabytes() throws Exception {
        Load large = new Load(1, 1, 100 << 20);
        Load small = new Load(1, 1000, 100);
        Job job = CLUSTER.batchJob();
        var mixed = job.produce("large", large)
                .global()
                .union(job.produce("small", small).global());
        job.consume("reader", job.consume("middle", mixed, 1).rebalance(), DECIDED);
        Outcome outcome = job.run();

        assertThat(outcome.tally("reader")).isEqualTo(large.tally().plus(small.tally()));
        outcome.assertWorkersTook(2 * large.bytes());
    }

    @Test
    void tenThousandSubpartitions() throws Exception {
        Load load = new Load(2, 999, 2000);
        Job job = CLUSTER.batchJob();
        var items =
                job.produce("writer", load).partitionCustom((Integer key, int targets) -> key * 10, i -> i.sequence);
        job.consume("reader", items, DECIDED).setMaxParallelism(10_000);
        Outcome outcome = job.run();

        assertThat(outcome.reportedSizes().values()).allMatch(subpartitions -> subpartitions.size() == 10_000);
        assertThat(outcome.tally("reader")).isEqualTo(load.tally());
        outcome.assertWorkersTook(load.bytes());
    }

    @Test
    @Tag("extreme")
    void partitionAndSliceAbove4Gigabytes() throws Exception {
        Load load = new Load(1, 4200, 1 << 20);
        Outcome outcome = run(load, Exchange.GLOBAL, 2);

        assertThat(outcome.tallies("reader")).containsExactly(load.tally(), Tally.NOTHING);
        assertThat(outcome.reportedSizes().values()).singleElement().matches(sizes -> sizes.get(0) > 4L << 30);
        assertThat(outcome.counters("reader").get(0).getNumBytesIn()).isGreaterThan(4L << 30);
    }

    @Test
    @Tag("extreme")
    void tenThousandProducers() throws Exception {
        Load load = new Load(10_000, 4, 2000);
        assertThat(run(load, Exchange.REBALANCE, 2).tally("reader")).isEqualTo(load.tally());
    }

    private static Outcome run(Load load, Exchange exchange, int consumers) throws Exception {
        Job job = CLUSTER.batchJob().allowSeconds(900);
        job.consume("reader", exchange.of(job.produce("writer", load)), consumers);
        Outcome outcome = job.run();
        outcome.assertWorkersTook(load.bytes());
        return outcome;
    }
}
