package io.dovetail.testing.internal;

import io.dovetail.testing.FlinkJob;
import io.dovetail.testing.ProcessCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * One run of a SQL join, seen from outside. Each fact has one key, so the join's consumers must receive every fact
 * once. {@link JoinPipeline} is the part that runs in Flink.
 *
 * @param facts the large side and the consumers
 * @param keys the small side, which has one producer and no consumers of its own
 */
record SelfCheckingJoin(SelfCheckingJob facts, SelfCheckingJob keys) {
    static final String FACTS = "facts";
    static final Shape KEYS = Shape.of(1, -1, 1_000);

    /** Flink decides the parallelism of the join, as it does by default. */
    static SelfCheckingJoin of(Path parentFolder, int producers, long recordsEach) {
        return new SelfCheckingJoin(
                new SelfCheckingJob(parentFolder, Shape.of(producers, -1, recordsEach)),
                new SelfCheckingJob(parentFolder, KEYS));
    }

    FlinkJob submitTo(ProcessCluster cluster) {
        List<String> arguments = new ArrayList<>(List.of(
                facts.jobFiles().folder().getPath(), keys.jobFiles().folder().getPath()));
        arguments.addAll(facts.shape().toArguments());
        return cluster.submit(JoinPipeline.Main.class, Map.of(), arguments);
    }
}
