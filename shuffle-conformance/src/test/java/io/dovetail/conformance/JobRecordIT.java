package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.flink.api.common.JobID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the record of a job shows without the job listener. */
class JobRecordIT {
    private static final Load LOAD = new Load(2, 2000, 200);

    @RegisterExtension
    static final Cluster CLUSTER = Cluster.withDovetail();

    @AfterEach
    void openGates() {
        Gates.reset();
    }

    @Test
    void itNamesTheJobAndTheOperatorsOnBothSidesOfEachResult() throws Exception {
        Gates.Gate sink = Gates.close("sink");
        Job job = CLUSTER.batchJobWith("pipeline.name", "nightly orders", "dovetail.replicas", "2");
        var middle = job.consume("middle", job.produce("writer", LOAD).rebalance(), 3);
        job.consume("sink", middle.rebalance(), Job.DECIDED, (task, done) -> Gates.pass("sink"));
        JobID id = job.start();
        sink.awaitTask();
        JobRecord running = Workers.shared()
                .recordOf(
                        id, record -> record.text("/results/1/consumer-names/0").equals("sink"));
        sink.open();
        JobRecord record = job.finish().record();

        assertThat(running.state()).isEqualTo("RUNNING");
        assertThat(record.text("/name")).isEqualTo("nightly orders");
        assertThat(record.text("/results/0/label")).isEqualTo("#1 Source: writer -> writer");
        assertThat(record.text("/results/0/consumer-names/0")).isEqualTo("middle");
        assertThat(record.text("/results/1/label")).isEqualTo("#2 middle");
        Workers.shared()
                .recordOf(
                        id,
                        last -> last.number("/results/0/peak-stored-bytes")
                                == 2 * record.number("/results/0/compressed-bytes"));
    }

    @Test
    void itSaysWhyAJobFailed() throws Exception {
        Job job = CLUSTER.batchJobWith();
        Hook failing = (task, done) -> {
            if (task.getIndexOfThisSubtask() == 0) {
                throw new IllegalStateException("order 17\nhas no price");
            }
        };
        job.consume("reader", job.produce("writer", LOAD, failing).rebalance(), 3);
        JobRecord record = job.end(job.start()).record();

        assertThat(record.state()).isEqualTo("FAILED");
        assertThat(record.events("RERUN"))
                .containsExactly("Producers of #1 Source: writer -> writer started 1 more attempt.");
        assertThat(record.events("FAILURE"))
                .containsExactly(
                        "Tasks of Source: writer -> writer failed 2 times, last with: java.lang.IllegalStateException: order 17 has no price.",
                        "The job failed: java.lang.IllegalStateException: order 17 has no price.");
    }

    @Test
    void itShowsACancellation() throws Exception {
        Gates.Gate reader = Gates.close("reader");
        Job job = CLUSTER.batchJobWith();
        job.consume("reader", job.produce("writer", LOAD).rebalance(), 3, (task, done) -> Gates.pass("reader"));
        JobID id = job.start();
        reader.awaitTask();
        CLUSTER.flink().cancelJob(id);

        assertThat(job.end(id).record().state()).isEqualTo("CANCELED");
    }
}
