package io.dovetail.master;

import io.dovetail.master.core.Gauges;
import java.lang.reflect.Field;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.jobmaster.JobMaster;
import org.apache.flink.runtime.shuffle.JobShuffleContext;
import org.apache.flink.runtime.shuffle.JobShuffleContextImpl;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The master's metrics for one job, under {@code Shuffle.Dovetail} in the job's own group, which Flink closes with the
 * JobMaster. Neither context of a shuffle master offers a metric group, so it is read from the JobMaster's private
 * field. A Flink without that field costs these metrics and a warning, and never the job.
 */
final class JobMetrics {
    private static final Logger LOG = LoggerFactory.getLogger(JobMetrics.class);

    final LongAdder placed = new LongAdder();
    final LongAdder lost = new LongAdder();

    void register(JobShuffleContext context, Supplier<Gauges> gauges) {
        groupOf(context).ifPresent(job -> {
            MetricGroup group = job.addGroup("Shuffle").addGroup("Dovetail");
            group.gauge("workersAvailable", () -> gauges.get().workersAvailable());
            group.gauge("workersInUse", () -> gauges.get().workersInUse());
            group.gauge("workersUnreachable", () -> gauges.get().workersUnreachable());
            group.gauge("partitions", () -> gauges.get().partitions());
            group.gauge("partitionsPlaced", placed::sum);
            group.gauge("partitionsLost", lost::sum);
        });
    }

    private static Optional<MetricGroup> groupOf(JobShuffleContext context) {
        try {
            if (context instanceof JobShuffleContextImpl
                    && read(JobShuffleContextImpl.class, "jobMasterGateway", context) instanceof JobMaster master) {
                return Optional.of((MetricGroup) read(JobMaster.class, "jobManagerJobMetricGroup", master));
            }
        } catch (ReflectiveOperationException | RuntimeException e) {
            LOG.warn("Dovetail cannot reach this Flink's metric group, so its master reports no metrics.", e);
        }
        return Optional.empty();
    }

    private static Object read(Class<?> type, String name, Object owner) throws ReflectiveOperationException {
        Field field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }
}
