package io.dovetail.spark.task;

import com.google.common.collect.Iterators;
import io.dovetail.spark.compat.ScalaTypes;
import io.dovetail.spark.compat.SparkAdapter;
import io.dovetail.spark.rpc.DovetailShuffleHandle;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.Aggregator;
import org.apache.spark.InterruptibleIterator;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.shuffle.BlockStoreShuffleReader;
import org.apache.spark.shuffle.ShuffleReadMetricsReporter;
import org.apache.spark.shuffle.ShuffleReader;
import org.apache.spark.shuffle.sort.SortShuffleManager;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.collection.ExternalSorter;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.Product2;
import scala.collection.Iterator;

/** Reads a range of reducers from a range of maps, and combines and sorts the records as the shuffle asks. */
public final class DovetailShuffleReader<K, C> implements ShuffleReader<K, C> {
    private final ShuffleExecutor executor;
    private final DovetailShuffleHandle<K, Object, C> handle;
    private final ShuffleDependency<K, Object, C> shuffle;
    private final ReduceInput input;
    private final TaskContext task;
    private final ShuffleReadMetricsReporter metrics;

    public DovetailShuffleReader(
            ShuffleExecutor executor,
            DovetailShuffleHandle<K, Object, C> handle,
            ReduceInput input,
            TaskContext task,
            ShuffleReadMetricsReporter metrics) {
        this.executor = executor;
        this.handle = handle;
        this.shuffle = handle.dependency();
        this.input = input;
        this.task = task;
        this.metrics = metrics;
    }

    @Override
    public Iterator<Product2<K, C>> read() {
        if (input.onWorkers().isEmpty()) {
            return input.local().isEmpty() ? ScalaTypes.toScala(Collections.emptyIterator()) : readLocal();
        }
        Iterator<Product2<K, C>> records = combine(new InterruptibleIterator<>(task, readFromWorkers()));
        if (!input.local().isEmpty()) {
            records = ScalaTypes.toScala(Iterators.concat(ScalaTypes.toJava(records), ScalaTypes.toJava(readLocal())));
            if (shuffle.aggregator().isDefined()) {
                records = cast(shuffle.aggregator().get().combineCombinersByKey(records, task));
            }
        }
        if (shuffle.keyOrdering().isDefined()) {
            ExternalSorter<K, C, C> sorter = SparkAdapter.sorter(
                    task, Option.empty(), Option.empty(), shuffle.keyOrdering(), shuffle.serializer());
            records = sorter.insertAllAndUpdateMetrics(records);
        }
        return records instanceof InterruptibleIterator ? records : new InterruptibleIterator<>(task, records);
    }

    private Iterator<Product2<Object, Object>> readFromWorkers() {
        PieceReader pieces = new PieceReader(executor, handle.job(), input, task, metrics);
        Closing closing = new Closing(pieces);
        // A task may stop reading early, as under a limit.
        task.addTaskCompletionListener(closing);
        metrics.incRemoteBlocksFetched(input.slices());
        return ScalaTypes.toScala(new RecordReader(pieces, shuffle.serializer(), metrics, () -> {
            closing.onTaskCompletion(task);
            task.taskMetrics().mergeShuffleReadMetrics();
        }));
    }

    /** Lets go of a reader that has ended, since one task may open thousands, and Spark keeps their listeners. */
    private static final class Closing implements TaskCompletionListener {
        private final AtomicReference<@Nullable PieceReader> open;

        Closing(PieceReader pieces) {
            open = new AtomicReference<>(pieces);
        }

        @Override
        public void onTaskCompletion(TaskContext ended) {
            PieceReader pieces = open.getAndSet(null);
            try {
                if (pieces != null) {
                    pieces.close();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Spark's reader returns the records combined and sorted, but only those of the maps that fell back. */
    private Iterator<Product2<K, C>> readLocal() {
        SparkEnv env = executor.env;
        boolean inBatches = SortShuffleManager.canUseBatchFetch(input.startReducer(), input.endReducer(), task);
        return new BlockStoreShuffleReader<>(
                        handle,
                        ScalaTypes.toScala(input.local().iterator()),
                        task,
                        metrics,
                        env.serializerManager(),
                        env.blockManager(),
                        env.mapOutputTracker(),
                        inBatches)
                .read();
    }

    private Iterator<Product2<K, C>> combine(Iterator<Product2<Object, Object>> records) {
        if (shuffle.aggregator().isEmpty()) {
            return cast(records);
        }
        Aggregator<K, Object, C> aggregator = shuffle.aggregator().get();
        return cast(
                shuffle.mapSideCombine()
                        ? aggregator.combineCombinersByKey(DovetailShuffleReader.<Product2<K, C>>cast(records), task)
                        : aggregator.combineValuesByKey(
                                DovetailShuffleReader.<Product2<K, Object>>cast(records), task));
    }

    @SuppressWarnings("unchecked")
    private static <T> Iterator<T> cast(Iterator<?> records) {
        return (Iterator<T>) records;
    }
}
