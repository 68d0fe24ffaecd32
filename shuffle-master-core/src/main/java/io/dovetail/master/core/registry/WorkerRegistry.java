package io.dovetail.master.core.registry;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.net.Loop;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The workers that a master is in touch with: those that hold a lease of its jobs, and those that a job's
 * {@link MonitoredWorkers} names. In a small service that is all of them.
 */
public final class WorkerRegistry {
    /** Longer than the answer to a sync may take, during which a new worker does not count as reachable yet. */
    private static final long REMEMBER_MILLIS = 30_000;

    private static final long FORGET_MILLIS = 500;

    /** Told of what the workers say. */
    public interface Listener {
        void onUnclaimed(RegisteredWorker worker, long epoch);

        void onOverflow(RegisteredWorker worker, Overflow overflow);

        void onProgress();
    }

    private final ShuffleClient client;
    private final Listener listener;
    private final WorkerDiscovery discovery;
    private final Map<Endpoint, WorkerHeartbeater> heartbeaters = new LinkedHashMap<>();
    private final Map<Long, RegisteredWorker> workers = new LinkedHashMap<>();
    private final TickClock clock = new TickClock();
    private boolean stopped;

    public WorkerRegistry(ShuffleClient client, List<WorkerAddress> addresses, Listener listener) {
        this.client = client;
        this.listener = listener;
        this.discovery = new WorkerDiscovery(clock, client.network(), addresses);
    }

    public TickClock clock() {
        return clock;
    }

    public long now() {
        return clock.now();
    }

    Loop loop() {
        return client.loop();
    }

    /** How much later than its return this worker may be found, if it comes back at another address. */
    public long nameCacheMillis(RegisteredWorker worker) {
        return client.nameCacheMillis(List.of(worker.reachedAt));
    }

    public WorkerDiscovery discovery() {
        return discovery;
    }

    public void tick(long millis) {
        clock.advance(millis);
        discovery.resolveIfDue();
        if (now() % FORGET_MILLIS == 0) {
            // Before the syncs, since an address that is being asked is kept.
            forgetUnused();
        }
        smallService().forEach(address -> heartbeaterAt(address).setPrimary());
        heartbeaters.values().forEach(WorkerHeartbeater::heartbeatIfDue);
    }

    /** Addresses that are kept in touch even without a job, so that the log shows a wrong one at once. */
    private Set<Endpoint> smallService() {
        return discovery.hasTriedAll() && discovery.addresses().size() <= MonitoredWorkers.MIN_WIDTH
                ? discovery.addresses()
                : Set.of();
    }

    public Collection<RegisteredWorker> workers() {
        return workers.values();
    }

    public @Nullable RegisteredWorker find(long id) {
        return workers.get(id);
    }

    /** Also makes the master look for the worker at this address, if it knows of no other. */
    public RegisteredWorker register(long id, Endpoint endpoint) {
        RegisteredWorker worker = workers.computeIfAbsent(id, key -> new RegisteredWorker(id, endpoint, now()));
        heartbeaterAt(worker.reachedAt);
        return worker;
    }

    /** Whether the operator's list leads to this worker. */
    public boolean isListed(RegisteredWorker worker) {
        return discovery.addresses().contains(worker.reachedAt)
                || worker.heartbeaters.stream()
                        .anyMatch(heartbeater -> discovery.addresses().contains(heartbeater.endpoint()));
    }

    void onUnclaimed(RegisteredWorker worker, List<Long> epochs) {
        epochs.forEach(epoch -> listener.onUnclaimed(worker, epoch));
    }

    void onOverflow(RegisteredWorker worker, Overflow overflow) {
        listener.onOverflow(worker, overflow);
    }

    void onProgress() {
        listener.onProgress();
    }

    public void stop() {
        stopped = true;
    }

    public boolean isStopped() {
        return stopped;
    }

    WorkerHeartbeater heartbeaterAt(Endpoint endpoint) {
        return heartbeaters.computeIfAbsent(endpoint, key -> new WorkerHeartbeater(this, client, endpoint));
    }

    /** A worker that has left the list stays known for as long as a job has a lease on it. */
    private void forgetUnused() {
        Set<Endpoint> needed = new HashSet<>(smallService());
        for (RegisteredWorker worker : workers.values()) {
            if (!worker.leaseSources.isEmpty()) {
                needed.add(worker.reachedAt);
                heartbeaterAt(worker.reachedAt).setPrimary();
            }
        }
        heartbeaters
                .values()
                .removeIf(heartbeater -> !needed.contains(heartbeater.endpoint()) && heartbeater.closeIfUnused());
        workers.values()
                .removeIf(worker -> worker.leaseSources.isEmpty()
                        && !worker.isReachable()
                        && now() - worker.dueAt > REMEMBER_MILLIS);
    }
}
