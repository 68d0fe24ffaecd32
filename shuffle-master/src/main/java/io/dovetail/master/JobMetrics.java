package io.dovetail.master;

import io.dovetail.master.core.model.JobGauges;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.apache.flink.metrics.MetricGroup;

/** The master's metrics for one job, under {@code Shuffle.Dovetail} in the job's own group, which Flink closes. */
final class JobMetrics {
    final LongAdder placed = new LongAdder();
    final LongAdder lost = new LongAdder();
    final LongAdder fallbacks = new LongAdder();

    void register(MetricGroup job, Supplier<JobGauges> gauges) {
        MetricGroup group = job.addGroup("Shuffle").addGroup("Dovetail");
        group.gauge("workersAvailable", () -> gauges.get().workersAvailable());
        group.gauge("workersInUse", () -> gauges.get().workersInUse());
        group.gauge("workersUnreachable", () -> gauges.get().workersUnreachable());
        group.gauge("partitions", () -> gauges.get().partitions());
        group.gauge("partitionsPlaced", placed::sum);
        group.gauge("partitionsLost", lost::sum);
        group.gauge("resultsFallenBack", fallbacks::sum);
    }
}
