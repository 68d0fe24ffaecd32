package io.dovetail.worker.metrics;

import static io.dovetail.worker.metrics.Snapshots.counter;
import static io.dovetail.worker.metrics.Snapshots.gauge;
import static io.dovetail.worker.metrics.Snapshots.histogram;
import static io.dovetail.worker.metrics.Snapshots.point;

import com.google.common.base.Suppliers;
import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.WorkerInfo.DiskInfo;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.common.BuildInfo;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.http.Access;
import io.dovetail.worker.http.Response;
import io.dovetail.worker.http.Route;
import io.dovetail.worker.lifecycle.DrainStatus;
import io.dovetail.worker.lifecycle.WorkerLifecycle;
import io.dovetail.worker.membership.PeerRegistry;
import io.dovetail.worker.server.AdmissionController;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import io.dovetail.worker.tls.ServerTls;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.instrumentation.jvm.JvmBufferPoolMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmGarbageCollectorMetrics;
import io.prometheus.metrics.instrumentation.jvm.JvmMemoryMetrics;
import io.prometheus.metrics.instrumentation.jvm.ProcessMetrics;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/**
 * Reads only this worker's figures at each scrape, so that a sum over workers counts nothing twice, except the
 * bytes in a bucket. No label names a job, so the number of series depends only on the disks, the tenants and the
 * drained workers. Safe for all threads.
 */
public record WorkerMetrics(
        WorkerContext context,
        WorkerLifecycle lifecycle,
        PeerRegistry peers,
        BooleanSupplier isQuotaFileStale,
        ServerTls tls)
        implements MultiCollector {

    private static final String VERSION = BuildInfo.version();

    /** Returns {@code GET /metrics}, which answers in Prometheus's text format. */
    public Route route() {
        // The first scrape builds the registry, since loading the JVM's management classes would slow every start.
        Supplier<PrometheusRegistry> registry = Suppliers.memoize(this::newRegistry);
        Route.Handler scrape = request -> {
            PrometheusTextFormatWriter format = PrometheusTextFormatWriter.create();
            ByteArrayOutputStream text = new ByteArrayOutputStream();
            format.write(text, registry.get().scrape());
            return Response.of(200, format.getContentType(), text.toByteArray());
        };
        return Route.get("/metrics", scrape).openTo(Access.MONITOR);
    }

    private PrometheusRegistry newRegistry() {
        PrometheusRegistry registry = new PrometheusRegistry();
        registry.register(this);
        registry.register(new TenantMetrics(context));
        context.store()
                .bucket()
                .ifPresent(bucket ->
                        registry.register(new ObjectStoreMetrics(bucket.client().stats(), bucket::info)));
        JvmMemoryMetrics.builder().register(registry);
        JvmBufferPoolMetrics.builder().register(registry);
        JvmGarbageCollectorMetrics.builder().register(registry);
        ProcessMetrics.builder().register(registry);
        return registry;
    }

    @Override
    public MetricSnapshots collect() {
        PartitionStore store = context.store();
        WorkerStats stats = context.stats();
        DrainStatus drain = lifecycle.drainStatus();
        AdmissionController clients = context.admission();
        Labels identity = Labels.of("version", VERSION, "worker_id", Ids.format(context.workerId()));
        String identityHelp = "Always 1. Its labels give the version and the id in the worker's data directory.";
        long accepting = isClear(store.disks().unavailableReason());
        long blocked = drain.blockedSince().isPresent() ? 1 : 0;
        long leftBytes = drain.left().bytes();
        long leases = store.epochs().size();
        long maxConnections = clients.limits().connections();
        long refusals = clients.refusals();
        long diskReads = stats.diskReads();
        long bufferedBytes = stats.bufferedBytes();
        long unclaimed = unclaimedBytes(store);
        ToLongFunction<DiskInfo> diskAccepting = disk -> isClear(disk.unavailableReason());
        return MetricSnapshots.of(
                gauge("worker_info", identityHelp).dataPoint(point(1, identity)).build(),
                gauge("accepting", "1 if the worker takes new partitions, else 0.", accepting),
                gauge("draining", "1 while the worker drains, else 0.", drain.state() == WorkerState.DRAINING ? 1 : 0),
                gauge("drained", "1 once it is drained, else 0.", drain.state() == WorkerState.DRAINED ? 1 : 0),
                gauge("drain_blocked", "1 while some data cannot move, else 0.", blocked),
                gauge("drain_left_bytes", "Bytes of partitions that a drain has yet to copy.", leftBytes),
                counter("written_bytes", "Bytes received, after compression.", stats.bytesWritten()),
                counter("read_bytes", "Bytes sent, after compression.", stats.bytesRead()),
                gauge("stored_bytes", "Bytes of partitions on the disks now.", stats.storedBytes()),
                gauge("unclaimed_bytes", "Stored bytes whose JobManager has stopped renewing the lease.", unclaimed),
                gauge("partitions", "Partitions held now, committed or not.", stats.partitions()),
                gauge("leases", "Registrations of jobs that have a lease here.", leases),
                gauge("connections", "Connections to the data port.", clients.connections()),
                gauge("max_connections", "How many authenticated ones it takes.", maxConnections),
                gauge("client_heap_bytes", "Heap held for clients' messages and streams.", clients.heldBytes()),
                counter("limit_refusals", "Requests refused and connections closed at a limit on clients.", refusals),
                gauge("open_streams", "Writes and reads in progress.", stats.openStreams()),
                gauge("open_files", "Data and index files that are open.", stats.openFiles()),
                gauge("buffered_bytes", "Memory reserved for data on its way to or from a disk.", bufferedBytes),
                counter("disk_reads", "Reads asked of the disks, whether or not the page cache met them.", diskReads),
                counter("damaged_partitions", "Replicas dropped as damaged.", store.damagedPartitions()),
                counter("expired_partitions", "Partitions deleted because a lease ran out.", store.expiredPartitions()),
                stale("quota_file", "the quota file", isQuotaFileStale.getAsBoolean()),
                stale("keys_file", "the keys file", context.keys().isStale()),
                stale("certificate", "the certificate's or its key's file", tls.isStale()),
                histogram("commit_duration_seconds", "The time to commit a partition.", context.meters().commits),
                histogram(
                        "first_read_duration_seconds",
                        "The time until a read's first bytes.",
                        context.meters().firstReads),
                drainedPeers(),
                perDisk("failed", "1 if the disk cannot be read or written, else 0.", disk -> disk.hasFailed() ? 1 : 0),
                perDisk(
                        "capacity_bytes",
                        "The size of the directory's file system, or its limit.",
                        DiskInfo::capacityBytes),
                perDisk("free_bytes", "Free space beyond the worker's reserve.", DiskInfo::freeBytes),
                perDisk("accepting", "1 if the disk takes new partitions, else 0.", diskAccepting));
    }

    private static long unclaimedBytes(PartitionStore store) {
        Set<Long> unclaimed = Set.copyOf(store.unclaimed(Principal.ADMIN));
        return store.epochs().stream()
                .filter(epoch -> unclaimed.contains(epoch.id()))
                .mapToLong(EpochCatalog::storedBytes)
                .sum();
    }

    private static MetricSnapshot stale(String name, String file, boolean isStale) {
        return gauge(name + "_stale", "1 while " + file + " cannot be used, else 0.", isStale ? 1 : 0);
    }

    private static long isClear(String unavailableReason) {
        return unavailableReason.isEmpty() ? 1 : 0;
    }

    private MetricSnapshot perDisk(String name, String help, ToLongFunction<DiskInfo> figure) {
        GaugeSnapshot.Builder gauge = gauge("disk_" + name, help);
        for (DiskInfo disk : context.store().disks().describe()) {
            gauge.dataPoint(point(figure.applyAsLong(disk), Labels.of("dir", disk.path())));
        }
        return gauge.build();
    }

    private MetricSnapshot drainedPeers() {
        GaugeSnapshot.Builder gauge =
                gauge("peer_drained", "1 for another worker that is drained, and so may have exited.");
        DrainedPeers.reportedBy(context.workerId(), peers)
                .forEach(id -> gauge.dataPoint(point(1, Labels.of("worker_id", Ids.format(id)))));
        return gauge.build();
    }
}
