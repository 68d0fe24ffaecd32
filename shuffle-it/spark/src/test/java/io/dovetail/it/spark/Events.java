package io.dovetail.it.spark;

import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.function.ToLongFunction;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.executor.TaskMetrics;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.StageInfo;

/** Collects what Spark reports of an application's stages and tasks. */
final class Events extends SparkListener {
    private final SparkContext spark;
    private final List<StageInfo> stages = new CopyOnWriteArrayList<>();
    private final Queue<SparkListenerTaskEnd> tasks = new ConcurrentLinkedQueue<>();

    Events(JavaSparkContext spark) {
        this.spark = spark.sc();
        this.spark.addSparkListener(this);
    }

    @Override
    public void onStageSubmitted(SparkListenerStageSubmitted event) {
        stages.add(event.stageInfo());
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd event) {
        tasks.add(event);
    }

    private void catchUp() {
        try {
            spark.listenerBus().waitUntilEmpty(Workers.PATIENCE.toMillis());
        } catch (TimeoutException e) {
            throw new AssertionError(e);
        }
    }

    /** How often stages that write this shuffle were submitted with tasks. */
    long attemptsOf(ShuffleDependency<?, ?, ?> shuffle) {
        catchUp();
        return stages.stream()
                .filter(stage -> stage.numTasks() > 0 && stage.shuffleDepId().contains(shuffle.shuffleId()))
                .count();
    }

    List<SparkListenerTaskEnd> tasks() {
        catchUp();
        return List.copyOf(tasks);
    }

    List<String> failures() {
        return tasks().stream()
                .filter(task -> task.reason() instanceof TaskFailedReason)
                .map(task -> ((TaskFailedReason) task.reason()).toErrorString())
                .toList();
    }

    long sum(ToLongFunction<TaskMetrics> metric) {
        return tasks().stream()
                .map(SparkListenerTaskEnd::taskMetrics)
                .filter(Objects::nonNull)
                .mapToLong(metric)
                .sum();
    }
}
