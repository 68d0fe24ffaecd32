package io.dovetail.spark.task;

import static java.util.Objects.requireNonNull;

import io.dovetail.spark.compat.RowChecksums;
import io.dovetail.spark.compat.SparkAdapter;
import io.dovetail.spark.rpc.DovetailShuffleHandle;
import io.dovetail.spark.rpc.DriverMessages.Placement;
import io.dovetail.spark.rpc.MapAttempt;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.spark.Partitioner;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.shuffle.ShuffleWriteMetricsReporter;
import org.apache.spark.shuffle.ShuffleWriter;
import org.apache.spark.util.collection.ExternalSorter;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/** Writes the output of one map attempt as one partition, or with Spark's own writer after a fallback. */
public final class DovetailShuffleWriter<K, V> extends ShuffleWriter<K, V> {
    /** Its reducers are not known in advance, since adaptive execution joins and splits them. */
    private static final String SQL_SERIALIZER = "org.apache.spark.sql.execution.UnsafeRowSerializer";

    private final ShuffleExecutor executor;
    private final ShuffleDependency<K, V, Object> shuffle;
    private final MapAttempt attempt;
    private final TaskContext task;
    private final ShuffleWriteMetricsReporter metrics;
    private final Supplier<ShuffleWriter<K, V>> newLocalWriter;
    private @Nullable ShuffleWriter<K, V> local;
    private @Nullable MapOutput output;
    private @Nullable MapStatus status;
    private boolean isStopped;

    public DovetailShuffleWriter(
            ShuffleExecutor executor,
            DovetailShuffleHandle<K, V, Object> handle,
            TaskContext task,
            ShuffleWriteMetricsReporter metrics,
            Supplier<ShuffleWriter<K, V>> newLocalWriter) {
        this.executor = executor;
        this.shuffle = handle.dependency();
        this.attempt = new MapAttempt(handle.shuffleId(), task.partitionId(), task.taskAttemptId());
        this.task = task;
        this.metrics = metrics;
        this.newLocalWriter = newLocalWriter;
    }

    @Override
    public void write(Iterator<Product2<K, V>> records) throws IOException {
        CompletableFuture<Optional<Placement>> placing = executor.driver.place(attempt);
        if (executor.mayFallBack && TaskWaits.get(placing, task).isEmpty()) {
            local = newLocalWriter.get();
            local.write(records);
            return;
        }
        int reducers = shuffle.partitioner().numPartitions();
        boolean mergesEarly = !shuffle.serializer().getClass().getName().equals(SQL_SERIALIZER);
        MapOutput blocks = new MapOutput(
                executor, task, metrics, attempt, placing.thenApply(Optional::orElseThrow), reducers, mergesEarly);
        output = blocks;
        try (blocks;
                ReducerBuffers buffers = new ReducerBuffers(task.taskMemoryManager(), reducers, blocks)) {
            RowChecksums checksums = RowChecksums.of(shuffle);
            RecordWriter writer = RecordWriter.of(shuffle.serializer(), buffers);
            serialize(checksums.count(records), writer);
            writer.flush();
            writer.finish();
            buffers.spill();
            task.taskMetrics().incPeakExecutionMemory(buffers.peakBytes());
            status = blocks.commit(checksums.value());
        } finally {
            // Spark does not call stop() after an Error.
            if (status == null) {
                blocks.abort();
            }
        }
    }

    private void serialize(Iterator<Product2<K, V>> records, RecordWriter writer) throws IOException {
        Partitioner partitioner = shuffle.partitioner();
        boolean needsTooManyStreams = !shuffle.serializer().supportsRelocationOfSerializedObjects()
                && partitioner.numPartitions() > executor.maxOpenStreams;
        if (shuffle.mapSideCombine() || needsTooManyStreams) {
            serializeByReducer(records, writer);
            return;
        }
        while (records.hasNext()) {
            Product2<K, V> record = records.next();
            writer.write(partitioner.getPartition(record._1()), record._1(), record._2());
            metrics.incRecordsWritten(1);
        }
    }

    /** Spark's sorter combines and groups the objects, as it does for its own shuffle, and spills by itself. */
    private void serializeByReducer(Iterator<Product2<K, V>> records, RecordWriter writer) throws IOException {
        ExternalSorter<K, V, Object> sorter = SparkAdapter.sorter(
                task,
                shuffle.mapSideCombine() ? shuffle.aggregator() : Option.empty(),
                Option.apply(shuffle.partitioner()),
                Option.empty(),
                shuffle.serializer());
        try {
            sorter.insertAll(records);
            for (var groups = sorter.partitionedIterator(); groups.hasNext(); ) {
                var group = groups.next();
                for (var ofReducer = group._2(); ofReducer.hasNext(); ) {
                    Product2<K, Object> record = ofReducer.next();
                    writer.write((Integer) group._1(), record._1(), record._2());
                    metrics.incRecordsWritten(1);
                }
                writer.flush();
            }
            task.taskMetrics().incMemoryBytesSpilled(sorter.memoryBytesSpilled());
            task.taskMetrics().incDiskBytesSpilled(sorter.diskBytesSpilled());
            task.taskMetrics().incPeakExecutionMemory(sorter.peakMemoryUsedBytes());
        } finally {
            sorter.stop();
        }
    }

    @Override
    public Option<MapStatus> stop(boolean success) {
        if (local != null) {
            return local.stop(success);
        }
        if (!success && output != null && !isStopped) {
            output.abort();
        }
        boolean hasStatus = success && !isStopped;
        isStopped = true;
        return hasStatus ? Option.apply(requireNonNull(status, "the map's output is not committed")) : Option.empty();
    }

    @Override
    public long[] getPartitionLengths() {
        return local != null
                ? local.getPartitionLengths()
                : requireNonNull(output, "nothing is written yet").storedSizes;
    }
}
