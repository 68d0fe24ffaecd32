package io.dovetail.worker.metrics;

import io.dovetail.api.Ids;
import io.dovetail.api.auth.Principal;
import io.dovetail.api.history.WorkerInfo.DiskInfo;
import io.dovetail.api.wire.WorkerState;
import io.dovetail.worker.common.BuildInfo;
import io.dovetail.worker.common.WorkerStats;
import io.dovetail.worker.lifecycle.DrainStatus;
import io.dovetail.worker.lifecycle.WorkerLifecycle;
import io.dovetail.worker.server.WorkerContext;
import io.dovetail.worker.store.EpochCatalog;
import io.dovetail.worker.store.PartitionStore;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.Set;
import java.util.function.ToLongFunction;

/**
 * Reads one worker's own figures when they are asked for, so that a sum over workers counts nothing twice. No label
 * names a job: the number of series depends on the disks alone.
 */
final class WorkerMetrics implements MultiCollector {
    private final WorkerContext context;
    private final PartitionStore store;
    private final WorkerLifecycle lifecycle;
    private final String version = BuildInfo.version();

    WorkerMetrics(WorkerContext context, WorkerLifecycle lifecycle) {
        this.lifecycle = lifecycle;
        this.context = context;
        this.store = context.store();
    }

    @Override
    public MetricSnapshots collect() {
        WorkerStats stats = context.stats();
        DrainStatus drain = lifecycle.drainStatus();
        return MetricSnapshots.of(
                GaugeSnapshot.builder()
                        .name("dovetail_worker_info")
                        .help("Always 1. Its labels give the version and the id in the worker's folder.")
                        .dataPoint(point(1, Labels.of("version", version, "worker_id", Ids.format(context.workerId()))))
                        .build(),
                gauge(
                        "accepting",
                        "1 if the worker takes new partitions, else 0.",
                        isClear(store.disks().unavailableReason())),
                gauge("draining", "1 while the worker drains, else 0.", drain.state() == WorkerState.DRAINING ? 1 : 0),
                gauge("drained", "1 once it is drained, else 0.", drain.state() == WorkerState.DRAINED ? 1 : 0),
                gauge(
                        "drain_blocked",
                        "1 while some data cannot move, else 0.",
                        drain.blockedSince().isPresent() ? 1 : 0),
                gauge(
                        "drain_left_bytes",
                        "Bytes of partitions that a drain has yet to copy.",
                        drain.left().bytes()),
                counter("written_bytes", "Bytes received, after compression.", stats.bytesWritten()),
                counter("read_bytes", "Bytes sent, after compression.", stats.bytesRead()),
                gauge("stored_bytes", "Bytes of partitions held now.", stats.storedBytes()),
                gauge(
                        "unclaimed_bytes",
                        "Stored bytes whose JobManager has stopped renewing the lease.",
                        unclaimedBytes()),
                gauge("partitions", "Partitions held now, committed or not.", stats.partitions()),
                gauge(
                        "leases",
                        "Registrations of jobs that have a lease here.",
                        store.epochs().size()),
                gauge(
                        "connections",
                        "Connections to the data port.",
                        context.admission().connections()),
                gauge(
                        "max_connections",
                        "How many authenticated ones it takes.",
                        context.admission().limits().connections()),
                gauge(
                        "client_heap_bytes",
                        "Heap held for clients' messages and streams.",
                        context.admission().heldBytes()),
                counter(
                        "limit_refusals",
                        "Requests refused and connections closed at a limit on clients.",
                        context.admission().refusals()),
                gauge("open_streams", "Writes and reads in progress.", stats.openStreams()),
                gauge("open_files", "Data and index files that are open.", stats.openFiles()),
                gauge(
                        "buffered_bytes",
                        "Memory reserved for data on its way to or from a disk.",
                        stats.bufferedBytes()),
                counter(
                        "disk_reads",
                        "Reads asked of the disks, whether or not the page cache met them.",
                        stats.diskReads()),
                counter("damaged_partitions", "Copies dropped as damaged.", store.damagedPartitions()),
                counter("expired_partitions", "Partitions deleted because a lease ran out.", store.expiredPartitions()),
                perDisk("capacity_bytes", "The size of the folder's file system.", DiskInfo::capacityBytes),
                perDisk("free_bytes", "Free space beyond the worker's reserve.", DiskInfo::freeBytes),
                perDisk(
                        "accepting",
                        "1 if the disk takes new partitions, else 0.",
                        disk -> isClear(disk.unavailableReason())));
    }

    private long unclaimedBytes() {
        Set<Long> unclaimed = Set.copyOf(store.unclaimed(Principal.ADMIN));
        return store.epochs().stream()
                .filter(epoch -> unclaimed.contains(epoch.id()))
                .mapToLong(EpochCatalog::storedBytes)
                .sum();
    }

    private static long isClear(String unavailableReason) {
        return unavailableReason.isEmpty() ? 1 : 0;
    }

    private MetricSnapshot perDisk(String name, String help, ToLongFunction<DiskInfo> figure) {
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name("dovetail_disk_" + name).help(help);
        for (DiskInfo disk : store.disks().describe()) {
            gauge.dataPoint(point(figure.applyAsLong(disk), Labels.of("dir", disk.path())));
        }
        return gauge.build();
    }

    private static MetricSnapshot gauge(String name, String help, long value) {
        return GaugeSnapshot.builder()
                .name("dovetail_" + name)
                .help(help)
                .dataPoint(point(value, Labels.EMPTY))
                .build();
    }

    private static GaugeDataPointSnapshot point(long value, Labels labels) {
        return GaugeDataPointSnapshot.builder()
                .value((double) value)
                .labels(labels)
                .build();
    }

    private static MetricSnapshot counter(String name, String help, long value) {
        return CounterSnapshot.builder()
                .name("dovetail_" + name)
                .help(help)
                .dataPoint(
                        CounterDataPointSnapshot.builder().value((double) value).build())
                .build();
    }
}
