package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.runtime.executiongraph.IOMetrics;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.extension.RegisterExtension;

/** SQL joins, among them those that Flink 2 replans from the sizes which the shuffle reports. */
class SqlJoinsIT {
    private static final int FACTS = 60_000;
    private static final int HOT_FACTS = FACTS / 10 * 9;
    private static final String JOIN = """
            SELECT COUNT(*), SUM(facts.id), SUM(names.id), SUM(CAST(CHAR_LENGTH(facts.text) AS BIGINT))
            FROM (SELECT id, text, IF(MOD(id, 10) = 0, MOD(id, 1000), 1) AS name FROM facts) facts
            JOIN names ON facts.name = names.id""";

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail();

    @Test
    void hashJoin() throws Exception {
        Outcome outcome = join(Map.of(
                "table.optimizer.adaptive-broadcast-join.strategy", "none",
                "table.optimizer.skewed-join-optimization.strategy", "none"));

        assertThat(outcome.counters("Join")).anyMatch(task -> task.getNumRecordsIn() >= HOT_FACTS);
        assertThat(outcome.counters("Join").stream()
                        .mapToLong(IOMetrics::getNumRecordsIn)
                        .sum())
                .isEqualTo(FACTS + 1000);
    }

    @Test
    @EnabledIf("io.dovetail.conformance.Build#isFlink2")
    void skewedJoinSplitsTheHotKey() throws Exception {
        Outcome outcome = join(Map.of(
                "table.optimizer.adaptive-broadcast-join.strategy", "none",
                "table.optimizer.skewed-join-optimization.skewed-threshold", "100kb"));

        assertThat(outcome.counters("Join")).allMatch(task -> task.getNumRecordsIn() < HOT_FACTS);
    }

    @Test
    @EnabledIf("io.dovetail.conformance.Build#isFlink2")
    void joinTurnsIntoABroadcastJoin() throws Exception {
        Outcome outcome = join(Map.of(
                "table.optimizer.adaptive-broadcast-join.strategy", "runtime_only",
                "table.optimizer.skewed-join-optimization.strategy", "none",
                "table.optimizer.join.broadcast-threshold", "1048576"));

        List<IOMetrics> tasks = outcome.counters("Join");
        assertThat(tasks).hasSizeGreaterThan(1);
        assertThat(tasks.stream().mapToLong(IOMetrics::getNumRecordsIn).sum()).isEqualTo(FACTS + 1000L * tasks.size());
    }

    private static Outcome join(Map<String, String> options) throws Exception {
        Map<String, String> settings = new HashMap<>(Map.of(
                "execution.runtime-mode", "BATCH",
                "table.optimizer.join.broadcast-threshold", "-1",
                "table.exec.disabled-operators", "NestedLoopJoin"));
        settings.putAll(options);
        Job job = CLUSTER.job(settings);
        StreamTableEnvironment tables = StreamTableEnvironment.create(job.env());
        tables.executeSql(sequence("facts", FACTS, 4));
        tables.executeSql(sequence("names", 1000, 2));
        TableResult result = tables.executeSql(JOIN);
        List<Row> rows = CollectionUtil.iteratorToList(result.collect());
        Outcome outcome = job.finish(result.getJobClient().orElseThrow().getJobID());

        long names = 0;
        for (int id = 0; id < FACTS; id++) {
            names += id % 10 == 0 ? id % 1000 : 1;
        }
        assertThat(rows).containsExactly(Row.of((long) FACTS, FACTS * (FACTS - 1L) / 2, names, FACTS * 100L));
        assertThat(outcome.workerBytes()).isGreaterThan(FACTS * 40L);
        return outcome;
    }

    private static String sequence(String table, int rows, int parallelism) {
        return """
                CREATE TABLE %s (id BIGINT, text STRING) WITH (
                  'connector' = 'datagen', 'number-of-rows' = '%d', 'rows-per-second' = '10000000',
                  'fields.id.kind' = 'sequence', 'fields.id.start' = '0', 'fields.id.end' = '%d',
                  'fields.text.length' = '100', 'scan.parallelism' = '%d')""".formatted(table, rows, rows - 1, parallelism);
    }
}
