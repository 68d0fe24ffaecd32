package io.dovetail.it.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.it.tpch.TpchQueries;
import io.dovetail.it.tpch.TpchTables;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code -Dtpch.scale} sets the scale, 0.1 by default. */
@Tag("long")
class TpchIT extends SharedWorkers {
    /** Without broadcasts, every join is a shuffle. */
    @ParameterizedTest
    @ValueSource(strings = {"10m", "-1"})
    void allQueriesGiveTheRowsThatTheyGiveOnSparksOwnShuffle(String broadcastThreshold) throws IOException {
        Path data = folder.resolve("tables");
        TpchTables.generate(data, Double.parseDouble(System.getProperty("tpch.scale", "0.1")), 4);

        List<List<String>> expected = runAll(SparkConfs.withOwnShuffle(folder), data, broadcastThreshold, false);
        List<List<String>> actual = runAll(conf(), data, broadcastThreshold, true);

        for (int i = 0; i < TpchQueries.COUNT; i++) {
            assertThat(actual.get(i)).as("query %d", i + 1).isNotEmpty().isEqualTo(expected.get(i));
        }
    }

    private List<List<String>> runAll(SparkConf conf, Path data, String broadcastThreshold, boolean usesWorkers)
            throws IOException {
        start(conf.set("spark.sql.autoBroadcastJoinThreshold", broadcastThreshold));
        try (SparkSession spark = SparkSession.builder().getOrCreate()) {
            SparkSql.rowsOf(spark, TpchTables.sparkDeclarations(data));
            List<List<String>> rows = new ArrayList<>();
            for (int number = 1; number <= TpchQueries.COUNT; number++) {
                long before = workers.bytesWritten();
                rows.add(SparkSql.rowsOf(spark, List.of(TpchQueries.query(number))));
                assertThat(workers.bytesWritten() > before)
                        .as("query %d used the workers", number)
                        .isEqualTo(usesWorkers);
            }
            return rows;
        }
    }
}
