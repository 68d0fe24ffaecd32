package io.dovetail.worker.metrics;

import static io.dovetail.worker.metrics.Snapshots.count;
import static io.dovetail.worker.metrics.Snapshots.counter;
import static io.dovetail.worker.metrics.Snapshots.gauge;

import io.dovetail.api.history.ObjectStoreInfo;
import io.dovetail.worker.objectstore.BucketStats;
import io.dovetail.worker.objectstore.BucketStats.Request;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** The metrics of a worker that has a bucket. Safe for all threads. */
record ObjectStoreMetrics(BucketStats stats, Supplier<ObjectStoreInfo> info) implements MultiCollector {
    @Override
    public MetricSnapshots collect() {
        ObjectStoreInfo now = info.get();
        String storedHelp = "Bytes of the uploads that this worker knows. Several workers may know the same ones.";
        long failing = now.problem().isEmpty() ? 0 : 1;
        return MetricSnapshots.of(
                perKind("object_store_requests", "Requests to the bucket. Each attempt counts.", stats::requests),
                perKind("object_store_errors", "Attempts that have failed.", stats::errors),
                counter("object_store_uploaded_bytes", "Bytes sent to the bucket.", now.bytesUploaded()),
                counter("object_store_downloaded_bytes", "Bytes received from the bucket.", now.bytesDownloaded()),
                gauge("object_store_stored_bytes", storedHelp, now.totalStoredBytes()),
                gauge("object_store_failing", "1 while data cannot move to or from the bucket, else 0.", failing),
                gauge("backup_lag_bytes", "Bytes of committed partitions that await a backup.", now.backupLagBytes()),
                gauge("backup_lag_seconds", "How long the oldest partition has awaited its backup.")
                        .dataPoint(new GaugeDataPointSnapshot(now.backupLagMillis() / 1000.0, Labels.EMPTY, null))
                        .build());
    }

    private static MetricSnapshot perKind(String name, String help, ToLongFunction<Request> figure) {
        CounterSnapshot.Builder counter = counter(name, help);
        for (Request kind : Request.values()) {
            Labels labels = Labels.of("kind", kind.name().toLowerCase(Locale.ROOT));
            counter.dataPoint(count(figure.applyAsLong(kind), labels));
        }
        return counter.build();
    }
}
