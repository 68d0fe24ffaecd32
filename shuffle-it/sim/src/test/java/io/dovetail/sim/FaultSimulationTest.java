package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the real writer, reader, worker and master under random faults. See docs/testing.md. */
class FaultSimulationTest {
    private static final Logger LOG = LoggerFactory.getLogger(FaultSimulationTest.class);
    private static final int USUAL_SEEDS = 300;

    @Test
    void keepsEveryGuaranteeAndLeaksNothing() {
        long first = Long.getLong("sim.first", 0);
        int seeds = Integer.getInteger("sim.seeds", USUAL_SEEDS);
        Map<String, Integer> totals = new TreeMap<>();
        for (long seed = first; seed < first + seeds; seed++) {
            Scenario.run(seed, false).counts().forEach((kind, count) -> totals.merge(kind, count, Integer::sum));
        }
        LOG.info("Simulated: {}", totals);

        if (seeds >= USUAL_SEEDS) {
            assertThat(totals)
                    .containsKeys(
                            "failovers",
                            "twins",
                            "name caches",
                            "partitions larger than every disk",
                            "failed writes",
                            "failed reads",
                            "partitions given up",
                            "cancelled drains",
                            "drained workers removed",
                            "drained workers put back");
            assertThat(Fault.values()).allMatch(fault -> totals.containsKey(fault.name()));
        }
    }

    @Test
    void aSeedAlwaysRunsTheSameWay() {
        List<Scenario.Outcome> once = LongStream.range(0, 15)
                .mapToObj(seed -> Scenario.run(seed, false))
                .toList();
        List<Scenario.Outcome> again = LongStream.range(0, 15)
                .mapToObj(seed -> Scenario.run(seed, false))
                .toList();

        assertThat(again).isEqualTo(once).doesNotHaveDuplicates();
    }
}
