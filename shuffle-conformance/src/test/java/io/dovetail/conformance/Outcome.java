package io.dovetail.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.runtime.executiongraph.AccessExecutionVertex;
import org.apache.flink.runtime.executiongraph.ArchivedExecutionGraph;
import org.apache.flink.runtime.executiongraph.IOMetrics;
import org.apache.flink.runtime.metrics.groups.TaskIOMetricGroup;

/**
 * A job that has ended.
 *
 * @param workerBytes what the workers received while it ran
 */
record Outcome(ArchivedExecutionGraph graph, long workerBytes, Map<String, TaskIOMetricGroup> producerCounters) {

    /** The job's record on the shared workers, once that has the state that Flink gave the job. */
    JobRecord record() {
        return Workers.shared().recordOf(graph.getJobID(), graph.getState().name());
    }

    /** The reports of a consumer, in the order of its subtasks. */
    List<Consumer.Report> reports(String consumer) throws Exception {
        var accumulator = graph.getAccumulatorsSerialized().get(consumer);
        assertThat(accumulator).as("reports of %s", consumer).isNotNull();
        return ((List<?>) accumulator
                        .deserializeValue(getClass().getClassLoader())
                        .get())
                .stream()
                        .map(Consumer.Report.class::cast)
                        .sorted(Comparator.comparingInt(Consumer.Report::subtask))
                        .toList();
    }

    List<Tally> tallies(String consumer) throws Exception {
        return reports(consumer).stream().map(Consumer.Report::tally).toList();
    }

    Tally tally(String consumer) throws Exception {
        return tallies(consumer).stream().reduce(Tally.NOTHING, Tally::plus);
    }

    /** The tasks of the one vertex whose name contains the text. */
    List<AccessExecutionVertex> tasks(String vertex) {
        var matches = graph.getAllVertices().values().stream()
                .filter(v -> v.getName().contains(vertex))
                .toList();
        assertThat(matches).as("vertices named %s", vertex).hasSize(1);
        return List.of(matches.get(0).getTaskVertices());
    }

    /** For each task, the number of the attempt that counted; the first is 0. */
    List<Integer> attempts(String vertex) {
        return tasks(vertex).stream()
                .map(task -> task.getCurrentExecutionAttempt().getAttemptNumber())
                .toList();
    }

    /** For each task, the counters that the web UI shows. */
    List<IOMetrics> counters(String vertex) {
        return tasks(vertex).stream()
                .map(task -> task.getCurrentExecutionAttempt().getIOMetrics())
                .toList();
    }

    /** For each producing task with one output, the bytes per subpartition that the scheduler was given. */
    Map<String, List<Long>> reportedSizes() {
        Map<String, List<Long>> sizes = new TreeMap<>();
        producerCounters.forEach((task, counters) -> {
            var outputs = counters.createSnapshot().getResultPartitionBytes().values();
            assertThat(outputs).as("outputs of %s", task).hasSize(1);
            sizes.put(
                    task,
                    Arrays.stream(outputs.iterator().next().getSubpartitionBytes())
                            .boxed()
                            .toList());
        });
        return sizes;
    }

    /** Payloads do not compress, and framing adds less than half, so this tells one copy from none or two. */
    void assertWorkersTook(long payloadBytes) {
        assertThat(workerBytes).as("bytes that workers received").isBetween(payloadBytes, payloadBytes * 3 / 2);
    }

    void assertWorkersTookNothing() {
        assertThat(workerBytes).as("bytes that workers received").isZero();
    }
}
