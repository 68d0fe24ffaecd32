package io.dovetail.master.core.placement;

import static io.dovetail.api.client.FallbackWorkers.FOR_TASKS;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.client.FallbackWorkers;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerDiscovery;
import io.dovetail.master.core.tracking.ReplicaTracker;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Builds the {@link JobDescriptor} that the partitions of an epoch share. Each producer receives it, so it lists at
 * most 12 workers. In a larger job, partitions rotate through several descriptors, so the writers of a failed worker
 * spread over all other workers. For the loop only.
 */
public final class JobDescriptorFactory {
    private static final int MAX_WORKERS = 12;

    private final WorkerDiscovery discovery;
    private final ReplicaTracker tracker;
    private List<JobDescriptor> descriptors = List.of();
    private long workerListVersion = -1;
    private long discoveryVersion = -1;

    public JobDescriptorFactory(ReplicaTracker tracker) {
        this.discovery = tracker.registry.discovery;
        this.tracker = tracker;
    }

    /** Returns the same object while it is up to date, since Flink serializes an object once per consumer. */
    public JobDescriptor of(int partition, Set<RegisteredWorker> active) {
        if (workerListVersion != tracker.workerList().version() || discoveryVersion != discovery.version()) {
            workerListVersion = tracker.workerList().version();
            discoveryVersion = discovery.version();
            rebuild(RegisteredWorker.endpoints(active));
        }
        return descriptors.get(partition % descriptors.size());
    }

    private void rebuild(List<Endpoint> workers) {
        List<WorkerAddress> seeds = listedAddresses();
        List<JobDescriptor> rebuilt = new ArrayList<>();
        do {
            // The last group overlaps the one before it, so that it is no smaller.
            int end = Math.min(workers.size(), (rebuilt.size() + 1) * MAX_WORKERS);
            List<Endpoint> group = List.copyOf(workers.subList(Math.max(0, end - MAX_WORKERS), end));
            JobDescriptor job = tracker.settings.descriptor(tracker.epoch, group, seeds);
            rebuilt.add(descriptors.stream()
                    .filter(old -> old.equals(job) && zones(old).equals(zones(job)))
                    .findAny()
                    .orElse(job));
        } while (rebuilt.size() * MAX_WORKERS < workers.size());
        descriptors = rebuilt;
    }

    private static List<String> zones(JobDescriptor job) {
        return job.workers().stream().map(Endpoint::zone).toList();
    }

    /** Returns {@code dovetail.workers}, or of a long list only the names that lead to the fallback workers. */
    private List<WorkerAddress> listedAddresses() {
        Set<Endpoint> listed = discovery.addresses();
        if (discovery.names.size() <= FOR_TASKS) {
            return discovery.names;
        }
        Stream<WorkerAddress> fallbackWorkers = FallbackWorkers.of(tracker.epoch, listed, FOR_TASKS).stream()
                .map(address -> new WorkerAddress(address.name(), address.port()));
        Stream<WorkerAddress> padding = listed.size() < FOR_TASKS ? discovery.names.stream() : Stream.empty();
        Stream<WorkerAddress> addresses = Stream.concat(fallbackWorkers, padding);
        return addresses.distinct().limit(FOR_TASKS).toList();
    }
}
