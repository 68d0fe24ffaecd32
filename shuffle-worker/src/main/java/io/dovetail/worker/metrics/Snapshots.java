package io.dovetail.worker.metrics;

import io.dovetail.worker.server.LatencyHistogram;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Exemplars;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot.HistogramDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.util.stream.DoubleStream;

/** Builds the values of one scrape. Every name gets the prefix {@code dovetail_}. */
final class Snapshots {
    private static final String PREFIX = "dovetail_";

    private Snapshots() {}

    static MetricSnapshot gauge(String name, String help, long value) {
        return gauge(name, help).dataPoint(point(value, Labels.EMPTY)).build();
    }

    static GaugeSnapshot.Builder gauge(String name, String help) {
        return GaugeSnapshot.builder().name(PREFIX + name).help(help);
    }

    static GaugeDataPointSnapshot point(long value, Labels labels) {
        return new GaugeDataPointSnapshot((double) value, labels, null);
    }

    static MetricSnapshot counter(String name, String help, long value) {
        return counter(name, help).dataPoint(count(value, Labels.EMPTY)).build();
    }

    static CounterSnapshot.Builder counter(String name, String help) {
        return CounterSnapshot.builder().name(PREFIX + name).help(help);
    }

    static CounterDataPointSnapshot count(long value, Labels labels) {
        return new CounterDataPointSnapshot((double) value, labels, null, 0);
    }

    static MetricSnapshot histogram(String name, String help, LatencyHistogram latencies) {
        DoubleStream finite = LatencyHistogram.BOUNDS_MILLIS.stream().mapToDouble(millis -> millis / 1000.0);
        double[] bounds = DoubleStream.concat(finite, DoubleStream.of(Double.POSITIVE_INFINITY))
                .toArray();
        HistogramDataPointSnapshot point = new HistogramDataPointSnapshot(
                ClassicHistogramBuckets.of(bounds, latencies.counts()),
                latencies.sumMillis() / 1000.0,
                Labels.EMPTY,
                Exemplars.EMPTY,
                0);
        return HistogramSnapshot.builder()
                .name(PREFIX + name)
                .help(help)
                .dataPoint(point)
                .build();
    }
}
