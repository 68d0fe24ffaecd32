package io.dovetail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.testing.DovetailExtension;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.SelfCheckingPipeline;
import io.dovetail.testing.internal.Shape;
import java.nio.file.Path;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class MiniClusterIT {
    @RegisterExtension
    final DovetailExtension dovetail = DovetailExtension.withWorkers(2);

    @Test
    void aBatchJobGoesThroughTheWorkersAndLeavesThemEmpty(@TempDir Path directory) throws Exception {
        Shape shape = Shape.of(4, 3, 50_000).withRelays(2);
        SelfCheckingJob job = new SelfCheckingJob(directory, shape);
        Configuration settings = Configuration.fromMap(dovetail.flinkSettings());
        StreamExecutionEnvironment environment = StreamExecutionEnvironment.createLocalEnvironment(2, settings);
        environment.setRuntimeMode(RuntimeExecutionMode.BATCH);
        SelfCheckingPipeline.addTo(environment, job);

        environment.execute();

        job.verify();
        // Two exchanges, of records that do not compress to half.
        assertThat(dovetail.bytesWritten()).isGreaterThan(shape.bytes());
        assertThat(dovetail.bytesRead()).isGreaterThan(shape.bytes());
        await().untilAsserted(() -> {
            assertThat(dovetail.storedPartitions()).isZero();
            assertThat(dovetail.storedBytes()).isZero();
        });
    }
}
