package io.dovetail.conformance;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.runtime.taskexecutor.TaskExecutor;
import org.apache.flink.runtime.taskexecutor.TaskExecutorGateway;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A Flink cluster in this JVM. It starts on first use, and takes jobs over REST as a real one does. */
final class Cluster implements AfterEachCallback, AfterAllCallback, AutoCloseable {
    private final Map<String, String> settings = new HashMap<>(Map.of(
            "rest.bind-address", "127.0.0.1",
            "rest.bind-port", "0",
            "taskmanager.bind-host", "127.0.0.1",
            "taskmanager.host", "127.0.0.1",
            "taskmanager.memory.network.min", "128mb",
            "taskmanager.memory.network.max", "128mb",
            "taskmanager.memory.managed.size", "512mb",
            "execution.batch.adaptive.auto-parallelism.max-parallelism", "16",
            "execution.batch.adaptive.auto-parallelism.avg-data-volume-per-task", "1mb"));
    private int taskManagers = 2;
    private int slots = 4;
    private MiniCluster flink;

    private Cluster() {}

    static Cluster withDovetail() {
        return new Cluster()
                .set("shuffle-service-factory.class", Build.FACTORY)
                .set("dovetail.workers", Workers.shared().addresses());
    }

    /** One slot, so that tasks run one at a time and in the order of their stages. */
    static Cluster thatMayLose(Workers extra) {
        return withDovetail()
                .set("dovetail.workers", Workers.shared().addresses() + "," + extra.addresses())
                .set("dovetail.worker-wait", "1 s")
                .size(1, 1);
    }

    /** The control. */
    static Cluster withFlinksOwnShuffle() {
        return new Cluster().set("taskmanager.network.sort-shuffle.min-buffers", "64");
    }

    Cluster set(String key, String value) {
        settings.put(key, value);
        return this;
    }

    /** Makes the master's metrics readable through {@link MasterMetrics}. */
    Cluster withMasterMetrics() {
        return set("metrics.reporter.master.factory.class", MasterMetrics.class.getName());
    }

    Cluster size(int taskManagerCount, int slotsEach) {
        taskManagers = taskManagerCount;
        slots = slotsEach;
        return this;
    }

    Job batchJob() throws Exception {
        return job(Map.of("execution.runtime-mode", "BATCH"));
    }

    static Map<String, String> batchWithRestarts(int attempts) {
        return Map.of(
                "execution.runtime-mode", "BATCH",
                "restart-strategy.type", "fixed-delay",
                "restart-strategy.fixed-delay.attempts", Integer.toString(attempts),
                "restart-strategy.fixed-delay.delay", "0s");
    }

    /** A batch job with one restart, and these keys and values. */
    Job batchJobWith(String... keysAndValues) throws Exception {
        Map<String, String> all = new HashMap<>(batchWithRestarts(1));
        for (int i = 0; i < keysAndValues.length; i += 2) {
            all.put(keysAndValues[i], keysAndValues[i + 1]);
        }
        return job(all);
    }

    Job job(Map<String, String> jobSettings) throws Exception {
        Configuration configuration = Configuration.fromMap(settings);
        configuration.setString("execution.target", "remote");
        configuration.setString("execution.attached", "true");
        configuration.setString("parallelism.default", "-1");
        configuration.setString("rest.address", "127.0.0.1");
        configuration.setString(
                "rest.port", Integer.toString(flink().getRestAddress().get().getPort()));
        jobSettings.forEach(configuration::setString);
        return new Job(flink(), configuration);
    }

    MiniCluster flink() throws Exception {
        if (flink == null) {
            flink = new MiniCluster(new MiniClusterConfiguration.Builder()
                    .setConfiguration(Configuration.fromMap(settings))
                    .setNumTaskManagers(taskManagers)
                    .setNumSlotsPerTaskManager(slots)
                    .build());
            flink.start();
        }
        return flink;
    }

    /** Each TaskManager's answer to what the ResourceManager asks before it gives up an idle one. */
    List<Boolean> taskManagersCanBeReleased() throws Exception {
        var field = MiniCluster.class.getDeclaredField("taskManagers");
        field.setAccessible(true);
        List<Boolean> answers = new ArrayList<>();
        for (Object taskManager : (List<?>) field.get(flink)) {
            answers.add(((TaskExecutor) taskManager)
                    .getSelfGateway(TaskExecutorGateway.class)
                    .canBeReleased()
                    .get());
        }
        return answers;
    }

    /** Keeps a failed test's job from failing the next test too. */
    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        if (context.getExecutionException().isPresent() && flink != null) {
            for (var job : flink.listJobs().get()) {
                if (!job.getJobState().isTerminalState()) {
                    flink.cancelJob(job.getJobId());
                }
            }
        }
    }

    @Override
    public void afterAll(ExtensionContext context) throws Exception {
        close();
    }

    @Override
    public void close() throws Exception {
        if (flink != null) {
            flink.close();
            flink = null;
        }
    }
}
