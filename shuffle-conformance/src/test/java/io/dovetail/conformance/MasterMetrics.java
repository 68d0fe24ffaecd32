package io.dovetail.conformance;

import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.JobID;
import org.apache.flink.metrics.Gauge;
import org.apache.flink.metrics.Metric;
import org.apache.flink.metrics.MetricConfig;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.metrics.reporter.MetricReporter;
import org.apache.flink.metrics.reporter.MetricReporterFactory;

/** A reporter that keeps the shuffle master's gauges, also beyond their job's end. */
public final class MasterMetrics implements MetricReporterFactory, MetricReporter {
    private static final Map<String, Gauge<?>> GAUGES = new ConcurrentHashMap<>();

    static long get(JobID job, String name) {
        return ((Number) GAUGES.get(job + name).getValue()).longValue();
    }

    @Override
    public MetricReporter createMetricReporter(Properties properties) {
        return this;
    }

    @Override
    public void notifyOfAddedMetric(Metric metric, String name, MetricGroup group) {
        if (metric instanceof Gauge<?> gauge && group.getMetricIdentifier(name).endsWith("Shuffle.Dovetail." + name)) {
            GAUGES.put(group.getAllVariables().get("<job_id>") + name, gauge);
        }
    }

    @Override
    public void notifyOfRemovedMetric(Metric metric, String name, MetricGroup group) {}

    @Override
    public void open(MetricConfig config) {}

    @Override
    public void close() {}
}
