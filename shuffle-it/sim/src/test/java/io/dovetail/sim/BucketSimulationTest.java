package io.dovetail.sim;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Like {@link FaultSimulationTest}, with a bucket and its faults, small disks and backups. See docs/testing.md. */
class BucketSimulationTest {
    private static final Logger LOG = LoggerFactory.getLogger(BucketSimulationTest.class);
    private static final int USUAL_SEEDS = 100;

    @Test
    void keepsEveryGuaranteeAndEmptiesTheBucket() {
        long first = Long.getLong("sim.first", 0);
        int seeds = Integer.getInteger("sim.seeds", USUAL_SEEDS);
        Map<String, Integer> totals = new TreeMap<>();
        for (long seed = first; seed < first + seeds; seed++) {
            Scenario.run(seed, true).counts().forEach((kind, count) -> totals.merge(kind, count, Integer::sum));
        }
        LOG.info("Simulated: {}", totals);
        if (seeds >= USUAL_SEEDS) {
            assertThat(totals)
                    .containsKeys(
                            "buckets",
                            "buckets with backups",
                            "services scaled to zero",
                            "losses of every worker",
                            "failovers");
            assertThat(BucketFault.values()).allMatch(fault -> totals.containsKey(fault.name()));
        }
    }

    @Test
    void aSeedAlwaysRunsTheSameWay() {
        List<Scenario.Outcome> once = LongStream.range(0, 8)
                .mapToObj(seed -> Scenario.run(seed, true))
                .toList();
        List<Scenario.Outcome> again = LongStream.range(0, 8)
                .mapToObj(seed -> Scenario.run(seed, true))
                .toList();
        assertThat(again).isEqualTo(once).doesNotHaveDuplicates();
    }
}
