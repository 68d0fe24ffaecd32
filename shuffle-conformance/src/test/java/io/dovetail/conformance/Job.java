package io.dovetail.conformance;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.StreamSupport;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.streaming.api.datastream.ConnectedStreams;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.transformations.PartitionTransformation;
import org.apache.flink.streaming.api.transformations.PhysicalTransformation;
import org.apache.flink.streaming.api.transformations.StreamExchangeMode;
import org.apache.flink.streaming.runtime.partitioner.RebalancePartitioner;

/** Builds and runs a job of {@link Producer}s and {@link Consumer}s. */
final class Job {
    /** As a parallelism: the adaptive batch scheduler decides. */
    static final int DECIDED = -1;

    private static final TypeInformation<Item> ITEM = TypeInformation.of(Item.class);

    private final MiniCluster flink;
    private final StreamExecutionEnvironment env;
    private long writtenBefore = Workers.shared().bytesWritten();
    private long limitSeconds = 60;
    private JobID id;

    Job(MiniCluster flink, Configuration configuration) {
        this.flink = flink;
        this.env = new StreamExecutionEnvironment(configuration);
    }

    StreamExecutionEnvironment env() {
        return env;
    }

    Job allowSeconds(long seconds) {
        limitSeconds = seconds;
        return this;
    }

    SingleOutputStreamOperator<Item> produce(String name, Load load) {
        return produce(name, load, Hook.NONE);
    }

    SingleOutputStreamOperator<Item> produce(String name, Load load, Hook hook) {
        var items = env.fromSequence(1, load.producers())
                .name(name)
                .setParallelism(load.producers())
                .transform(name, ITEM, new Producer(load, hook))
                .setParallelism(load.producers());
        ((PhysicalTransformation<?>) items.getTransformation()).setChainingStrategy(ChainingStrategy.ALWAYS);
        return items;
    }

    SingleOutputStreamOperator<Item> consume(String name, DataStream<Item> input, int parallelism) {
        return consume(name, input, parallelism, Hook.NONE);
    }

    SingleOutputStreamOperator<Item> consume(String name, DataStream<Item> input, int parallelism, Hook hook) {
        return inOwnTask(input.transform(name, ITEM, new Consumer(name, hook)), parallelism);
    }

    SingleOutputStreamOperator<Item> consume(String name, ConnectedStreams<Item, Item> inputs, int parallelism) {
        return inOwnTask(inputs.transform(name, ITEM, new Consumer(name, Hook.NONE)), parallelism);
    }

    /** A rebalance that is blocking or pipelined whatever the job's settings say. */
    DataStream<Item> exchange(DataStream<Item> input, StreamExchangeMode mode) {
        return new DataStream<>(
                env, new PartitionTransformation<>(input.getTransformation(), new RebalancePartitioner<>(), mode));
    }

    JobID start() throws Exception {
        writtenBefore = Workers.shared().bytesWritten();
        id = env.executeAsync().getJobID();
        return id;
    }

    void awaitTasks(ExecutionState state, int count) {
        await().pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofMinutes(1))
                .until(() -> {
                    var tasks = flink.getArchivedExecutionGraph(id).get().getAllExecutionVertices();
                    return StreamSupport.stream(tasks.spliterator(), false)
                                    .filter(task -> task.getExecutionState() == state)
                                    .count()
                            >= count;
                });
    }

    Outcome run() throws Exception {
        start();
        return finish();
    }

    Outcome finish() throws Exception {
        return finish(id);
    }

    /** Waits for success, and then for empty workers. */
    Outcome finish(JobID job) throws Exception {
        Outcome outcome = end(job);
        if (outcome.graph().getState() != JobStatus.FINISHED) {
            var failure = outcome.graph().getFailureInfo();
            throw new AssertionError("The job is " + outcome.graph().getState() + ": "
                    + (failure == null ? "" : failure.getExceptionAsString()));
        }
        return outcome;
    }

    /** Waits for any end, and then for empty workers. */
    Outcome end(JobID job) throws Exception {
        try {
            flink.requestJobResult(job).get(limitSeconds, SECONDS);
        } catch (TimeoutException e) {
            List<String> running = new ArrayList<>();
            for (var task : flink.getArchivedExecutionGraph(job).get().getAllExecutionVertices()) {
                if (!task.getExecutionState().isTerminal()) {
                    running.add(task.getTaskNameWithSubtaskIndex() + " " + task.getExecutionState());
                }
            }
            throw new AssertionError("The job has not ended: " + running, e);
        }
        Workers.shared().awaitEmpty();
        return new Outcome(
                flink.getArchivedExecutionGraph(job).get(),
                Workers.shared().bytesWritten() - writtenBefore,
                Objects.requireNonNullElse(Producer.COUNTERS.remove(job), Map.of()));
    }

    private static SingleOutputStreamOperator<Item> inOwnTask(
            SingleOutputStreamOperator<Item> operator, int parallelism) {
        return (parallelism == DECIDED ? operator : operator.setParallelism(parallelism)).startNewChain();
    }
}
