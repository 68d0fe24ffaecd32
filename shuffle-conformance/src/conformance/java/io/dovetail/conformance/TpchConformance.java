package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.it.tpch.TpchQueries;
import io.dovetail.it.tpch.TpchTables;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each TPC-H query gives the same rows with Dovetail as with Flink's own shuffle. */
class TpchConformance {
    private static final double SCALE = 0.02;

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail();

    @RegisterExtension
    static final Cluster CONTROL = Cluster.withFlinksOwnShuffle();

    @TempDir
    static Path data;

    @BeforeAll
    static void generate() throws Exception {
        TpchTables.generate(data, SCALE, 2);
    }

    static IntStream queries() {
        return IntStream.rangeClosed(1, TpchQueries.COUNT);
    }

    @ParameterizedTest(name = "query {0}")
    @MethodSource("queries")
    void sameRows(int query) throws Exception {
        Answer expected = answer(CONTROL, query);
        Answer actual = answer(CLUSTER, query);

        assertThat(expected.rows()).isNotEmpty().allMatch(row -> row.getField(0) != null);
        // Rows that tie in a query's ORDER BY may come in either order.
        assertThat(actual.rows()).containsExactlyInAnyOrderElementsOf(expected.rows());
        assertThat(expected.workerBytes()).isZero();
        assertThat(actual.workerBytes()).isPositive();
    }

    private static Answer answer(Cluster cluster, int query) throws Exception {
        Job job =
                cluster.job(Map.of("execution.runtime-mode", "BATCH", "table.optimizer.join-reorder-enabled", "true"));
        StreamTableEnvironment tables = StreamTableEnvironment.create(job.env());
        TpchTables.declarations(data).forEach(tables::executeSql);
        TableResult result = tables.executeSql(TpchQueries.query(query));
        List<Row> rows = CollectionUtil.iteratorToList(result.collect());
        return new Answer(
                rows, job.finish(result.getJobClient().orElseThrow().getJobID()).workerBytes());
    }

    private record Answer(List<Row> rows, long workerBytes) {}
}
