package io.dovetail.it.spark;

import io.dovetail.testing.WorkerProcess;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.SparkConf;

/** The settings of an application that runs on the loopback address, and keeps its files in one directory. */
public final class SparkConfs {
    public static final String MANAGER = "io.dovetail.spark.DovetailShuffleManager";

    private SparkConfs() {}

    public static SparkConf withOwnShuffle(Path folder) {
        return new SparkConf(false)
                .setAppName("test")
                .set("spark.ui.enabled", "false")
                .set("spark.driver.host", "127.0.0.1")
                .set("spark.local.dir", folder.resolve("spark-local").toString())
                .set("spark.sql.warehouse.dir", folder.resolve("spark-tables").toString());
    }

    /** Sets the two keys that a user has to. */
    public static SparkConf withDovetail(Path folder, List<WorkerProcess> workers) {
        return withOwnShuffle(folder)
                .set("spark.shuffle.manager", MANAGER)
                .set(
                        "spark.dovetail.workers",
                        workers.stream().map(WorkerProcess::address).collect(Collectors.joining(",")));
    }
}
