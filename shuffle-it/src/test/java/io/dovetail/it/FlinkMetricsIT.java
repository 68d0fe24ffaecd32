package io.dovetail.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.dovetail.testing.DovetailExtension;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.SelfCheckingPipeline;
import io.dovetail.testing.internal.Shape;
import io.dovetail.testing.internal.Stage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

public class FlinkMetricsIT {
    private static final List<Map.Entry<String, Gauge<?>>> REPORTED = new CopyOnWriteArrayList<>();

    @RegisterExtension
    final DovetailExtension dovetail = DovetailExtension.withWorkers(2);

    @Test
    void flinksReportersGetWhatTheWorkersSaw(@TempDir Path directory) throws Exception {
        SelfCheckingJob job = new SelfCheckingJob(directory, Shape.of(4, 2, 20_000));
        Configuration settings = Configuration.fromMap(dovetail.flinkSettings());
        settings.setString("metrics.reporter.test.factory.class", Recorder.class.getName());
        StreamExecutionEnvironment environment = StreamExecutionEnvironment.createLocalEnvironment(2, settings);
        environment.setRuntimeMode(RuntimeExecutionMode.BATCH);
        SelfCheckingPipeline.addTo(environment, job);

        job.hold(Stage.CONSUMER);
        JobClient run = environment.executeAsync();
        try {
            await().atMost(Duration.ofMinutes(2)).until(() -> job.held(Stage.CONSUMER) > 0 && sum("partitions") == 4);
            assertThat(sum("partitionsPlaced")).isEqualTo(4);
            assertThat(sum("workersInUse")).isEqualTo(2);
            assertThat(sum("workersAvailable")).isEqualTo(2);
            assertThat(sum("workersUnreachable")).isZero();
        } finally {
            job.release(Stage.CONSUMER);
        }
        run.getJobExecutionResult().get();

        assertThat(sum("Output.bytesSent")).isPositive().isEqualTo(dovetail.bytesWritten());
        assertThat(sum("Input.bytesReceived")).isEqualTo(dovetail.bytesWritten());
        assertThat(sum("Output.workerFailures") + sum("Input.workerFailures")).isZero();
        String manual = Files.readString(Path.of("../docs/operations.md"));
        assertThat(REPORTED).allSatisfy(metric -> assertThat(manual).contains("`" + metric.getKey() + "`"));
    }

    private static long sum(String name) {
        return REPORTED.stream()
                .filter(metric -> metric.getKey().equals(name))
                .map(metric -> (Long) metric.getValue().getValue())
                .reduce(Long::sum)
                .orElse(-1L);
    }

    /** Keeps Dovetail's gauges past the end of their tasks. Flink finds it through META-INF/services. */
    public static final class Recorder implements MetricReporter, MetricReporterFactory {
        private static final String SCOPE = ".Shuffle.Dovetail.";

        @Override
        public MetricReporter createMetricReporter(Properties properties) {
            return this;
        }

        @Override
        public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
            String identifier = group.getMetricIdentifier(name);
            int at = identifier.indexOf(SCOPE);
            if (at >= 0) {
                REPORTED.add(Map.entry(identifier.substring(at + SCOPE.length()), (Gauge<?>) metric));
            }
        }

        @Override
        public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

        @Override
        public void open(MetricConfig config) {}

        @Override
        public void close() {}
    }
}
