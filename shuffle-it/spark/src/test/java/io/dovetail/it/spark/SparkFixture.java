package io.dovetail.it.spark;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.MapStatus;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Closes a test's application, and then whatever else it has opened, the last thing first. */
abstract class SparkFixture {
    @TempDir
    Path folder;

    private final Deque<AutoCloseable> open = new ArrayDeque<>();

    <T extends AutoCloseable> T closeAfterTest(T resource) {
        open.push(resource);
        return resource;
    }

    /** Runs in this JVM unless the settings name a master. A task gets one attempt then. */
    JavaSparkContext start(SparkConf conf) {
        return closeAfterTest(new JavaSparkContext(conf.setIfMissing("spark.master", "local[2]")));
    }

    static List<Integer> numbers(int count) {
        return IntStream.range(0, count).boxed().toList();
    }

    static List<MapStatus> statusesOf(JavaSparkContext spark, int shuffleId) {
        return Arrays.asList(((MapOutputTrackerMaster) spark.env().mapOutputTracker())
                .shuffleStatuses()
                .apply(shuffleId)
                .mapStatuses()
                .clone());
    }

    @AfterEach
    void closeAll() throws Exception {
        while (!open.isEmpty()) {
            open.pop().close();
        }
    }
}
