package io.dovetail.master.core.placement;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.client.FallbackWorkers;
import io.dovetail.api.client.JobDescriptor;
import io.dovetail.master.core.model.JobSettings;
import io.dovetail.master.core.registry.RegisteredWorker;
import io.dovetail.master.core.registry.WorkerRegistry;
import io.dovetail.master.core.tracking.ReplicaTracker;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Makes what the descriptors of an epoch say of their job. Each producer gets a copy of that, so it names a dozen
 * workers at most. Partitions take the dozens in turn, so the writers of a failed worker spread over all others.
 */
public final class JobDescriptorFactory {
    private static final int MAX_WORKERS = 12;

    private final WorkerRegistry registry;
    private final JobSettings settings;
    private final ReplicaTracker tracker;
    private List<JobDescriptor> descriptors = List.of();
    private long workerListVersion = -1;
    private long discoveryVersion = -1;

    public JobDescriptorFactory(WorkerRegistry registry, JobSettings settings, ReplicaTracker tracker) {
        this.registry = registry;
        this.settings = settings;
        this.tracker = tracker;
    }

    /** Returns the same object for as long as it is true, since Flink serializes an object once for each consumer. */
    public JobDescriptor of(int partition, Set<RegisteredWorker> active) {
        if (workerListVersion != tracker.workerTracker().workerList().version()
                || discoveryVersion != registry.discovery().version()) {
            workerListVersion = tracker.workerTracker().workerList().version();
            discoveryVersion = registry.discovery().version();
            rebuild(active.stream().map(worker -> worker.endpoint()).toList());
        }
        return descriptors.get(partition % descriptors.size());
    }

    private void rebuild(List<Endpoint> workers) {
        List<WorkerAddress> seeds = listedAddresses();
        List<JobDescriptor> rebuilt = new ArrayList<>();
        do {
            // The last dozen overlaps the one before it, so that it is no smaller.
            int end = Math.min(workers.size(), (rebuilt.size() + 1) * MAX_WORKERS);
            JobDescriptor job = settings.descriptor(
                    tracker.epoch(), List.copyOf(workers.subList(Math.max(0, end - MAX_WORKERS), end)), seeds);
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

    /** Of a long list, only the names that lead to the reserves. */
    private List<WorkerAddress> listedAddresses() {
        Set<Endpoint> listed = registry.discovery().addresses();
        if (registry.discovery().names().size() <= FallbackWorkers.FOR_TASKS) {
            return registry.discovery().names();
        }
        Stream<WorkerAddress> fallbackWorkers =
                FallbackWorkers.of(tracker.epoch(), listed, FallbackWorkers.FOR_TASKS).stream()
                        .map(address -> new WorkerAddress(address.name(), address.port()));
        return Stream.concat(
                        fallbackWorkers,
                        listed.size() < FallbackWorkers.FOR_TASKS
                                ? registry.discovery().names().stream()
                                : Stream.empty())
                .distinct()
                .limit(FallbackWorkers.FOR_TASKS)
                .toList();
    }
}
