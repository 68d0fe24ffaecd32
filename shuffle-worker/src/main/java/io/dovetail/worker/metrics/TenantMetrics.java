package io.dovetail.worker.metrics;

import static io.dovetail.worker.metrics.Snapshots.count;
import static io.dovetail.worker.metrics.Snapshots.counter;
import static io.dovetail.worker.metrics.Snapshots.gauge;
import static io.dovetail.worker.metrics.Snapshots.point;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.dovetail.api.auth.Principal;
import io.dovetail.worker.server.Meters;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.store.Quotas;
import io.dovetail.worker.store.Shortage;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.Locale;
import java.util.Set;

/** This worker's figures for each tenant. They add up to the worker's own. Safe for all threads. */
record TenantMetrics(WorkerContext context) implements MultiCollector {
    /** The label of data that was written without a key. Prometheus would drop an empty one. */
    private static final String NO_TENANT = "_none";

    @Override
    public MetricSnapshots collect() {
        Meters meters = context.meters();
        // Prometheus misses a counter's first increase unless it has seen the counter at 0.
        Set<String> names = context.keys().isEnabled() ? context.keys().names() : Set.of("");
        if (names.size() < Meters.MAX_TENANTS) {
            names.stream().filter(name -> new Principal(name).mayChange()).forEach(meters::register);
        }
        ListMultimap<String, EpochCatalog> epochs =
                Multimaps.index(context.store().epochs(), epoch -> meters.register(epoch.owner()));
        Quotas quotas = context.store().quotas();

        GaugeSnapshot.Builder stored = gauge("tenant_stored_bytes", "Bytes of the tenant's partitions held now.");
        GaugeSnapshot.Builder jobs = gauge("tenant_jobs", "The tenant's jobs that have a lease here.");
        GaugeSnapshot.Builder quota = gauge("tenant_quota_bytes", "The tenant's quota here, if it has one.");
        GaugeSnapshot.Builder used = gauge("tenant_quota_used_bytes", "Stored bytes that count towards that quota.");
        CounterSnapshot.Builder written = counter("tenant_written_bytes", "Bytes received, after compression.");
        CounterSnapshot.Builder read = counter("tenant_read_bytes", "Bytes sent, after compression.");
        CounterSnapshot.Builder refusals =
                counter("tenant_refusals", "Requests refused for lack of quota, space or memory.");
        meters.byTenant().forEach((name, meter) -> {
            Labels tenant = Labels.of("tenant", name.isEmpty() ? NO_TENANT : name);
            stored.dataPoint(point(
                    epochs.get(name).stream()
                            .mapToLong(EpochCatalog::storedBytes)
                            .sum(),
                    tenant));
            jobs.dataPoint(point(PartitionStore.countJobs(epochs.get(name)), tenant));
            written.dataPoint(count(meter.bytesWritten(), tenant));
            read.dataPoint(count(meter.bytesRead(), tenant));
            for (Shortage shortage : Shortage.values()) {
                refusals.dataPoint(count(
                        meter.refusals(shortage),
                        tenant.add("reason", shortage.name().toLowerCase(Locale.ROOT))));
            }
            long limit = quotas.limitsOf(name).tenant().bytes();
            if (limit != Quotas.UNLIMITED && !name.equals(Meters.OTHERS)) {
                quota.dataPoint(point(limit, tenant));
                used.dataPoint(point(quotas.writtenBytesOf(name), tenant));
            }
        });
        return MetricSnapshots.of(
                stored.build(),
                jobs.build(),
                quota.build(),
                used.build(),
                written.build(),
                read.build(),
                refusals.build());
    }
}
