package io.dovetail.master.core.registry;

import io.dovetail.api.Endpoint;
import io.dovetail.api.WorkerAddress;
import io.dovetail.api.client.ShuffleClient;
import io.dovetail.api.wire.LeaseMessages.EpochOrigin;
import io.dovetail.api.wire.LeaseMessages.HeartbeatResponse;
import io.dovetail.api.wire.LeaseMessages.Overflow;
import io.dovetail.master.core.model.WorkerRef;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Holds the workers that get heartbeats: those with a lease, and those that a job monitors. For the loop only. */
public final class WorkerRegistry {
    /** This is longer than a heartbeat may take, during which a new worker does not count as reachable yet. */
    private static final long REMEMBER_MILLIS = 30_000;

    private static final long FORGET_MILLIS = 500;
    static final int SMALL_SERVICE = 16;

    /** For each heartbeat, {@link #onProgress} is the last call. */
    public interface Listener {
        void onUnclaimed(RegisteredWorker worker, long epoch);

        void onOverflow(RegisteredWorker worker, Overflow overflow);

        /** {@code leased} are the epochs that the response reports on. */
        void onDiagnostics(RegisteredWorker worker, List<EpochOrigin> leased, HeartbeatResponse response);

        void onProgress();
    }

    public final ShuffleClient client;
    public final WorkerDiscovery discovery;
    final Listener listener;
    private final Map<Endpoint, WorkerHeartbeater> heartbeaters = new LinkedHashMap<>();
    private final Map<Long, RegisteredWorker> workers = new LinkedHashMap<>();
    private long now;
    private boolean stopped;

    public WorkerRegistry(ShuffleClient client, List<WorkerAddress> addresses, Listener listener) {
        this.client = client;
        this.listener = listener;
        this.discovery = new WorkerDiscovery(this::now, client.network(), addresses);
    }

    /** Counts the loop's ticks, so that a pause of this process does not make the workers time out. */
    public long now() {
        return now;
    }

    /** How long a cached DNS answer may delay finding this worker, if it returns at another address. */
    public long nameCacheMillis(RegisteredWorker worker) {
        return client.nameCacheMillis(List.of(worker.reachedAt));
    }

    public void tick(long millis) {
        now += millis;
        discovery.resolveIfDue();
        if (now() % FORGET_MILLIS == 0) {
            // This comes before the heartbeats, since an address with an open heartbeat is kept.
            forgetUnused();
        }
        smallService().forEach(address -> heartbeaterAt(address).isPrimary = true);
        heartbeaters.values().forEach(WorkerHeartbeater::heartbeatIfDue);
    }

    /** A small service gets heartbeats even without a job, so that the log shows a wrong address at once. */
    private Set<Endpoint> smallService() {
        boolean isSmall = discovery.hasTriedAll() && discovery.addresses().size() <= SMALL_SERVICE;
        return isSmall ? discovery.addresses() : Set.of();
    }

    public Collection<RegisteredWorker> workers() {
        return workers.values();
    }

    /** The workers at primary addresses, the longest known first. */
    public List<WorkerRef> primaryWorkers() {
        return workers.values().stream()
                .filter(worker -> worker.heartbeaters.stream().anyMatch(heartbeater -> heartbeater.isPrimary))
                .map(RegisteredWorker::ref)
                .toList();
    }

    public @Nullable RegisteredWorker find(long id) {
        return workers.get(id);
    }

    /** Also starts heartbeats to this address, unless the worker is known at another. */
    public RegisteredWorker register(long id, Endpoint endpoint) {
        RegisteredWorker worker = workers.computeIfAbsent(id, key -> new RegisteredWorker(id, endpoint, now()));
        heartbeaterAt(worker.reachedAt);
        return worker;
    }

    /** Whether an address in {@code dovetail.workers} leads to this worker. */
    public boolean isListed(RegisteredWorker worker) {
        Set<Endpoint> listed = discovery.addresses();
        return listed.contains(worker.reachedAt)
                || worker.heartbeaters.stream().anyMatch(heartbeater -> listed.contains(heartbeater.endpoint));
    }

    public void stop() {
        stopped = true;
    }

    public boolean isStopped() {
        return stopped;
    }

    WorkerHeartbeater heartbeaterAt(Endpoint endpoint) {
        return heartbeaters.computeIfAbsent(endpoint, key -> new WorkerHeartbeater(this, endpoint));
    }

    /** A worker that is no longer listed stays known for as long as a job has a lease on it. */
    private void forgetUnused() {
        Set<Endpoint> needed = new HashSet<>(smallService());
        for (RegisteredWorker worker : workers.values()) {
            if (!worker.leaseSources.isEmpty()) {
                needed.add(worker.reachedAt);
                heartbeaterAt(worker.reachedAt).isPrimary = true;
            }
        }
        heartbeaters.values().removeIf(each -> !needed.contains(each.endpoint) && each.closeIfUnused());
        long cutoff = now() - REMEMBER_MILLIS;
        workers.values()
                .removeIf(worker -> worker.leaseSources.isEmpty() && !worker.isReachable() && worker.dueAt < cutoff);
    }
}
