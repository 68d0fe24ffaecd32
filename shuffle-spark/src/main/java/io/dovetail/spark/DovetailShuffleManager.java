package io.dovetail.spark;

import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.ShuffleHandle;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.shuffle.sort.SortShuffleManager;

/**
 * Name this class in {@code spark.shuffle.manager}. It extends Spark's own manager, because Spark SQL otherwise copies
 * every row, and for the shuffles that stay on the executors.
 *
 * <p>It is compiled for Java 8, so that an older Java can load it and be told what Dovetail needs.
 */
public final class DovetailShuffleManager extends SortShuffleManager {
    private static final double JAVA_17_CLASS_FORMAT = 61;

    private final ShuffleRouting routing;

    public DovetailShuffleManager(SparkConf conf, boolean isDriver) {
        super(conf);
        checkJava();
        routing = new ShuffleRouting(conf, isDriver);
    }

    private static void checkJava() {
        if (Double.parseDouble(System.getProperty("java.class.version")) < JAVA_17_CLASS_FORMAT) {
            throw new IllegalStateException("Dovetail needs Java 17 or later, and this Spark process runs on Java "
                    + System.getProperty("java.version") + " from " + System.getProperty("java.home")
                    + ". Use a Spark image with java17 in its tag, or set JAVA_HOME for the driver and the executors.");
        }
    }

    @Override
    public <K, V, C> ShuffleHandle registerShuffle(int shuffleId, ShuffleDependency<K, V, C> dependency) {
        return routing.register(dependency, super.registerShuffle(shuffleId, dependency));
    }

    @Override
    public <K, V> ShuffleWriter<K, V> getWriter(
            ShuffleHandle handle, long mapId, TaskContext context, ShuffleWriteMetricsReporter metrics) {
        return routing.writer(handle, context, metrics, local -> super.getWriter(local, mapId, context, metrics));
    }

    @Override
    public <K, C> ShuffleReader<K, C> getReader(
            ShuffleHandle handle,
            int startMap,
            int endMap,
            int startReducer,
            int endReducer,
            TaskContext context,
            ShuffleReadMetricsReporter metrics) {
        return routing.usesWorkers(handle)
                ? routing.reader(handle, startMap, endMap, startReducer, endReducer, context, metrics)
                : super.getReader(handle, startMap, endMap, startReducer, endReducer, context, metrics);
    }

    @Override
    public boolean unregisterShuffle(int shuffleId) {
        routing.unregister(shuffleId);
        return super.unregisterShuffle(shuffleId);
    }

    @Override
    public void stop() {
        try {
            routing.stop();
        } finally {
            super.stop();
        }
    }
}
