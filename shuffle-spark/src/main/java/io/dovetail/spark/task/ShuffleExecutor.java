package io.dovetail.spark.task;

import com.google.common.primitives.Longs;
import io.dovetail.api.Engine;
import io.dovetail.api.block.CodecThreads;
import io.dovetail.api.client.ShuffleClientPool;
import io.dovetail.spark.config.SparkOptions;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;

/** What the tasks of one executor share. Thread-safe. */
public final class ShuffleExecutor implements AutoCloseable {
    /** Frames in flight are direct memory, which has to fit into an executor's overhead of at least 384 MB. */
    private static final long FRAME_BYTES_PER_TASK = 8 << 20;

    private static final long MIN_FRAME_BYTES = 32 << 20;
    private static final long MAX_FRAME_BYTES = 128 << 20;

    final SparkEnv env;
    final DriverClient driver;
    final ShuffleClientPool clients;
    final CodecThreads codecThreads = CodecThreads.ofThisProcess();
    final boolean mayFallBack;

    /** Up to this many reducers, Spark itself keeps a stream open for each. */
    final int maxOpenStreams;

    public ShuffleExecutor(SparkEnv env, SparkConf conf, SparkOptions options) {
        this.env = env;
        int cores = conf.getInt("spark.executor.cores", Runtime.getRuntime().availableProcessors());
        long memory = Longs.constrainToRange(cores * FRAME_BYTES_PER_TASK, MIN_FRAME_BYTES, MAX_FRAME_BYTES);
        clients = new ShuffleClientPool(
                        memory,
                        cores,
                        options.zone(),
                        options.openTls(),
                        options.credentials().credentials())
                .forEngine(Engine.SPARK);
        driver = new DriverClient(env);
        mayFallBack = options.job().fallback();
        maxOpenStreams = conf.getInt("spark.shuffle.sort.bypassMergeThreshold", 200);
    }

    /** Deletes nothing. */
    @Override
    public void close() {
        clients.close();
        codecThreads.close();
    }
}
