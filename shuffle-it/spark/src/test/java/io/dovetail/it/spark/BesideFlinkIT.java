package io.dovetail.it.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.dovetail.it.spark.SelfCheckingShuffle.Size;
import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.ProcessCluster;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.Shape;
import io.dovetail.testing.internal.Stage;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("more-faults")
class BesideFlinkIT extends SparkFixture {
    @Test
    void aFlinkJobAndASparkApplicationShareTheWorkers() throws IOException {
        Workers workers = closeAfterTest(
                new Workers(ProcessCluster.in(folder).taskManagers(1, 2).start()));
        SelfCheckingJob flink = new SelfCheckingJob(folder, Shape.of(4, 4, 50_000));
        flink.hold(Stage.CONSUMER);
        FlinkJob running = flink.submitTo(workers.cluster());
        JavaSparkContext spark = start(workers.conf(folder));
        SelfCheckingShuffle shuffle = new SelfCheckingShuffle(spark, folder, new Size(4, 4, 50_000, 100));
        CompletableFuture<Void> reading = shuffle.readUntilHeld(2);
        running.await("consumers to start", () -> flink.held(Stage.CONSUMER) > 0);
        assertThat(workers.sum("partitions")).isEqualTo(8);

        shuffle.release();
        flink.release(Stage.CONSUMER);
        reading.join();
        running.awaitSuccess();
        flink.verify();

        assertThat(workers.json("/jobs/overview").findValuesAsText("engine"))
                .containsExactlyInAnyOrder("Flink", "Spark");
        spark.stop();
        workers.awaitEmpty();
    }
}
