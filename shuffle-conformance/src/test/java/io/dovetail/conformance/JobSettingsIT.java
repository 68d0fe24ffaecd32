package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.api.common.JobStatus;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Jobs with settings of their own share one cluster, which has only the two basic settings. */
class JobSettingsIT {
    private static final Load LOAD = new Load(2, 2000, 200);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail();

    private static Job rebalance(String... settings) throws Exception {
        Job job = CLUSTER.batchJobWith(settings);
        job.consume("reader", job.produce("writer", LOAD).rebalance(), 3);
        return job;
    }

    private static Outcome run(Job job) throws Exception {
        Outcome outcome = job.run();
        assertThat(outcome.tally("reader")).isEqualTo(LOAD.tally());
        return outcome;
    }

    @Test
    void aJobsSettingsApplyToItAlone() throws Exception {
        Outcome own = run(rebalance(
                "dovetail.replicas",
                "2",
                "dovetail.compression",
                "ZSTD",
                "dovetail.lease",
                "90s",
                "dovetail.worker-wait",
                "2 min"));
        Outcome plain = run(rebalance());

        own.assertWorkersTook(2 * LOAD.bytes());
        plain.assertWorkersTook(LOAD.bytes());
        assertThat(own.record().json().get("settings"))
                .hasToString(
                        "{\"dovetail.enabled\":\"true\",\"dovetail.fallback\":\"false\",\"dovetail.replicas\":\"2\","
                                + "\"dovetail.backup\":\"false\",\"dovetail.compression\":\"zstd\",\"dovetail.lease\":\"90 s\",\"dovetail.worker-wait\":\"2 min\"}");
        assertThat(plain.record().text("/settings/dovetail.replicas")).isEqualTo("1");
        assertThat(plain.record().json().get("timeline")).isEmpty();
    }

    @Test
    void aSqlJobTakesTheSettingsOfItsSession() throws Exception {
        Job job = CLUSTER.batchJobWith();
        StreamTableEnvironment tables = StreamTableEnvironment.create(job.env());
        // This is what the SQL client's SET does.
        tables.getConfig().set("dovetail.replicas", "2").set("dovetail.compression", "none");
        tables.executeSql("CREATE TABLE orders (id BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '1000')");
        TableResult result = tables.executeSql("SELECT COUNT(*) FROM orders");
        assertThat(CollectionUtil.iteratorToList(result.collect())).containsExactly(Row.of(1000L));

        JobRecord record =
                job.finish(result.getJobClient().orElseThrow().getJobID()).record();
        assertThat(record.text("/settings/dovetail.replicas")).isEqualTo("2");
        assertThat(record.text("/settings/dovetail.compression")).isEqualTo("none");
        assertThat(record.text("/results/0/producer-name")).contains("orders");
    }

    @Test
    void aJobThatTurnsDovetailOffSaysSoOnce() throws Exception {
        try (Log log = new Log()) {
            Job job = rebalance("dovetail.enabled", "false", "pipeline.name", "on its own");
            job.consume("second reader", job.produce("second writer", LOAD).rebalance(), 3);
            Outcome outcome = run(job);

            outcome.assertWorkersTookNothing();
            JobRecord record = outcome.record();
            assertThat(record.events("LOCAL")).singleElement().asString().contains("dovetail.enabled is false");
            assertThat(record.number("/local-partitions")).isEqualTo(2 * LOAD.producers());
            assertThat(log.linesWith("stays on the TaskManagers"))
                    .singleElement()
                    .asString()
                    .contains("Job 'on its own' (" + outcome.graph().getJobID());
        }
    }

    @ParameterizedTest
    @CsvSource({"dovetail.replicas, two, Expected a whole number", "dovetail.replica, 2, Did you mean dovetail.replicas"
    })
    void aMistakeFailsThatJobAloneAndAtOnce(String key, String value, String fix) throws Exception {
        Job job = rebalance(key, value);
        Outcome outcome = job.end(job.start());

        assertThat(outcome.graph().getState()).isEqualTo(JobStatus.FAILED);
        assertThat(outcome.graph().getFailureInfo().getExceptionAsString()).contains(key, fix);
        assertThat(outcome.attempts("writer")).containsOnly(0);
        assertThat(outcome.record().events("SETTING"))
                .singleElement()
                .asString()
                .contains(key, fix);
        run(rebalance()).assertWorkersTook(LOAD.bytes());
    }

    @Test
    void aJobCannotSetTheClustersKeys() throws Exception {
        String secret = "the-secret-of-another-cluster";
        try (Log log = new Log()) {
            Outcome outcome = run(rebalance(
                    "dovetail.workers", Workers.shared().addresses().split(",")[0], "dovetail.secret", secret));

            outcome.assertWorkersTook(LOAD.bytes());
            assertThat(outcome.record().events("SETTING")).hasSize(2);
            assertThat(outcome.record().json().toString()).doesNotContain(secret);
            assertThat(log.linesWith("dovetail.workers differs")).hasSize(1);
            assertThat(log.linesWith("dovetail.secret differs")).hasSize(1);
            assertThat(log.linesWith(secret)).isEmpty();
        }
    }
}
