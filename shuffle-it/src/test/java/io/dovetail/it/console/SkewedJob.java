package io.dovetail.it.console;

import java.nio.file.Path;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;

/** A real job whose first exchange has one hot subpartition among 10,000, and whose second is even. */
final class SkewedJob implements AutoCloseable {
    static final String NAME = "Nightly orders by customer";
    static final int SUBPARTITIONS = 10_000;
    static final int HOT = 4711;

    private static final int RECORDS = 200_000;

    /** The last stage waits for this. Tasks run in this JVM, and only a static field is shared with them. */
    private static volatile CompletableFuture<Void> mayEnd = new CompletableFuture<>();

    private final JobClient client;
    private final CompletableFuture<?> ended;

    SkewedJob(Service context, Path directory) throws Exception {
        mayEnd = new CompletableFuture<>();
        Configuration settings = Configuration.fromMap(Map.of(
                "shuffle-service-factory.class", "io.dovetail.flink.DovetailShuffleServiceFactory",
                "execution.job-status-changed-listeners", "io.dovetail.flink.DovetailJobListenerFactory",
                "dovetail.workers", context.addresses(),
                "execution.runtime-mode", "BATCH",
                "taskmanager.numberOfTaskSlots", "2",
                "execution.batch.adaptive.auto-parallelism.max-parallelism", "2",
                "execution.batch.job-recovery.enabled", "true",
                "execution.batch.job-recovery.snapshot.min-pause", "0 ms",
                "high-availability.storageDir", directory.toUri().toString()));
        StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(settings);
        // Where Flink chooses the parallelism, there is a subpartition for each of the most tasks allowed.
        flink.setParallelism(-1);
        Partitioner<Integer> byKey = (key, subpartitions) -> key % subpartitions;
        flink.fromSequence(1, RECORDS)
                .setParallelism(4)
                .map(SkewedJob::order, Types.TUPLE(Types.INT, Types.STRING))
                .setParallelism(4)
                .partitionCustom(byKey, order -> order.f0)
                .map(order -> order.f1)
                .setMaxParallelism(SUBPARTITIONS)
                .rebalance()
                .filter(text -> mayEnd.thenApply(ignored -> false).get())
                .setParallelism(8)
                .sinkTo(new DiscardingSink<>())
                .setParallelism(8);
        client = flink.executeAsync(NAME);
        ended = client.getJobExecutionResult();
    }

    private static Tuple2<Integer, String> order(long number) {
        SplittableRandom random = new SplittableRandom(number);
        int customer = number % 25 == 0 ? HOT : random.nextInt(SUBPARTITIONS);
        return Tuple2.of(customer, Long.toHexString(random.nextLong()).repeat(12));
    }

    String id() {
        return client.getJobID().toHexString();
    }

    /** Lets the job finish. Its cluster goes with it. */
    void finish() {
        mayEnd.complete(null);
        ended.join();
    }

    @Override
    public void close() {
        if (!ended.isDone()) {
            client.cancel();
        }
        ended.exceptionally(failure -> null).join();
    }
}
