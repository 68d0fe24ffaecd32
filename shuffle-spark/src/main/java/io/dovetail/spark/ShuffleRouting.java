package io.dovetail.spark;

import static com.google.common.base.Preconditions.checkState;

import io.dovetail.spark.compat.SparkVersions;
import io.dovetail.spark.config.SparkOptions;
import io.dovetail.spark.config.SparkSettings;
import io.dovetail.spark.driver.ShuffleDriver;
import io.dovetail.spark.rpc.DovetailShuffleHandle;
import io.dovetail.spark.task.DovetailShuffleReader;
import io.dovetail.spark.task.DovetailShuffleWriter;
import io.dovetail.spark.task.ReduceInput;
import io.dovetail.spark.task.ShuffleExecutor;
import java.util.function.Function;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.jspecify.annotations.Nullable;

/**
 * Sends each shuffle to the workers or to Spark's own manager. Spark builds its manager before the application has an
 * id, so the driver's and the executor's sides start when they are first needed. Thread-safe.
 */
final class ShuffleRouting {
    private final SparkConf conf;
    private final SparkOptions options;
    private @Nullable ShuffleDriver driver;
    private @Nullable ShuffleExecutor executor;
    private boolean stopped;

    ShuffleRouting(SparkConf conf, boolean isDriver) {
        SparkVersions.check(org.apache.spark.package$.MODULE$.SPARK_VERSION());
        this.conf = conf;
        this.options = new SparkOptions(conf);
        if (isDriver && options.job().enabled()) {
            // An executor may get the files that these name only later, with the application's.
            options.credentials();
            options.openTls();
            SparkSettings.adjust(conf, options, ReliableShuffleDataIO.class.getName());
        }
    }

    <K, V, C> ShuffleHandle register(ShuffleDependency<K, V, C> dependency, ShuffleHandle local) {
        return options.job().enabled() ? driver(dependency.rdd().context()).register(dependency, local) : local;
    }

    boolean usesWorkers(ShuffleHandle handle) {
        return handle instanceof DovetailShuffleHandle;
    }

    @SuppressWarnings("unchecked")
    <K, V> ShuffleWriter<K, V> writer(
            ShuffleHandle handle,
            TaskContext context,
            ShuffleWriteMetricsReporter metrics,
            Function<ShuffleHandle, ShuffleWriter<K, V>> local) {
        return handle instanceof DovetailShuffleHandle<?, ?, ?> ours
                ? new DovetailShuffleWriter<>(
                        executor(),
                        (DovetailShuffleHandle<K, V, Object>) ours,
                        context,
                        metrics,
                        () -> local.apply(ours.local()))
                : local.apply(handle);
    }

    @SuppressWarnings("unchecked")
    <K, C> ShuffleReader<K, C> reader(
            ShuffleHandle handle,
            int startMap,
            int endMap,
            int startReducer,
            int endReducer,
            TaskContext context,
            ShuffleReadMetricsReporter metrics) {
        ReduceInput input = ReduceInput.lookUp(handle.shuffleId(), startMap, endMap, startReducer, endReducer);
        return new DovetailShuffleReader<>(
                executor(), (DovetailShuffleHandle<K, Object, C>) handle, input, context, metrics);
    }

    synchronized void unregister(int shuffleId) {
        if (driver != null && !stopped) {
            driver.unregister(shuffleId);
        }
    }

    void stop() {
        ShuffleDriver startedDriver;
        ShuffleExecutor startedExecutor;
        synchronized (this) {
            if (stopped) {
                return;
            }
            stopped = true;
            startedDriver = driver;
            startedExecutor = executor;
        }
        if (startedExecutor != null) {
            startedExecutor.close();
        }
        if (startedDriver != null) {
            startedDriver.close();
        }
    }

    private synchronized ShuffleDriver driver(SparkContext spark) {
        checkState(!stopped, "Spark has stopped");
        if (driver == null) {
            driver = new ShuffleDriver(spark, options);
        }
        return driver;
    }

    private synchronized ShuffleExecutor executor() {
        checkState(!stopped, "Spark has stopped");
        if (executor == null) {
            executor = new ShuffleExecutor(SparkEnv.get(), conf, options);
        }
        return executor;
    }
}
