package io.dovetail.it;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.dovetail.it.poll.Poll;
import io.dovetail.testing.internal.SelfCheckingJob;
import io.dovetail.testing.internal.SelfCheckingPipeline;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URL;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** A MiniCluster with a restart strategy, for tests in which workers die and Flink does not. */
final class EmbeddedFlink implements AutoCloseable {
    static final int SLOTS = 2;

    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private final Configuration configuration;
    private final MiniCluster cluster;

    EmbeddedFlink(List<String> workers, Map<String, String> ownSettings) throws Exception {
        Map<String, String> settings = new HashMap<>(Map.of(
                "shuffle-service-factory.class", "io.dovetail.flink.DovetailShuffleServiceFactory",
                "dovetail.workers", String.join(",", workers),
                "execution.runtime-mode", "BATCH",
                "restart-strategy.type", "fixed-delay",
                "restart-strategy.fixed-delay.attempts", "20",
                "restart-strategy.fixed-delay.delay", "100 ms",
                "rest.address", "127.0.0.1",
                "rest.bind-address", "127.0.0.1",
                "rest.bind-port", "0"));
        settings.putAll(ownSettings);
        configuration = Configuration.fromMap(settings);
        cluster = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(configuration)
                .setNumSlotsPerTaskManager(SLOTS)
                .build());
        cluster.start();
    }

    Run submit(SelfCheckingJob job) {
        StreamExecutionEnvironment environment = new StreamExecutionEnvironment(configuration);
        SelfCheckingPipeline.addTo(environment, job);
        JobGraph graph = environment.getStreamGraph().getJobGraph();
        return new Run(cluster.submitJob(graph).join().getJobID());
    }

    @Override
    public void close() {
        cluster.closeAsync().join();
    }

    final class Run {
        private final JobID id;
        private final CompletableFuture<JobResult> result;

        private Run(JobID id) {
            this.id = id;
            this.result = cluster.requestJobResult(id);
        }

        /** Stops waiting if the job ends, and then throws its failure. */
        void await(String awaited, BooleanSupplier condition) throws Exception {
            Poll.until(() -> condition.getAsBoolean() || result.isDone(), TIMEOUT, () -> awaited);
            if (result.isDone()) {
                awaitSuccess();
                throw new AssertionError("The job ended during the wait for " + awaited);
            }
        }

        void awaitSuccess() throws Exception {
            result.get(TIMEOUT.toSeconds(), SECONDS)
                    .toJobExecutionResult(getClass().getClassLoader());
        }

        /** Returns how many failures Flink has handled, one that ended the job included. */
        int failures() throws IOException {
            URL url = cluster.getRestAddress()
                    .join()
                    .resolve("/jobs/" + id + "/exceptions")
                    .toURL();
            try (InputStream answer = url.openConnection(Proxy.NO_PROXY).getInputStream()) {
                return new ObjectMapper()
                        .readTree(answer)
                        .requiredAt("/exceptionHistory/entries")
                        .size();
            }
        }
    }
}
