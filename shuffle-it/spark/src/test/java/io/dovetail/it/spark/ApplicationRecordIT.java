package io.dovetail.it.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.dovetail.it.spark.SelfCheckingShuffle.Size;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.HashPartitioner;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Tuple2;

class ApplicationRecordIT extends SharedWorkers {
    private JsonNode recordAfterStop(JavaSparkContext spark) {
        String id = spark.sc().applicationId();
        spark.stop();
        return workers.awaitRecord(id, job -> !job.path("state").asText().equals("RUNNING"));
    }

    @Test
    void showsTheNameAndEachShufflesStagesAndSkewInTheApiAndTheCommand() throws IOException {
        JavaSparkContext spark = start(conf().setAppName("nightly <report>"));
        String applicationId = spark.sc().applicationId();
        spark.setCallSite("the test's job");
        spark.parallelize(numbers(10_000), 4)
                .mapToPair(n -> new Tuple2<>(n % 2 == 0 ? 2 : n, n))
                .partitionBy(new HashPartitioner(5))
                .count();

        JsonNode job = recordAfterStop(spark);

        assertThat(job.path("name").asText()).isEqualTo("nightly <report>");
        assertThat(job.path("engine").asText()).isEqualTo("Spark");
        assertThat(job.path("state").asText()).isEqualTo("FINISHED");
        assertThat(job.at("/settings/spark.dovetail.replicas").asText()).isEqualTo("1");
        JsonNode result = job.at("/results/0");
        assertThat(result.path("producer-name").asText()).isEqualTo("stage 0 (the test's job)");
        assertThat(result.at("/consumer-names/0").asText()).isEqualTo("stage 1 (the test's job)");
        assertThat(result.path("committed-producers").asInt()).isEqualTo(4);
        assertThat(result.at("/subpartition-bytes/2").asLong())
                .isGreaterThan(4 * result.at("/subpartition-bytes/1").asLong());

        Process command = new ProcessBuilder(
                        System.getProperty("dovetail.test.home") + "/bin/dovetail",
                        "job",
                        applicationId,
                        "--url",
                        "http://127.0.0.1:" + workers.get(0).httpPort())
                .redirectErrorStream(true)
                .start();
        assertThat(new String(command.getInputStream().readAllBytes(), UTF_8))
                .contains("nightly <report>", "FINISHED", "written by stage 0")
                .containsPattern("#2: .* times the others' average");
    }

    @ParameterizedTest
    @CsvSource({"false, FAILED", "true, FINISHED"})
    void hasFailedUnlessItWentOnAfterAFailedJob(boolean goesOn, String state) {
        JavaSparkContext spark = start(conf());
        JavaRDD<Integer> shuffled = spark.parallelize(numbers(4), 2).repartition(2);
        assertThatThrownBy(() -> shuffled.map(n -> 1 / (n - n)).count()).hasMessageContaining("/ by zero");
        if (goesOn) {
            shuffled.count();
        }

        JsonNode job = recordAfterStop(spark);

        assertThat(job.path("state").asText()).isEqualTo(state);
        assertThat(job.path("timeline").toString()).containsPattern("of stage 1 .* failed.*/ by zero");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void isCancelledIfItsLastJobDidNotEnd(boolean cancelsFirst) throws IOException {
        JavaSparkContext spark = start(conf());
        SelfCheckingShuffle shuffle = new SelfCheckingShuffle(spark, folder, new Size(2, 2, 100, 100));
        CompletableFuture<Void> job = shuffle.readUntilHeld(1);
        if (cancelsFirst) {
            spark.cancelAllJobs();
            assertThatThrownBy(job::join).hasMessageContaining("cancelled");
        }

        assertThat(recordAfterStop(spark).path("state").asText()).isEqualTo("CANCELED");
        shuffle.release();
    }
}
