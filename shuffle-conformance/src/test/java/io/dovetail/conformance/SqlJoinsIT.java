package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.executiongraph.IOMetrics;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** SQL joins, among them those that Flink 2 replans from the sizes which the shuffle reports. */
class SqlJoinsIT {
    private static final int FACTS = 60_000;
    private static final int HOT_FACTS = FACTS / 10 * 9;
    private static final String JOIN = """
            SELECT COUNT(*), SUM(facts.id), SUM(pass('join', facts.id + names.id) - facts.id), SUM(CAST(CHAR_LENGTH(facts.text) AS BIGINT))
            FROM (SELECT id, text, IF(MOD(id, 10) = 0, MOD(id, 1000), 1) AS name FROM facts
                  WHERE pass('facts', id) >= 0) facts
            JOIN (SELECT id FROM names WHERE pass('names', id) >= 0) names ON facts.name = names.id""";

    /** Each names its settings, and checks from the join's tasks that Flink chose it. */
    enum Plan {
        HASH(Map.of(
                "table.optimizer.adaptive-broadcast-join.strategy", "none",
                "table.optimizer.skewed-join-optimization.strategy", "none")),
        SKEWED(Map.of(
                "table.optimizer.adaptive-broadcast-join.strategy", "none",
                "table.optimizer.skewed-join-optimization.skewed-threshold", "100kb")),
        BROADCAST(Map.of(
                "table.optimizer.adaptive-broadcast-join.strategy", "runtime_only",
                "table.optimizer.skewed-join-optimization.strategy", "none",
                "table.optimizer.join.broadcast-threshold", "1048576"));

        private final Map<String, String> settings;

        Plan(Map<String, String> settings) {
            this.settings = settings;
        }

        void assertChosen(List<IOMetrics> tasks) {
            long records = tasks.stream().mapToLong(IOMetrics::getNumRecordsIn).sum();
            switch (this) {
                case HASH -> {
                    assertThat(tasks).anyMatch(task -> task.getNumRecordsIn() >= HOT_FACTS);
                    assertThat(records).isEqualTo(FACTS + 1000);
                }
                case SKEWED -> assertThat(tasks).allMatch(task -> task.getNumRecordsIn() < HOT_FACTS);
                case BROADCAST -> {
                    assertThat(tasks).hasSizeGreaterThan(1);
                    assertThat(records).isEqualTo(FACTS + 1000L * tasks.size());
                }
            }
        }
    }

    private interface Script {
        void run(JobID job) throws Exception;
    }

    /** A failover restarts every task, which is how a finished input runs again before the join has started. */
    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail().set("jobmanager.execution.failover-strategy", "full");

    @AfterEach
    void openGates() {
        Gates.reset();
    }

    @Test
    void hashJoin() throws Exception {
        join(CLUSTER, Plan.HASH, job -> {});
    }

    @Test
    @EnabledIf("io.dovetail.conformance.Build#isFlink2")
    void skewedJoinSplitsTheHotKey() throws Exception {
        join(CLUSTER, Plan.SKEWED, job -> {});
    }

    @Test
    @EnabledIf("io.dovetail.conformance.Build#isFlink2")
    void joinTurnsIntoABroadcastJoin() throws Exception {
        join(CLUSTER, Plan.BROADCAST, job -> {});
    }

    @ParameterizedTest
    @EnumSource(names = {"SKEWED", "BROADCAST"})
    @EnabledIf("io.dovetail.conformance.Build#isFlink2")
    void inputsRunAgainWhenAWorkerIsLostUnderTheJoin(Plan plan) throws Exception {
        Workers doomed = Workers.extra();
        try (Cluster cluster = Cluster.thatMayLose(doomed)) {
            Gates.Gate join = Gates.close("join");
            Outcome outcome = join(cluster, plan, job -> {
                join.awaitTask();
                doomed.kill();
                join.open();
            });

            assertThat(outcome.graph().getAllExecutionVertices())
                    .filteredOn(task -> task.getTaskNameWithSubtaskIndex().startsWith("Calc"))
                    .as("the join's inputs")
                    .anyMatch(task -> task.getCurrentExecutionAttempt().getAttemptNumber() == 1);
        } finally {
            doomed.kill();
        }
    }

    /** Flink plans the join when the names finish: after the facts have run again, or while they do. */
    @ParameterizedTest
    @CsvSource({"SKEWED, facts, names", "SKEWED, names, facts", "BROADCAST, names, facts"})
    @EnabledIf("io.dovetail.conformance.Build#isFlink2")
    void anInputRunsAgainBeforeTheJoinIsPlanned(Plan plan, String first, String second) throws Exception {
        Gates.Gate firstRun = Gates.close("names");
        Outcome outcome = join(CLUSTER, plan, job -> {
            firstRun.awaitTask();
            awaitOneInput(job);
            Gates.Gate firstGate = Gates.close(first);
            Gates.Gate secondGate = Gates.close(second);
            firstRun.fail();
            firstGate.awaitTask();
            secondGate.awaitTask();
            firstGate.open();
            awaitOneInput(job);
            secondGate.open();
        });

        assertThat(outcome.attempts("Source: facts")).containsOnly(1);
    }

    /** Each input is a source and then a vertex with the gate, so this is both sources and one of those. */
    private static void awaitOneInput(JobID job) {
        await().pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(1))
                .until(() -> CLUSTER.flink().getArchivedExecutionGraph(job).get().getAllVertices().values().stream()
                                .filter(vertex -> vertex.getAggregateState() == ExecutionState.FINISHED)
                                .count()
                        == 3);
    }

    private static Outcome join(Cluster cluster, Plan plan, Script meanwhile) throws Exception {
        Map<String, String> settings = new HashMap<>(Cluster.batchWithRestarts(1));
        settings.put("table.optimizer.join.broadcast-threshold", "-1");
        settings.put("table.exec.disabled-operators", "NestedLoopJoin");
        // Otherwise the client takes minutes to notice a JobManager that has stopped.
        settings.put("rest.retry.max-attempts", "0");
        settings.putAll(plan.settings);
        Job job = cluster.job(settings);
        StreamTableEnvironment tables = StreamTableEnvironment.create(job.env());
        tables.createTemporarySystemFunction("pass", Gates.class);
        tables.executeSql(sequence("facts", FACTS, 4));
        tables.executeSql(sequence("names", 1000, 2));
        TableResult result = tables.executeSql(JOIN);
        JobID jobId = result.getJobClient().orElseThrow().getJobID();
        meanwhile.run(jobId);
        List<Row> rows = CollectionUtil.iteratorToList(result.collect());
        Outcome outcome = job.finish(jobId);

        long names = 0;
        for (int id = 0; id < FACTS; id++) {
            names += id % 10 == 0 ? id % 1000 : 1;
        }
        assertThat(rows).containsExactly(Row.of((long) FACTS, FACTS * (FACTS - 1L) / 2, names, FACTS * 100L));
        assertThat(outcome.workerBytes()).isGreaterThan(FACTS * 40L);
        plan.assertChosen(outcome.counters("Join"));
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
