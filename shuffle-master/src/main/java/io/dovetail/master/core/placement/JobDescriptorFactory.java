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

    private final WorkerRegistry fleet;
    private final JobSettings policy;
    private final ReplicaTracker ledger;
    private List<JobDescriptor> views = List.of();
    private long rosterVersion = -1;
    private long listVersion = -1;

    public JobDescriptorFactory(WorkerRegistry fleet, JobSettings policy, ReplicaTracker ledger) {
        this.fleet = fleet;
        this.policy = policy;
        this.ledger = ledger;
    }

    /** Returns the same object for as long as it is true, since Flink serializes an object once for each consumer. */
    public JobDescriptor of(int partition, Set<RegisteredWorker> active) {
        if (rosterVersion != ledger.whereabouts().roster().version()
                || listVersion != fleet.list().version()) {
            rosterVersion = ledger.whereabouts().roster().version();
            listVersion = fleet.list().version();
            rebuild(active.stream().map(worker -> worker.endpoint()).toList());
        }
        return views.get(partition % views.size());
    }

    private void rebuild(List<Endpoint> workers) {
        List<WorkerAddress> seeds = seeds();
        List<JobDescriptor> rebuilt = new ArrayList<>();
        do {
            // The last dozen overlaps the one before it, so that it is no smaller.
            int end = Math.min(workers.size(), (rebuilt.size() + 1) * MAX_WORKERS);
            JobDescriptor view = policy.view(
                    ledger.epoch(), List.copyOf(workers.subList(Math.max(0, end - MAX_WORKERS), end)), seeds);
            rebuilt.add(views.stream()
                    .filter(old -> old.equals(view) && zones(old).equals(zones(view)))
                    .findAny()
                    .orElse(view));
        } while (rebuilt.size() * MAX_WORKERS < workers.size());
        views = rebuilt;
    }

    private static List<String> zones(JobDescriptor view) {
        return view.roster().stream().map(Endpoint::zone).toList();
    }

    /** Of a long list, only the names that lead to the reserves. */
    private List<WorkerAddress> seeds() {
        Set<Endpoint> listed = fleet.list().addresses();
        if (fleet.list().names().size() <= FallbackWorkers.FOR_TASKS) {
            return fleet.list().names();
        }
        Stream<WorkerAddress> reserves = FallbackWorkers.of(ledger.epoch(), listed, FallbackWorkers.FOR_TASKS).stream()
                .map(address -> new WorkerAddress(address.name(), address.port()));
        return Stream.concat(
                        reserves,
                        listed.size() < FallbackWorkers.FOR_TASKS ? fleet.list().names().stream() : Stream.empty())
                .distinct()
                .limit(FallbackWorkers.FOR_TASKS)
                .toList();
    }
}
