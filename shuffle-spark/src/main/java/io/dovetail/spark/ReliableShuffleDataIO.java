package io.dovetail.spark;

import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.api.ShuffleDriverComponents;
import org.apache.spark.shuffle.sort.io.LocalDiskShuffleDataIO;
import org.apache.spark.shuffle.sort.io.LocalDiskShuffleDriverComponents;

/**
 * Tells Spark that map outputs outlive their executors. {@link DovetailShuffleManager} names this class in {@code
 * spark.shuffle.sort.io.plugin.class}, so users need not.
 */
public final class ReliableShuffleDataIO extends LocalDiskShuffleDataIO {
    public ReliableShuffleDataIO(SparkConf conf) {
        super(conf);
    }

    @Override
    public ShuffleDriverComponents driver() {
        return new LocalDiskShuffleDriverComponents() {
            @Override
            public boolean supportsReliableStorage() {
                return true;
            }
        };
    }
}
